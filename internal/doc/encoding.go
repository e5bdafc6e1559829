package doc

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const byteOrderMark = "\uFEFF"

// decode returns the input as valid UTF-8 with no byte order mark. UTF-16 without a mark is known
// by the zero byte of its first character, which is ASCII in any real document.
func decode(data []byte) (string, *Error) {
	text := string(data)
	switch {
	case len(text) < 2:
	case text[:2] == "\xff\xfe", text[0] != 0 && text[1] == 0:
		return decodeUTF16(text, unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM))
	case text[:2] == "\xfe\xff", text[0] == 0 && text[1] != 0:
		return decodeUTF16(text, unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM))
	}
	text = strings.TrimPrefix(text, byteOrderMark)
	if !utf8.ValidString(text) {
		_, valid, _ := transform.String(encoding.UTF8Validator, text)
		return "", errorAt(text, valid, "the text is not valid UTF-8; save it as UTF-8")
	}
	return text, nil
}

// decodeUTF16 refuses text that does not encode back to its source. The library never fails: it
// puts U+FFFD for what is broken, which would change a value in silence.
func decodeUTF16(source string, utf16 encoding.Encoding) (string, *Error) {
	text, _ := utf16.NewDecoder().String(source)
	again, _ := utf16.NewEncoder().String(text)
	if again == source {
		return strings.TrimPrefix(text, byteOrderMark), nil
	}
	intact := 0
	for intact+2 <= len(source) && source[intact:intact+2] == again[intact:intact+2] {
		intact += 2
	}
	before, _ := decodeUTF16(source[:intact], utf16)
	return "", errorAt(before, len(before), "the text is not valid UTF-16: it has a lone surrogate, or ends in half a character")
}

// cursor turns byte offsets into positions, in linear time if the offsets never decrease.
// Columns count characters, and a line ends in LF, CRLF or CR.
type cursor struct {
	text   string
	offset int
	pos    Pos
}

func newCursor(text string) cursor { return cursor{text: text, pos: Pos{1, 1}} }

func (c *cursor) advance(offset int) Pos {
	for ; c.offset < offset; c.offset++ {
		switch b := c.text[c.offset]; {
		case b == '\n' && c.offset > 0 && c.text[c.offset-1] == '\r':
		case b == '\n', b == '\r':
			c.pos = Pos{c.pos.Line + 1, 1}
		case utf8.RuneStart(b):
			c.pos.Column++
		}
	}
	return c.pos
}

func errorAt(text string, offset int, detail string) *Error {
	c := newCursor(text)
	return &Error{Pos: c.advance(offset), Detail: detail}
}
