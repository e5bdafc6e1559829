package doc

import (
	"bytes"
	"cmp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// jsonReader builds a tree from the tokens of strict JSON.
type jsonReader struct {
	text   string
	tokens *jsontext.Decoder
	cursor cursor
	stored bool // our own output: no positions and no checks beyond the syntax

	nodes int
	slab  []Node // nodes are allocated in batches
	// The children of every open container, so that each gets one slice of the exact size.
	items  []*Node
	fields []Field
}

func newJSONReader(text string, stored bool) *jsonReader {
	// Duplicates are left to checkUnique, which can say where the key came first.
	tokens := jsontext.NewDecoder(bytes.NewBufferString(text), jsontext.AllowDuplicateNames(true))
	return &jsonReader{text: text, tokens: tokens, cursor: newCursor(text), stored: stored}
}

func (r *jsonReader) document() (*Node, *Error) {
	n, err := r.value(0)
	if err != nil {
		return nil, err
	}
	return n, r.checkEnd()
}

// value reads the value that stands inside depth containers.
func (r *jsonReader) value(depth int) (*Node, *Error) {
	start := r.start()
	n := r.newNode(start)
	if r.nodes > maxNodes && !r.stored {
		return nil, tooManyNodes(n.Pos)
	}
	token, cause := r.tokens.ReadToken()
	if cause != nil {
		return nil, r.badValue(start, cause)
	}
	var err *Error
	switch kind := token.Kind(); {
	case kind == '"':
		n.Kind, n.Text = String, r.unquoted(start, token)
	case kind != '{' && kind != '[':
		err = r.bare(n, start, kind)
	case depth >= maxDepth && !r.stored: // the library's own bound guards against a corrupt record
		err = tooDeep(n.Pos)
	case kind == '{':
		n.Kind = Map
		n.Fields, err = r.object(depth + 1)
	default:
		n.Kind = List
		n.Items, err = r.list(depth + 1)
	}
	return n, err
}

func (r *jsonReader) newNode(start int) *Node {
	if len(r.slab) == 0 {
		const bytesPerNode = 16 // a guess, which keeps the last batch small
		r.slab = make([]Node, min(64, 1+(len(r.text)-start)/bytesPerNode))
	}
	n := &r.slab[0]
	r.slab = r.slab[1:]
	r.nodes++
	n.Pos = r.pos(start)
	return n
}

func (r *jsonReader) list(depth int) ([]*Node, *Error) {
	base := len(r.items)
	for i := 0; !r.take(']'); i++ {
		previous := r.end()
		item, err := r.value(depth)
		if err != nil {
			return nil, cmp.Or(r.badComma(previous, "]"), err.underIndex(i))
		}
		r.items = append(r.items, item)
	}
	items := append([]*Node(nil), r.items[base:]...)
	r.items = r.items[:base]
	return items, nil
}

func (r *jsonReader) object(depth int) ([]Field, *Error) {
	base := len(r.fields)
	for !r.take('}') {
		previous := r.end()
		field, err := r.field(depth)
		if err != nil {
			return nil, cmp.Or(r.badComma(previous, "}"), err)
		}
		r.fields = append(r.fields, field)
	}
	fields := append([]Field(nil), r.fields[base:]...)
	r.fields = r.fields[:base]
	if r.stored {
		return fields, nil
	}
	return fields, checkUnique(fields)
}

func (r *jsonReader) field(depth int) (Field, *Error) {
	start := r.start()
	token, cause := r.tokens.ReadToken()
	if cause != nil {
		return Field{}, r.badKey(start, cause)
	}
	key, pos, previous := r.unquoted(start, token), r.pos(start), r.end()
	value, err := r.value(depth)
	if err != nil {
		return Field{}, cmp.Or(r.badColon(previous), err.underKey(key))
	}
	return Field{Key: key, Pos: pos, Value: value}, nil
}

// bare fills in a number, true, false or null.
func (r *jsonReader) bare(n *Node, start int, kind jsontext.Kind) *Error {
	// The library ends a token where it can, so it takes 0644 for 0 and then misses a comma.
	if end := r.end(); end < len(r.text) && isWordByte(r.text[end]) {
		return r.badValue(start, nil)
	}
	switch kind {
	case 't', 'f':
		n.Kind, n.Text = Bool, r.text[start:r.end()]
	case '0':
		n.Kind, n.Text = Number, r.text[start:r.end()]
	}
	return nil
}

// unquoted returns the string just read. One without escapes shares the memory of the text.
func (r *jsonReader) unquoted(start int, token jsontext.Token) string {
	if inner := r.text[start+1 : r.end()-1]; !strings.Contains(inner, `\`) {
		return inner
	}
	return token.String()
}

func (r *jsonReader) take(closer jsontext.Kind) bool {
	if r.tokens.PeekKind() != closer {
		return false
	}
	_, err := r.tokens.ReadToken()
	return err == nil
}

// end is the offset after the last token.
func (r *jsonReader) end() int { return int(r.tokens.InputOffset()) }

// start is the offset of the next token, which the library does not give.
func (r *jsonReader) start() int {
	at := r.skipBlanks(r.end())
	if _, siblings := r.tokens.StackIndex(r.tokens.StackDepth()); siblings > 0 && at < len(r.text) {
		return r.skipBlanks(at + 1) // past the comma or the colon
	}
	return at
}

func (r *jsonReader) skipBlanks(at int) int {
	for at < len(r.text) && isBlank(r.text[at]) {
		at++
	}
	return at
}

func isBlank(b byte) bool { return b == ' ' || b == '\n' || b == '\t' || b == '\r' }

func (r *jsonReader) pos(at int) Pos {
	if r.stored {
		return Pos{}
	}
	return r.cursor.advance(at)
}
