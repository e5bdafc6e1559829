package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/tofugate/tofugate/internal/doc"
)

// A value is decoded JSON with exact numbers, in which these stand for what the gateway left out.
type (
	unknown   struct{}
	sensitive struct{ changed bool }
	// verbatim is a line of a text, or a null in a list: it is shown as it is.
	verbatim string
)

// decode returns nil for what is not JSON.
func decode(text []byte) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if !json.Valid(text) || decoder.Decode(&value) != nil {
		return nil
	}
	return value
}

// within reports whether a pointer is another one, or leads below it.
func within(pointer, outer string) bool {
	return pointer == outer || strings.HasPrefix(pointer, outer+"/")
}

// graft puts a mark where a value was left out: at a missing key, or a null item. It leaves any other
// place as it is.
func graft(value any, steps []string, mark any) {
	if len(steps) == 0 {
		return
	}
	step, rest := steps[0], steps[1:]
	switch value := value.(type) {
	case map[string]any:
		if inner, there := value[step]; there || len(rest) > 0 {
			graft(inner, rest, mark)
		} else {
			value[step] = mark
		}
	case []any:
		if i, err := strconv.Atoi(step); err != nil || i < 0 || i >= len(value) {
			return
		} else if value[i] == nil && len(rest) == 0 {
			value[i] = mark
		} else {
			graft(value[i], rest, mark)
		}
	}
}

// redacted decodes a part of an answer, and marks the sensitive values that were left out of it.
func redacted(text []byte, part string, pointers []string) map[string]any {
	value, _ := decode(text).(map[string]any)
	for _, pointer := range pointers {
		if value != nil && within(pointer, part) {
			graft(value, doc.Steps(pointer[len(part):]), sensitive{})
		}
	}
	return value
}

// literal spells a value that fits on one line.
func literal(value any) string {
	switch value := value.(type) {
	case nil:
		return "null"
	case unknown:
		return "(known after apply)"
	case sensitive:
		return "(sensitive value)"
	case verbatim:
		return plain(string(value))
	case string:
		return strconv.Quote(value)
	case map[string]any:
		return "{}"
	case []any:
		return "[]"
	}
	return fmt.Sprint(value)
}

var simpleWord = regexp.MustCompile(`^[\w-]+$`)

// label spells a key, in quotes unless it is a simple word.
func label(key string) string {
	if !simpleWord.MatchString(key) {
		return strconv.Quote(key)
	}
	return key
}
