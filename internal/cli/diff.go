package cli

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/tofugate/tofugate/api/client"
	"github.com/tofugate/tofugate/internal/doc"
)

func equal(a, b any) bool { return reflect.DeepEqual(a, b) }

// diff prints the difference between two values, much as Terraform does.
type diff struct {
	*printer
	replacePaths, unknown []string
	// whole prints one value in full, with no column for signs.
	whole bool
	// nulls prints null attributes too. A provider's state is full of them, and there they mean "unset".
	nulls bool
}

// attributes prints what a change does to an object's attributes.
func (p *printer) attributes(c *client.Change, depth int) {
	before, after := redacted(c.Before, "", c.Redacted), redacted(c.After, "", nil)
	if after != nil {
		for _, pointer := range c.Unknown {
			graft(after, doc.Steps(pointer), unknown{})
		}
		for _, pointer := range c.Redacted {
			changed := slices.ContainsFunc(c.Changed, func(other string) bool { return within(other, pointer) || within(pointer, other) })
			graft(after, doc.Steps(pointer), sensitive{changed})
		}
	}
	d := diff{printer: p, replacePaths: c.ReplacePaths, unknown: c.Unknown}
	d.fields(depth, "", before, after)
}

func (d diff) row(depth int, sign, text string) {
	margin := strings.Repeat("    ", depth)
	if !d.whole {
		margin += "  " + d.sign(sign) + " "
	}
	d.line("%s", strings.TrimRight(margin+text, " "))
}

func (p *printer) sign(sign string) string {
	for symbol, color := range map[string]style{"+": green, "-": red, "~": yellow, "<=": cyan} {
		sign = strings.Replace(sign, symbol, p.paint(color, symbol), 1)
	}
	return sign
}

func (d diff) hidden(depth, count int, what string) {
	if count > 0 {
		d.row(depth, " ", d.paint(faint, fmt.Sprintf("# (%s hidden)", Counted(count, "unchanged "+what))))
	}
}

// Counted writes a number with its noun: "1 line", "2 lines".
func Counted(n int, what string) string {
	if n != 1 {
		what += "s"
	}
	return strconv.Itoa(n) + " " + what
}

// fields prints the attributes that differ, and those that tell which object this is.
func (d diff) fields(depth int, pointer string, before, after map[string]any) {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(keys)
	var shown []string
	width, hidden := 0, 0
	for _, key := range slices.Compact(keys) {
		switch {
		case before[key] == nil && after[key] == nil && !d.nulls:
		case !d.whole && equal(before[key], after[key]) && (key != "id" && key != "name" || multiline(after[key])):
			hidden++
		default:
			shown, width = append(shown, key), max(width, len([]rune(label(key))))
		}
	}
	for _, key := range shown {
		d.entry(depth, fmt.Sprintf("%-*s = ", width, label(key)), "", doc.Child(pointer, key), before[key], after[key])
	}
	d.hidden(depth, hidden, "attribute")
}

// items prints the items that differ, each with its neighbours.
func (d diff) items(depth int, pointer, suffix, what string, before, after []any) {
	pairs := align(spellNulls(before), spellNulls(after))
	differs := func(p pair) bool { return !equal(p.before, p.after) }
	hidden := 0
	for i, p := range pairs {
		if !differs(p) && (multiline(p.after) || !slices.ContainsFunc(pairs[max(i-1, 0):min(i+2, len(pairs))], differs)) {
			hidden++
			continue
		}
		d.hidden(depth, hidden, what)
		d.entry(depth, "", suffix, doc.Child(pointer, strconv.Itoa(p.index)), p.before, p.after)
		hidden = 0
	}
	d.hidden(depth, hidden, what)
}

func spellNulls(items []any) []any {
	items = slices.Clone(items)
	for i, item := range items {
		if item == nil {
			items[i] = verbatim("null")
		}
	}
	return items
}

// multiline reports whether a value takes more than one line.
func multiline(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		return len(value) > 0
	case []any:
		return len(value) > 0
	case string:
		return strings.HasSuffix(value, "\n") && strings.Count(value, "\n") > 1 && !strings.Contains(value, " \n")
	}
	return false
}

// entry prints one attribute or item, between a prefix and a suffix. A nil side has no value.
func (d diff) entry(depth int, prefix, suffix, pointer string, before, after any) {
	sign, shown := "~", after
	switch {
	case equal(before, after):
		sign = " "
	case before == nil:
		sign = "+"
	case after == nil:
		sign, shown = "-", before
	}
	_, secret := after.(sensitive)
	switch spread := multiline(before) || multiline(after); {
	case sign == "~" && isObject(embedded(before)) && isObject(embedded(after)) && !equal(embedded(before), embedded(after)):
		d.row(depth, sign, prefix+"jsonencode({"+d.note(pointer, false))
		diff{printer: d.printer}.fields(depth+1, pointer, embedded(before).(map[string]any), embedded(after).(map[string]any))
		d.row(depth, " ", "})"+suffix)
	case spread && sign == "~" && !alike(before, after):
		d.entry(depth, prefix, suffix, pointer, before, nil)
		d.entry(depth, prefix, suffix, pointer, nil, after)
	case spread:
		d.block(depth, sign, prefix, suffix, pointer, before, after)
	case sign == "~" && (!secret || before != sensitive{}):
		d.row(depth, sign, prefix+literal(before)+" "+d.paint(yellow, "->")+" "+literal(after)+suffix+d.note(pointer, true))
	case sign == " ":
		d.row(depth, sign, prefix+literal(shown)+suffix)
	default:
		d.row(depth, sign, prefix+literal(shown)+suffix+d.note(pointer, true))
	}
}

// embedded is the JSON in a string, such as a policy, or nil.
func embedded(value any) any {
	text, _ := value.(string)
	return decode([]byte(text))
}

// alike reports whether two values can be compared part by part.
func alike(before, after any) bool {
	if _, text := before.(string); text {
		return multiline(before) && multiline(after) && reflect.TypeOf(before) == reflect.TypeOf(after)
	}
	return reflect.TypeOf(before) == reflect.TypeOf(after)
}

// block prints alike values, or one value, over several lines.
func (d diff) block(depth int, sign, prefix, suffix, pointer string, before, after any) {
	note := d.note(pointer, false)
	if slices.Contains(d.unknown, pointer) && after != nil {
		note += d.paint(faint, " # partly known after apply")
	}
	if old, now, ok := sides[map[string]any](before, after); ok {
		d.row(depth, sign, prefix+"{"+note)
		d.fields(depth+1, pointer, old, now)
		d.row(depth, " ", "}"+suffix)
	} else if old, now, ok := sides[[]any](before, after); ok {
		d.row(depth, sign, prefix+"["+note)
		d.items(depth+1, pointer, ",", "element", old, now)
		d.row(depth, " ", "]"+suffix)
	} else if old, now, ok := sides[string](before, after); ok {
		d.row(depth, sign, prefix+"<<-EOT"+note)
		d.items(depth+1, pointer, "", "line", linesOf(old), linesOf(now))
		d.row(depth, " ", "EOT"+suffix)
	}
}

func sides[T any](before, after any) (old, now T, either bool) {
	old, wasOne := before.(T)
	now, isOne := after.(T)
	return old, now, wasOne || isOne
}

func linesOf(text string) (lines []any) {
	for line := range strings.Lines(text) {
		lines = append(lines, verbatim(strings.TrimSuffix(line, "\n")))
	}
	return lines
}

// note marks a place that forces a replacement. A leaf is marked for the places below it too.
func (d diff) note(pointer string, leaf bool) string {
	if slices.ContainsFunc(d.replacePaths, func(path string) bool { return path == pointer || leaf && within(path, pointer) }) {
		return d.paint(red, " # forces replacement")
	}
	return ""
}
