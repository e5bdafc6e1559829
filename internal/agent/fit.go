package agent

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/problem"
)

const (
	// maxAnswer is the most that an answer may cost. Clients cut off or refuse a result of much over 25 KB.
	maxAnswer = 24_000
	// pageRoom is for the items of a page, and leaves the rest for what stands beside them.
	pageRoom = 18_000
	// maxText bounds a description or a problem's detail, in bytes.
	maxText = 1000
)

// cost is how many bytes a value takes in a result, which has it twice: as structured content, and as text.
func cost(n *doc.Node) int {
	structured, _ := json.Marshal(n) // a tree always encodes
	text, _ := json.Marshal(string(n.AppendJSON(nil)))
	return len(structured) + len(text)
}

// fit leaves the largest values out of an answer that is too large, and lists their pointers in `omitted`.
func fit(answer *doc.Node) *doc.Node {
	kept, omitted := shrink(answer, "", maxAnswer-100)
	if omitted == nil {
		return answer
	}
	slices.Sort(omitted)
	return cmp.Or(kept, doc.NewMap()).With("omitted", doc.Texts(omitted...))
}

// shrink returns what of a value fits in some room, or nil, and the pointers of what it has left out, which take
// room too. The fields of an object get equal shares, and what the small ones do not need goes to the larger.
func shrink(n *doc.Node, pointer string, room int) (kept *doc.Node, omitted []string) {
	if cost(n) <= room {
		return n, nil
	}
	if n.Kind != doc.Map {
		return nil, []string{pointer}
	}
	costs := map[string]int{}
	for _, field := range n.Fields {
		costs[field.Key] = cost(field.Value)
	}
	bySize := slices.SortedStableFunc(slices.Values(n.Fields), func(a, b doc.Field) int { return costs[a.Key] - costs[b.Key] })
	values := map[string]*doc.Node{}
	room -= cost(doc.NewMap())
	for i, field := range bySize {
		key := cost(doc.Text(field.Key)) + 2
		value, without := shrink(field.Value, doc.Child(pointer, field.Key), room/(len(bySize)-i)-key)
		if value != nil {
			room -= key + cost(value)
		}
		if without != nil {
			room -= cost(doc.Texts(without...))
		}
		if room < 0 {
			return nil, []string{pointer}
		}
		values[field.Key], omitted = value, append(omitted, without...)
	}
	kept = doc.NewMap()
	for _, field := range n.Fields {
		if values[field.Key] != nil {
			kept.Add(field.Key, values[field.Key])
		}
	}
	return kept, omitted
}

// leading counts how many entries fit in a page, from the first. It is at least one, if there is any.
func leading[T any](entries []T, costOf func(T) int) int {
	room := pageRoom
	for i, entry := range entries {
		if room -= costOf(entry); room < 0 {
			return max(i, 1)
		}
	}
	return len(entries)
}

// page adds to an answer the items that the call's cursor asks for, and the cursor of the rest.
func (a arguments) page(answer *doc.Node, key string, items []*doc.Node) (*doc.Node, error) {
	from, err := a.offset(len(items))
	if err != nil {
		return nil, err
	}
	to := from + leading(items[from:], cost)
	return withNext(answer.With(key, &doc.Node{Kind: doc.List, Items: items[from:to]}), to, len(items)), nil
}

func withNext(answer *doc.Node, next, length int) *doc.Node {
	if next < length {
		return answer.With("next", doc.Text(strconv.Itoa(next)))
	}
	return answer
}

// part is the answer itself, or if the call has a path, a page of the value there.
func (a arguments) part(answer *doc.Node) (*doc.Node, error) {
	path := a.text("path")
	if path == "" && a.text("cursor") == "" {
		return answer, nil
	}
	value := answer.At(path)
	if value == nil {
		return nil, problem.Of(problem.NotFound, problem.Fault{Pointer: "/path", Detail: "leads to no value that is shown; it must be a JSON Pointer from omitted, and none from redacted"})
	}
	length := len(value.Items) + len(value.Fields)
	if value.Kind == doc.String {
		length = len(value.Text)
	}
	from, err := a.offset(length)
	if err != nil {
		return nil, err
	}
	piece, count, omitted := pieceOf(value, path, from)
	shown := withNext(doc.NewMap().Add("value", piece), from+count, length)
	if omitted != nil {
		shown.Add("omitted", doc.Texts(omitted...))
	}
	return shown, nil
}

// pieceOf returns a page of a string's bytes, a list's items or an object's fields, and how many it stands for.
// An entry that is too large for a page of its own is shrunk.
func pieceOf(value *doc.Node, pointer string, from int) (piece *doc.Node, count int, omitted []string) {
	piece = &doc.Node{Kind: value.Kind, Text: value.Text}
	switch value.Kind {
	case doc.String:
		piece.Text = leadingText(value.Text[from:])
		return piece, len(piece.Text), nil
	case doc.List:
		items := value.Items[from:]
		count = leading(items, cost)
		for i, item := range items[:count] {
			kept, without := shrink(item, doc.Child(pointer, strconv.Itoa(from+i)), pageRoom)
			if kept != nil {
				piece.Items = append(piece.Items, kept)
			}
			omitted = append(omitted, without...)
		}
	case doc.Map:
		fields := value.Fields[from:]
		count = leading(fields, func(f doc.Field) int { return cost(doc.Text(f.Key)) + cost(f.Value) })
		for _, field := range fields[:count] {
			kept, without := shrink(field.Value, doc.Child(pointer, field.Key), pageRoom)
			if kept != nil {
				piece.Add(field.Key, kept)
			}
			omitted = append(omitted, without...)
		}
	}
	return piece, count, omitted
}

// leadingText is as much of a text as fits in a page, and ends with a whole character.
func leadingText(text string) string {
	for end := min(len(text), pageRoom/2-100); ; end /= 2 {
		for end > 0 && end < len(text) && !utf8.RuneStart(text[end]) {
			end--
		}
		if cost(doc.Text(text[:end])) <= pageRoom {
			return text[:end]
		}
	}
}
