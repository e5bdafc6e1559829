package doc

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"strconv"
	"strings"
)

const (
	maxDigits   = 150 // what cty's 512 bits hold exactly
	maxExponent = 400
	// maxNumberLen is room for any number within those two bounds, written out in full.
	maxNumberLen = maxDigits + maxExponent + 10
)

// These read well after the name of the value at fault.
var (
	errNotNumber   = errors.New("must be a number")
	errNotFinite   = errors.New("must be a finite number")
	errLeadingZero = errors.New("has a leading zero, so it could be octal or decimal: drop the zero, or write 0o for octal")
	errDigits      = fmt.Errorf("has more than %d significant digits", maxDigits)
	errExponent    = fmt.Errorf("has an exponent beyond ±%d", maxExponent)
)

// Truth returns the value of a Bool, or of the string "true" or "false".
func (n *Node) Truth() (value, ok bool) {
	switch {
	case n == nil:
		return false, false
	case n.Kind == Bool:
		return strings.EqualFold(n.Text, "true"), true
	case n.Kind == String:
		return n.Text == "true", n.Text == "true" || n.Text == "false"
	default:
		return false, false
	}
}

// Decimal returns the exact value of a Number, or of a String that holds one, as a JSON number
// that is short enough to compute with. Text that is such a number already comes back as written.
// The exponent that is bounded is the value's own: that of its first significant digit.
func (n *Node) Decimal() (string, error) {
	if n == nil || n.Kind != Number && n.Kind != String {
		return "", errNotNumber
	}
	text := n.Text
	if digits, base := cutRadix(text); base != 0 {
		if digits = strings.TrimLeft(digits, "0"); len(digits) > maxNumberLen {
			return "", errDigits
		}
		value, _ := new(big.Int).SetString("0"+digits, base)
		text = value.String()
	}
	d, ok := splitDecimal(text)
	switch {
	case isNonFinite(text):
		return "", errNotFinite
	case !ok:
		return "", errNotNumber
	case d.leadingZero():
		return "", errLeadingZero
	}
	return d.exact()
}

// decimal is the parts of a number in YAML's syntax, which includes JSON's.
type decimal struct {
	sign, whole, point, fraction string
	exponent                     string // with its letter: "e-7"
}

func splitDecimal(s string) (d decimal, ok bool) {
	d.sign, s = cutSign(s)
	d.whole, s = cutDigits(s)
	if strings.HasPrefix(s, ".") {
		d.point = "."
		d.fraction, s = cutDigits(s[1:])
	}
	if d.whole == "" && d.fraction == "" {
		return d, false
	}
	if s == "" {
		return d, true
	}
	d.exponent = s
	_, unsigned := cutSign(s[1:])
	digits, rest := cutDigits(unsigned)
	return d, (s[0] == 'e' || s[0] == 'E') && digits != "" && rest == ""
}

func (d decimal) leadingZero() bool { return len(d.whole) > 1 && d.whole[0] == '0' }

func (d decimal) exact() (string, error) {
	var written int64
	if d.exponent != "" {
		// On overflow this gives the nearest 32-bit number, which is out of bounds too.
		written, _ = strconv.ParseInt(d.exponent[1:], 10, 32)
	}
	digits := strings.TrimLeft(d.whole+d.fraction, "0")
	scale := written - int64(len(d.fraction)) + int64(len(digits)) - 1
	digits = strings.TrimRight(digits, "0")
	sign := strings.TrimPrefix(d.sign, "+")
	plain := max(written, -written) <= maxExponent && len(d.whole)+len(d.fraction)+len(d.exponent) <= maxNumberLen
	switch {
	case len(digits) > maxDigits:
		return "", errDigits
	case digits != "" && max(scale, -scale) > maxExponent:
		return "", errExponent
	case plain && d.fraction == "":
		return sign + d.whole + d.exponent, nil
	case plain:
		return sign + cmp.Or(d.whole, "0") + "." + d.fraction + d.exponent, nil
	case digits == "":
		return "0", nil
	default:
		return fmt.Sprintf("%s%s.%se%d", sign, digits[:1], cmp.Or(digits[1:], "0"), scale), nil
	}
}

func isJSONNumber(s string) bool {
	d, ok := splitDecimal(s)
	return ok && d.sign != "+" && d.whole != "" && !d.leadingZero() && (d.point == "" || d.fraction != "")
}

// isYAMLNumber reports whether the YAML 1.2 core schema reads a plain scalar as an int or a float.
func isYAMLNumber(s string) bool {
	_, isDecimal := splitDecimal(s)
	_, base := cutRadix(s)
	return isDecimal || base != 0 || isNonFinite(s)
}

func isNonFinite(s string) bool {
	switch sign, rest := cutSign(s); rest {
	case ".inf", ".Inf", ".INF":
		return true
	case ".nan", ".NaN", ".NAN":
		return sign == ""
	default:
		return false
	}
}

// cutRadix returns the digits and base of a number such as 0x1F or 0o17, or a base of zero.
func cutRadix(s string) (digits string, base int) {
	switch {
	case len(s) < 3:
	case s[:2] == "0x" && strings.TrimLeft(s[2:], "0123456789abcdefABCDEF") == "":
		return s[2:], 16
	case s[:2] == "0o" && strings.TrimLeft(s[2:], "01234567") == "":
		return s[2:], 8
	}
	return "", 0
}

func cutSign(s string) (sign, rest string) {
	if s != "" && (s[0] == '-' || s[0] == '+') {
		return s[:1], s[1:]
	}
	return "", s
}

func cutDigits(s string) (digits, rest string) {
	i := 0
	for i < len(s) && '0' <= s[i] && s[i] <= '9' {
		i++
	}
	return s[:i], s[i:]
}
