package document

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

const (
	maxAddressLen = 512
	digits        = "0123456789"
	nameBytes     = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_" + digits
)

// Address is the path of a member: api.config, zones."us-east", replicas[0]. Addresses compare with
// ==. The zero Address is the top of a document.
type Address struct{ text string }

// GobEncode and GobDecode let a stored request hold an address.
func (a Address) GobEncode() ([]byte, error) { return []byte(a.text), nil }

// GobDecode reads what GobEncode writes.
func (a *Address) GobDecode(text []byte) error {
	a.text = string(text)
	return nil
}

// Step is one part of an address: a name, or a position in a list.
type Step struct {
	Name    string
	Index   int
	IsIndex bool
}

// ParseAddress reads what String writes, and also zones["us-east"] and zones.us-east.
func ParseAddress(text string) (Address, error) {
	if len(text) > 2*maxAddressLen {
		return Address{}, fmt.Errorf("an address has at most %d bytes", maxAddressLen)
	}
	var a Address
	for rest := text; rest != "" || a.IsZero(); {
		step, after, err := cutStep(rest, a.IsZero())
		if err != nil {
			return Address{}, fmt.Errorf("%q is not an address: at column %d, %w", clip(text), len(text)-len(rest)+1, err)
		}
		if rest = after; step.IsIndex {
			a = a.Index(step.Index)
		} else {
			a = a.Child(step.Name)
		}
	}
	return a, nil
}

func cutStep(text string, first bool) (step Step, rest string, err error) {
	inside, bracket := strings.CutPrefix(text, "[")
	if bracket && !first {
		if strings.HasPrefix(inside, `"`) {
			step.Name, rest, err = cutQuoted(inside)
		} else {
			rest, step.IsIndex = strings.TrimLeft(inside, digits), true
			step.Index, err = strconv.Atoi(inside[:len(inside)-len(rest)])
		}
		if rest, closed := strings.CutPrefix(rest, "]"); closed && err == nil {
			return step, rest, nil
		}
		return step, "", errors.New(`expected an index such as [0] or ["key"]`)
	}
	if !first {
		var dot bool
		if text, dot = strings.CutPrefix(text, "."); !dot {
			return step, "", errors.New("expected a dot or a bracket")
		}
	}
	if strings.HasPrefix(text, `"`) {
		step.Name, rest, err = cutQuoted(text)
		return step, rest, err
	}
	if rest = strings.TrimLeft(text, nameBytes+"-"); rest == text {
		return step, "", errors.New("expected a name")
	}
	return Step{Name: text[:len(text)-len(rest)]}, rest, nil
}

func cutQuoted(text string) (name, rest string, err error) {
	quoted, err := strconv.QuotedPrefix(text)
	if err != nil {
		return "", "", errors.New("a quoted name is not closed, or has a bad escape")
	}
	name, err = strconv.Unquote(quoted)
	return name, text[len(quoted):], err
}

// String returns the one way in which the address is printed.
func (a Address) String() string { return a.text }

// IsZero reports whether a is the top of a document.
func (a Address) IsZero() bool { return a.text == "" }

// MarshalText implements encoding.TextMarshaler.
func (a Address) MarshalText() ([]byte, error) { return []byte(a.text), nil }

// Child returns the address of a member of the group a. As in a template, the name is taken in NFC.
func (a Address) Child(name string) Address {
	name = cty.NormalizeString(name) // first, since it can turn a letter such as the Kelvin sign into ASCII
	if name == "" || isDigit(name[0]) || strings.TrimLeft(name, nameBytes) != "" {
		name = strconv.Quote(name)
	}
	return a.join(Address{name})
}

// Index returns the address of an item of the list a.
func (a Address) Index(i int) Address { return Address{a.text + "[" + strconv.Itoa(i) + "]"} }

func (a Address) join(relative Address) Address {
	if a.IsZero() {
		return relative
	}
	return Address{a.text + "." + relative.text}
}

// Steps returns the parts of the address.
func (a Address) Steps() []Step {
	var steps []Step
	for rest := a.text; rest != ""; {
		var step Step
		step, rest, _ = cutStep(rest, steps == nil) // the text is our own
		steps = append(steps, step)
	}
	return steps
}

// Within reports whether a is group, or lies below it.
func (a Address) Within(group Address) bool {
	rest, ok := strings.CutPrefix(a.text, group.text)
	return ok && (group.IsZero() || rest == "" || rest[0] == '.' || rest[0] == '[')
}

// Rebase returns where a is once the group from has become to. It is false if a is not within from,
// or if either is the zero Address.
func (a Address) Rebase(from, to Address) (Address, bool) {
	if from.IsZero() || to.IsZero() || !a.Within(from) {
		return a, false
	}
	return Address{to.text + a.text[len(from.text):]}, true
}

// prefixes yields the groups around a from the outside in, and then a. A cut inside a quoted name
// is yielded too, and equals no address.
func (a Address) prefixes() iter.Seq[Address] {
	return func(yield func(Address) bool) {
		for i := 1; i <= len(a.text); i++ {
			if (i == len(a.text) || a.text[i] == '.' || a.text[i] == '[') && !yield(Address{a.text[:i]}) {
				return
			}
		}
	}
}

// Compare orders addresses as they are printed, but numbers by value: replicas[2] is before replicas[10].
func (a Address) Compare(b Address) int {
	s, t := a.text, b.text
	for s != "" && t != "" {
		i, j := 1, 1
		order := cmp.Compare(s[0], t[0])
		if isDigit(s[0]) && isDigit(t[0]) {
			i, j = countDigits(s), countDigits(t)
			m, n := strings.TrimLeft(s[:i], "0"), strings.TrimLeft(t[:j], "0")
			order = cmp.Or(cmp.Compare(len(m), len(n)), strings.Compare(m, n), cmp.Compare(i, j))
		}
		if order != 0 {
			return order
		}
		s, t = s[i:], t[j:]
	}
	return cmp.Compare(len(s), len(t))
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

func countDigits(s string) (n int) {
	for n < len(s) && isDigit(s[n]) {
		n++
	}
	return n
}
