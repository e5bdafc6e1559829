package expr

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"math"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/doc"
)

// text returns a known string, and "" for anything else: with that, the call does no work.
func text(v cty.Value) string {
	if v.Type() == cty.String && v.IsKnown() && !v.IsNull() {
		return v.AsString()
	}
	return ""
}

// elements returns those of a known collection, and none for anything else.
func elements(v cty.Value) []cty.Value {
	if length(v) == 0 {
		return nil
	}
	return v.AsValueSlice()
}

// spendOnCopies charges for visiting or printing v many times.
func (m *meter) spendOnCopies(v cty.Value, copies int) error {
	w, err := m.weigh(v)
	if err != nil {
		return err
	}
	return m.spend(w.size+w.printing, copies)
}

func prepayIndent(m *meter, args []cty.Value) error {
	number, ok := knownNumber(args[0])
	if !ok {
		return nil
	}
	if number.Sign() < 0 {
		return errors.New("the number of spaces must not be negative")
	}
	spaces, _ := number.Int64()
	return m.spend(int(min(spaces, requestUnits)), 1+strings.Count(text(args[1]), "\n"))
}

func prepayJoin(m *meter, args []cty.Value) error {
	count := 0
	for _, list := range args[1:] {
		count += length(list)
	}
	return m.spend(count, len(text(args[0])))
}

func prepaySplit(m *meter, args []cty.Value) error {
	return m.spend(strings.Count(text(args[1]), text(args[0])), valueCost)
}

func prepayTrim(m *meter, args []cty.Value) error {
	return m.spend(len(text(args[0])), len(text(args[1]))/16)
}

func prepayParseInt(_ *meter, args []cty.Value) error {
	if len(text(args[0])) > maxBinaryExponent {
		return errMagnitude
	}
	return nil
}

func prepayJSONDecode(m *meter, args []cty.Value) error {
	s := text(args[0])
	return m.spend(strings.Count(s, ",")+strings.Count(s, "[")+strings.Count(s, ":"), 4*valueCost)
}

func prepaySum(m *meter, args []cty.Value) error {
	for _, element := range elements(args[0]) {
		if err := m.checkNumeric(element); err != nil {
			return err
		}
	}
	return nil
}

// prepayRange pays for each element before cty makes it, or refuses to make more than 1024.
func prepayRange(m *meter, args []cty.Value) error {
	const longest = 1024
	bounds := []float64{0, 0, 1} // start, limit, step
	for i, arg := range args[:min(len(args), len(bounds))] {
		if number, ok := knownNumber(arg); ok {
			bounds[i], _ = number.Float64()
		}
	}
	count := math.Abs((bounds[1] - bounds[0]) / bounds[2])
	if !(count < longest) || math.Abs(bounds[0]) > 1<<50 { // NaN too, and where float64 cannot tell
		count = longest
	}
	// Each step compares with the limit, which prints any number that is not whole.
	for _, arg := range args {
		if number, ok := knownNumber(arg); ok && !number.IsInt() {
			return m.spendOnCopies(cty.TupleVal(args), int(count))
		}
	}
	return m.spend(int(count), valueCost)
}

func prepaySearch(m *meter, args []cty.Value) error { return m.spendOnCopies(args[1], length(args[0])) }

func prepayDistinct(m *meter, args []cty.Value) error {
	return m.spendOnCopies(args[0], length(args[0])/2)
}

// prepayConcat pays for finding the one type of several lists. Tuples keep their own types.
func prepayConcat(m *meter, args []cty.Value) error {
	types := make([]cty.Type, len(args))
	for i, arg := range args {
		if types[i] = arg.Type(); !types[i].IsListType() {
			return nil
		}
	}
	return m.spendOnUnifying(types...)
}

// prepaySetOperation pays for a new set after each argument.
func prepaySetOperation(m *meter, args []cty.Value) error {
	all := cty.TupleVal(args)
	if err := m.spendOnUnifying(all.Type()); err != nil {
		return err
	}
	var members []cty.Value
	for _, arg := range args {
		members = append(members, elements(arg)...)
	}
	w, err := m.weigh(all)
	if err != nil {
		return err
	}
	w.size, w.comparing = product(w.size, len(args)), product(w.comparing, len(args))
	return m.spendOnSet(cty.TupleVal(members), w)
}

func prepaySetProduct(m *meter, args []cty.Value) error {
	rows := 1
	for _, arg := range args {
		if err := m.spendOnUnifying(arg.Type()); err != nil {
			return err
		}
		rows = product(rows, max(1, length(arg)))
	}
	// With a set among the arguments the rows go into a set, where each may meet all the others.
	if slices.ContainsFunc(args, func(v cty.Value) bool { return v.Type().IsSetType() }) {
		rows = product(rows, 1+rows/8)
	}
	for _, arg := range args {
		if err := m.spendOnCopies(arg, 2*rows/max(1, length(arg))); err != nil {
			return err
		}
	}
	return nil
}

// formatVerb captures the width, precision, argument number and letter of a verb.
var formatVerb = regexp.MustCompile(`%[-+# 0]*(\d*)(?:\.(\d*))?(?:\[(\d+)\])?([a-zA-Z%])`)

// prepayFormat pays for each verb's padding and argument, which verbs may repeat.
func prepayFormat(m *meter, args []cty.Value) error {
	format, next := text(args[0]), 1
	if err := m.spend(len(format) + product(strings.Count(format, "%"), valueCost)); err != nil {
		return err
	}
	for _, verb := range formatVerb.FindAllStringSubmatch(format, -1) {
		letter := verb[4]
		if letter == "%" {
			continue
		}
		if verb[3] != "" {
			next = atoi(verb[3])
		}
		if next < 1 || next >= len(args) {
			return fmt.Errorf("there is no argument for %q", doc.Clip(verb[0], 16))
		}
		arg := args[next]
		next++
		if strings.ContainsAny(letter, "bdoxXeEfgG") {
			if err := m.checkNumeric(arg); err != nil {
				return err
			}
			if arg.Type() == cty.String { // as the widest number that it could hold
				arg = cty.NumberFloatVal(math.MaxFloat64)
			}
		}
		if err := m.spend(atoi(verb[1]) + atoi(verb[2])); err != nil {
			return err
		}
		if err := m.spendOnCopies(arg, 1); err != nil {
			return err
		}
	}
	return nil
}

// atoi reads digits, or none, and stops above any budget.
func atoi(digits string) int {
	n, _ := strconv.Atoi(digits) // on overflow, the largest int
	return min(n, requestUnits)
}

// prepayFormatList pays for each row as a call to format.
func prepayFormatList(m *meter, args []cty.Value) error {
	columns, rows := make([][]cty.Value, len(args)), 1
	for i, arg := range args {
		if isSequence(arg.Type()) {
			columns[i] = elements(arg)
			rows = max(rows, len(columns[i]))
		}
	}
	// Each row looks through every argument for unknowns, whether a verb uses it or not.
	for i, arg := range args {
		if columns[i] == nil {
			if err := m.spendOnCopies(arg, rows); err != nil {
				return err
			}
		}
	}
	row := slices.Clone(args)
	for r := range rows {
		for i, column := range columns {
			if r < len(column) {
				row[i] = column[r]
			}
		}
		if err := m.spend(len(args)); err != nil {
			return err
		}
		if err := prepayFormat(m, row); err != nil {
			return err
		}
	}
	return nil
}

func prepayRegex(m *meter, args []cty.Value) error {
	re, search, err := m.compile(text(args[0]), text(args[1]))
	if err != nil {
		return err
	}
	return m.spend(search + product(re.NumSubexp(), len(text(args[1]))))
}

func prepayRegexAll(m *meter, args []cty.Value) error {
	subject := text(args[1])
	re, matches, err := m.countMatches(text(args[0]), subject)
	if err != nil {
		return err
	}
	return m.spend(1+re.NumSubexp(), len(subject)+product(matches, valueCost))
}

func prepayReplace(m *meter, args []cty.Value) error {
	subject, old, replacement := text(args[0]), text(args[1]), text(args[2])
	pattern, ok := slashed(old)
	if !ok {
		return m.spend(strings.Count(subject, old), len(replacement))
	}
	_, matches, err := m.countMatches(pattern, subject)
	if err != nil {
		return err
	}
	return m.spend(product(matches, len(replacement)) + product(strings.Count(replacement, "$"), len(subject)))
}

// compile pays for compiling a pattern, and returns the cost of one search of the subject.
func (m *meter) compile(pattern, subject string) (re *regexp.Regexp, search int, err error) {
	const (
		byteCost        = 256
		unicodeCost     = 16 << 10  // of a class such as \pL
		foldedRangeCost = 512 << 10 // (?i) visits every character of a range
	)
	cost := product(len(pattern), byteCost) + product(strings.Count(strings.ToLower(pattern), `\p`), unicodeCost)
	if ignoresCase.MatchString(pattern) {
		cost += product(len(wideRange.FindAllStringIndex(pattern, 256)), foldedRangeCost)
	}
	if err := m.spend(min(cost, requestUnits)); err != nil {
		return nil, 0, err
	}
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil, 0, err
	}
	size := programSize(parsed)
	if err := m.spend(size, byteCost); err != nil {
		return nil, 0, err
	}
	re, err = regexp.Compile(pattern)
	return re, product(size, 1+len(subject)/2, 1+parsed.MaxCap()/16), err
}

var (
	ignoresCase = regexp.MustCompile(`\(\?[a-zA-Z]*i`)
	wideRange   = regexp.MustCompile(`-(?:\\x\{|[^\x00-\x7f])`)
)

// programSize estimates the number of instructions, in which a counted repeat is written out.
func programSize(re *syntax.Regexp) int {
	size := 1
	if re.Op == syntax.OpLiteral {
		size = len(re.Rune)
	}
	for _, sub := range re.Sub {
		size = min(size+programSize(sub), requestUnits)
	}
	return product(size, max(1, re.Min, re.Max))
}

// countMatches pays for finding every match. Each search may read to the end of the subject, so it
// looks for no more matches than the budget could pay for.
func (m *meter) countMatches(pattern, subject string) (*regexp.Regexp, int, error) {
	re, search, err := m.compile(pattern, subject)
	if err != nil {
		return nil, 0, err
	}
	if err := m.spend(search); err != nil {
		return nil, 0, err
	}
	each := search/2 + valueCost
	matches := len(re.FindAllStringIndex(subject, 1+(templateUnits-m.spent)/each))
	return re, matches, m.spend(matches, each)
}

func prepayUnifying(m *meter, args []cty.Value) error {
	return m.spendOnUnifying(cty.TupleVal(args).Type())
}

func prepayMatchKeys(m *meter, args []cty.Value) error {
	return m.spendOnCopies(args[2], length(args[1]))
}

// prepayTranspose pays for each key as often as its list is long.
func prepayTranspose(m *meter, args []cty.Value) error {
	if length(args[0]) == 0 {
		return nil
	}
	for key, list := range args[0].Elements() {
		if err := m.spend(len(key.AsString()), length(list)); err != nil {
			return err
		}
	}
	return nil
}

// prepayGzip pays for the tables that each call sets up.
func prepayGzip(m *meter, _ []cty.Value) error { return m.spend(64 << 10) }

// prepayGunzip pays for the most that the text can inflate to, since a call that fails has no result to weigh.
func prepayGunzip(m *meter, args []cty.Value) error {
	const ratio = 1032 * 3 / 4 // of deflate, through base64
	return cmp.Or(prepayGzip(m, args), m.spend(min(product(len(text(args[0])), ratio), maxUnzipped)))
}

// prepayCSVDecode pays for the header in each row.
func prepayCSVDecode(m *meter, args []cty.Value) error {
	s := text(args[0])
	header, _ := csv.NewReader(strings.NewReader(s)).Read() // the call reports a faulty one
	return m.spend(len(strings.Join(header, ""))+product(len(header), valueCost), 1+strings.Count(s, "\n"))
}

// prepayYAMLDecode pays for a scanner that looks back over all that is open, and for aliases, each of which
// may merge all that came before it.
func prepayYAMLDecode(m *meter, args []cty.Value) error {
	s := text(args[0])
	open := strings.Count(s, "[") + strings.Count(s, "{") + strings.Count(s, "- - ")
	return m.spend(product(len(s), stepCost+strings.Count(s, "<<")) + product(open, open))
}

// prepayRSADecrypt pays for arithmetic that grows with the cube of the key's size.
func prepayRSADecrypt(m *meter, args []cty.Value) error {
	size := 1 + len(text(args[1]))/32
	return m.spend(size, size, size)
}

// prepayBcrypt pays for work that doubles with each step of its cost.
func prepayBcrypt(m *meter, args []cty.Value) error {
	const roundCost = 2 << 10
	cost := int64(10)
	if number, ok := knownNumber(args[len(args)-1]); ok {
		cost, _ = number.Int64()
	}
	return m.spend(1<<min(max(cost, 0), 30), roundCost)
}

// prepayProvided pays for a call to a provider's process.
func prepayProvided(m *meter, _ []cty.Value) error { return m.spend(16 << 10) }
