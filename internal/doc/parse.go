package doc

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Format is the syntax of a document.
type Format int

// The formats. Detect reads text that starts like JSON as strict JSON, and all else as YAML.
const (
	Detect Format = iota
	JSON
	YAML
)

// The bounds on a document, counted with its aliases expanded. The caller bounds its length.
const (
	maxDepth = 64
	maxNodes = 500_000 // about 70 MB of tree
)

// Error is a fault in a document. It never quotes a value, which may be a secret.
type Error struct {
	Pos      Pos
	Pointer  string // the JSON Pointer of the value at fault, as far as it is known
	Detail   string
	TooLarge bool // an alias or node-count bound was passed; the syntax may be fine
}

func (e *Error) Error() string {
	if e.Pos == (Pos{}) {
		return e.Detail
	}
	return fmt.Sprintf("line %d, column %d: %s", e.Pos.Line, e.Pos.Column, e.Detail)
}

// Parse reads one document in UTF-8 or UTF-16. The error is an *Error.
func Parse(data []byte, format Format) (*Node, error) {
	return result(parse(data, format))
}

func parse(data []byte, format Format) (*Node, *Error) {
	text, err := decode(data)
	switch {
	case err != nil:
		return nil, err
	case strings.TrimLeft(text, blanks) == "":
		return nil, empty()
	case format == JSON, format == Detect && startsLikeJSON(text):
		return newJSONReader(text, false).document()
	default:
		return parseYAML(text)
	}
}

// ParseStored reads JSON that AppendJSON wrote. It records no positions, applies none of the
// bounds on input, and does not look for duplicate keys. The error is an *Error.
func ParseStored(data []byte) (*Node, error) {
	return result(newJSONReader(string(data), true).document())
}

// result keeps a nil *Error from becoming a non-nil error.
func result(n *Node, err *Error) (*Node, error) {
	if err != nil {
		return nil, err
	}
	return n, nil
}

const blanks = " \t\r\n"

// startsLikeJSON also claims JSON that is broken at its first key, by a comment or a curly quote.
// YAML would accept that, with a meaning that nobody intends.
func startsLikeJSON(text string) bool {
	text = strings.TrimLeft(text, blanks)
	if rest, ok := strings.CutPrefix(text, "{"); ok {
		return hasPrefix(strings.TrimLeft(rest, blanks), `"`, "}", "//", "/*", "“", "”")
	}
	return strings.HasPrefix(text, "[")
}

func hasPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}

func empty() *Error {
	return &Error{Pos: Pos{1, 1}, Detail: "the document is empty"}
}

func tooDeep(pos Pos) *Error {
	return &Error{Pos: pos, Detail: fmt.Sprintf("the document is nested more than %d levels deep", maxDepth)}
}

func tooManyNodes(pos Pos) *Error {
	return &Error{Pos: pos, TooLarge: true, Detail: fmt.Sprintf("the document has more than %d values", maxNodes)}
}

func duplicateKey(key string, first, second Pos) *Error {
	detail := fmt.Sprintf("duplicate key %q, first given on line %d", Clip(key, 64), first.Line)
	return (&Error{Pos: second, Detail: detail}).underKey(key)
}

// underKey and underIndex build the pointer as an error travels up, so that success pays nothing.
func (e *Error) underKey(key string) *Error {
	e.Pointer = Child("", Clip(key, 256)) + e.Pointer
	return e
}

func (e *Error) underIndex(i int) *Error { return e.underKey(strconv.Itoa(i)) }

// Clip shortens text to about so many bytes, for a message.
func Clip(s string, length int) string {
	if len(s) <= length {
		return s
	}
	for length > 0 && !utf8.RuneStart(s[length]) {
		length--
	}
	return s[:length] + "…"
}

// checkUnique reports the first key that repeats an earlier one.
func checkUnique(fields []Field) *Error {
	find := keyIndex(fields)
	for i, f := range fields {
		if first := find(f.Key); first != i {
			return duplicateKey(f.Key, fields[first].Pos, f.Pos)
		}
	}
	return nil
}
