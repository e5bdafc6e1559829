package doc

import (
	"errors"
	"regexp"

	"github.com/go-json-experiment/json/jsontext"
)

// The library's messages quote the input, which may be a secret, so each fault is worded here.

const noComments = "JSON allows no comments"

func (r *jsonReader) checkEnd() *Error {
	switch at := r.skipBlanks(r.end()); {
	case at == len(r.text):
		return nil
	case hasPrefix(r.text[at:], "//", "/*", "#"):
		return errorAt(r.text, at, noComments)
	default:
		return errorAt(r.text, at, "there is text after the end of the JSON document")
	}
}

// badComma blames the comma before an element that could not be read, or returns nil if that is in
// order. previous is the offset after the token before the element.
func (r *jsonReader) badComma(previous int, closer string) *Error {
	switch at := r.skipBlanks(previous); {
	case hasPrefix(r.text[previous-1:], "[", "{"):
		return nil
	case !hasPrefix(r.text[at:], ","):
		return r.expected(at, "a comma or "+closer)
	case hasPrefix(r.text[r.skipBlanks(at+1):], closer):
		return errorAt(r.text, at, "JSON allows no trailing comma")
	}
	return nil
}

// badColon does the same for the colon after a key.
func (r *jsonReader) badColon(previous int) *Error {
	if at := r.skipBlanks(previous); !hasPrefix(r.text[at:], ":") {
		return r.expected(at, "a colon after the key")
	}
	return nil
}

func (r *jsonReader) badKey(start int, cause error) *Error {
	if hasPrefix(r.text[start:], `"`) {
		return r.badString(start, cause)
	}
	return r.expected(start, "a key in double quotes")
}

func (r *jsonReader) badValue(start int, cause error) *Error {
	end := start
	for end < len(r.text) && isWordByte(r.text[end]) {
		end++
	}
	switch word := r.text[start:end]; {
	case hasPrefix(r.text[start:], `"`):
		return r.badString(start, cause)
	case word == "":
		return r.expected(start, "a value")
	case isYAMLNumber(word):
		return errorAt(r.text, start, "this is not a JSON number, which is decimal and has no plus sign, leading zero or bare point; "+
			"if it is text, put it in double quotes")
	default:
		return errorAt(r.text, start, "expected a value: text goes in double quotes, and true, false and null in lower case")
	}
}

func isWordByte(b byte) bool {
	return '0' <= b && b <= '9' || 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' || b == '-' || b == '+' || b == '.'
}

var unicodeEscape = regexp.MustCompile(`^\\u[[:xdigit:]]{4}`)

func (r *jsonReader) badString(start int, cause error) *Error {
	at := start
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](cause); ok {
		at = int(syntax.ByteOffset)
	}
	switch rest := r.text[at:]; {
	case rest == "":
		return errorAt(r.text, start, "this string has no closing double quote")
	case unicodeEscape.MatchString(rest):
		return errorAt(r.text, at, `a string has a lone surrogate: a \u escape that is half of a pair`)
	case hasPrefix(rest, `\`):
		return errorAt(r.text, at, `a string has an invalid escape; a backslash is written \\`)
	case hasPrefix(rest, "\n", "\r"):
		return errorAt(r.text, at, `a string has an unescaped newline: write \n, or close the string`)
	default:
		return errorAt(r.text, at, `a string has an unescaped tab or control character: write \t or \u00XX`)
	}
}

// expected names the usual mistake that stands in the place of what, if it is one.
func (r *jsonReader) expected(at int, what string) *Error {
	switch rest := r.text[at:]; {
	case rest == "":
		return errorAt(r.text, at, "the document ends too early: expected "+what)
	case hasPrefix(rest, "//", "/*", "#"):
		return errorAt(r.text, at, noComments)
	case hasPrefix(rest, "'"):
		return errorAt(r.text, at, "JSON takes double quotes, not single quotes")
	case hasPrefix(rest, "“", "”", "„", "‘", "’"):
		return errorAt(r.text, at, "JSON takes straight double quotes, not curly quotes")
	case hasPrefix(rest, "\u00A0", "\u200B", byteOrderMark):
		return errorAt(r.text, at, "expected "+what+", but there is a non-breaking or invisible space")
	default:
		return errorAt(r.text, at, "expected "+what)
	}
}
