package module

import (
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

// address is one of Terraform's: the calls that lead to a module, and maybe a resource in that.
type address []step

// step is a call, such as module.db, or a resource, such as data.aws_ami.base. Its key is such as [0], or empty.
type step struct{ name, key string }

func (s step) isCall() bool { return strings.HasPrefix(s.name, "module.") }

// typeName is that of a resource, and "module" for a call.
func (s step) typeName() string { return s.name[:strings.LastIndexByte(s.name, '.')] }

func (a address) String() string {
	parts := make([]string, len(a))
	for i, s := range a {
		parts[i] = s.name + s.key
	}
	return strings.Join(parts, ".")
}

// startsLike reports whether the address starts with the names of another, whatever their keys.
func (a address) startsLike(prefix address) bool {
	return len(a) >= len(prefix) && slices.EqualFunc(a[:len(prefix)], prefix, func(s, t step) bool { return s.name == t.name })
}

var stepForm = regexp.MustCompile(`^(module\.[\w-]+|(?:data\.)?[\w-]+\.[\w-]+)(\[(?:\d+|"(?:[^"\\]|\\.)*")\])?(?:\.|$)`)

// parseAddress reads what String writes. It returns nil for anything else.
func parseAddress(text string) (a address) {
	for text != "" {
		match := stepForm.FindStringSubmatch(text)
		if match == nil {
			return nil
		}
		a, text = append(a, step{match[1], match[2]}), text[len(match[0]):]
	}
	return a
}

// keyLabel spells a key, or gives "" for a value that can be none.
func keyLabel(key cty.Value) string {
	switch {
	case !key.IsKnown() || key.IsNull():
	case key.Type() == cty.String:
		return "[" + strconv.Quote(key.AsString()) + "]"
	case key.Type() == cty.Number:
		if n, accuracy := key.AsBigFloat().Int64(); accuracy == big.Exact && n >= 0 {
			return "[" + strconv.FormatInt(n, 10) + "]"
		}
	}
	return ""
}

// addressOf takes the address off the start of a traversal.
func addressOf(t hcl.Traversal) (a address, rest hcl.Traversal) {
	for len(t) > 0 && (a == nil || a[len(a)-1].isCall()) {
		names := []string{nameAt(t, 0), nameAt(t, 1)}
		if names[0] == "data" {
			names = append(names, nameAt(t, 2))
		}
		if slices.Contains(names, "") {
			break
		}
		s := step{name: strings.Join(names, ".")}
		if t = t[len(names):]; len(t) > 0 {
			if index, ok := t[0].(hcl.TraverseIndex); ok {
				s.key, t = keyLabel(index.Key), t[1:]
			}
		}
		a = append(a, s)
	}
	return a, t
}

// find returns the declaration at an address, whatever its keys, or nil.
func (u *unit) find(a address) *declaration {
	d := u.byAddress[a[0].name]
	if d == nil || len(a) == 1 {
		return d
	}
	if k, ok := d.builder.(*call); ok {
		return k.unit.find(a[1:])
	}
	return nil
}
