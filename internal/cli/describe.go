package cli

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tofugate/tofugate/api/client"
	"github.com/tofugate/tofugate/internal/problem"
)

const (
	// noteWidth is the length of a line of description, in characters.
	noteWidth = 80
	// manyAttributes is the most for which a description gets more than one line.
	manyAttributes = 30
	// widestKey keeps one long name from pushing every note to the right.
	widestKey = 32
)

func typesCommand() *cobra.Command {
	s := newSession("types [SEARCH]", "List the resource types and data sources that you may use", (*session).listTypes).ignoringNamespace()
	s.Long = "List the resource types and data sources that you may use, or those with SEARCH in their name or description."
	s.Example = "  tofugate types\n  tofugate types bucket"
	return s.Command
}

func (s *session) listTypes(ctx context.Context, args []string) error {
	types, err := collect(s.client.Types(ctx))
	if err != nil {
		return err
	}
	none := "The gateway serves no type that you have a grant for."
	if len(args) > 0 {
		none = fmt.Sprintf("No type has %q in its name or description.", args[0])
		types = slices.DeleteFunc(types, func(t *client.Type) bool {
			return !strings.Contains(strings.ToLower(t.Name+"\n"+t.Description), strings.ToLower(args[0]))
		})
	}
	return s.show(types, func() {
		rows := [][]string{{"TYPE", "KIND", "DESCRIPTION"}}
		for _, t := range types {
			description := t.Description
			if t.Deprecated {
				description = "(deprecated) " + description
			}
			rows = append(rows, []string{t.Name, t.Kind, strings.Join(wrapWords(description, 1), "")})
		}
		s.out.tableOr(rows, none)
	})
}

func describeCommand() *cobra.Command {
	var data bool
	kind := func() string {
		if data {
			return dataKind
		}
		return ""
	}
	s := newSession("describe TYPE [PATH]", "Print a type's attributes, as a file to fill in", func(s *session, ctx context.Context, args []string) error {
		t, err := fetchType(ctx, s.client, args[0], kind())
		if err != nil {
			return err
		}
		var path attributePath
		if len(args) > 1 {
			if path, err = parsePath(args[1]); err != nil {
				return err
			}
		}
		lines, err := skeletonOf(t, path)
		if err != nil {
			return err
		}
		return s.show(t.Type, func() {
			for _, line := range lines {
				s.out.line("%s", plain(line))
			}
		})
	}).ignoringNamespace()
	s.Long = "Print a type's attributes as YAML that `put -f` takes. Required attributes are left blank, and optional ones\n" +
		"are commented out. PATH opens a nested block, or gives one attribute's whole description.\n" +
		"With --json it prints the type's JSON Schemas."
	s.Example = "  tofugate describe random_integer > port.yaml\n  tofugate describe aws_s3_bucket lifecycle_rule.transition\n  tofugate describe --data aws_ami"
	s.Flags().BoolVar(&data, "data", false, "describe the data source, where a resource type has the same name")
	s.completions = map[string]cobra.CompletionFunc{
		"TYPE": s.completeType(func(t *client.Type) bool { return !data || t.Kind == dataKind }),
		"PATH": func(_ *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
			return s.completePath(args, kind(), prefix)
		},
	}
	return s.Command
}

// skeleton is YAML for a person to fill in. It holds no value, so that it makes nothing by accident.
type skeleton struct {
	lines []string
	// describe is the command that printed it, less any path.
	describe string
}

func (k *skeleton) add(lines ...string) { k.lines = append(k.lines, lines...) }

func (k *skeleton) comment(text string, most int) {
	for _, line := range wrapWords(text, most) {
		k.add("# " + line)
	}
}

// skeletonOf describes a type, or the attribute at a path. The path needs no list index and no map key.
func skeletonOf(t *servedType, path attributePath) ([]string, error) {
	path = slices.DeleteFunc(slices.Clone(path), func(step pathStep) bool { return step.isIndex })
	spec, state := t.spec, t.state
	for i, step := range path {
		known := slices.Concat(spec.element().attributes(), state.element().attributes())
		if !slices.Contains(known, step.key) {
			return nil, fmt.Errorf("%s has no attribute %s%s", t.Name, path[:i+1], problem.Suggest(step.key, known))
		}
		spec, state = spec.element().at(step.key), state.element().at(step.key)
	}

	k := &skeleton{describe: "tofugate describe " + t.Name}
	if t.Kind == dataKind {
		k.describe += " --data"
	}
	if len(path) == 0 {
		k.introduce(t)
	} else {
		h := spec
		if spec.node == nil {
			h = state
		}
		k.add(fmt.Sprintf("# %s of %s: %s", path, t.Name, strings.Join(factsOf(h), ", ")))
		k.comment(h.text("description"), 0)
	}
	if spec.node != nil {
		k.spec(t.spec, path)
	} else {
		k.add("# Only the state has it.")
	}
	k.state(spec.element(), state.element(), path)
	return k.lines, nil
}

func (k *skeleton) introduce(t *servedType) {
	k.comment(strings.TrimSuffix(t.Name+": "+t.Description, ": "), 4)
	if t.Deprecated {
		k.add("# It is deprecated.")
	}
	if t.DestroyLosesData {
		k.add("# To destroy or replace one loses its data.")
	}
	if t.Kind == dataKind {
		k.add("#", "# Fill this in, then: tofugate read "+t.Name+" -f FILE")
		return
	}
	k.add("#", "# Fill this in, then: tofugate put "+t.Name+"/NAME -f FILE")
	if len(t.Regions) > 0 {
		k.add("# region:  # one of " + strings.Join(t.Regions, ", ") + "; the first is the default")
	}
}

// spec writes the keys that lead to a path, and the attributes there.
func (k *skeleton) spec(h shape, path attributePath) {
	k.add("spec:")
	indent := "  "
	for _, step := range path {
		k.add(indent + label(step.key) + ":")
		indent += "  "
		for h = h.at(step.key); h != h.element() && h.element().attributes() != nil; indent += "  " {
			if h.kind() == "array" {
				k.add(indent + "-")
				h = h.item()
			} else {
				k.add(indent + "# Rename KEY, and repeat it for each entry.")
				k.add(indent + "KEY:")
				h = h.entry()
			}
		}
	}
	var required, optional []annotated
	for _, name := range h.attributes() {
		line := k.annotate(h, name, path)
		if h.requires(name) {
			line.facts = slices.Insert(line.facts, 1, "required")
			required = append(required, line)
		} else {
			line.key = "# " + line.key
			optional = append(optional, line)
		}
	}
	k.columns(indent, slices.Concat(required, optional))
}

// state lists what a state has that its spec does not.
func (k *skeleton) state(spec, state shape, path attributePath) {
	var lines []annotated
	settable := spec.attributes()
	for _, name := range state.attributes() {
		if !slices.Contains(settable, name) {
			lines = append(lines, k.annotate(state, name, path))
		}
	}
	switch {
	case lines == nil:
		return
	case len(lines) < len(state.attributes()):
		k.add("", "# The state gives attributes of the spec, and:")
	default:
		k.add("", "# The state gives:")
	}
	k.columns("#   ", lines)
}

// annotated is an attribute's key, and what the comment beside it says.
type annotated struct {
	key, description string
	facts            []string
	// more is the command that opens it, if it has attributes of its own.
	more string
}

func (k *skeleton) annotate(object shape, name string, path attributePath) annotated {
	h := object.at(name)
	line := annotated{key: label(name) + ":", facts: factsOf(h), description: h.text("description")}
	for _, said := range []string{requiredAtCreate, "Sensitive: shown only with `reveal`.", "Write-only: never stored or shown."} {
		line.description = strings.Replace(line.description, said, "", 1) // the facts have these
	}
	if h.element().attributes() != nil {
		line.more = fmt.Sprintf("%s %s", k.describe, append(slices.Clip(path), pathStep{key: name}))
	}
	return line
}

func (k *skeleton) columns(indent string, lines []annotated) {
	width, most := 0, 3
	for _, line := range lines {
		width = max(width, min(len(line.key), widestKey))
	}
	if len(lines) > manyAttributes {
		most = 1
	}
	for _, line := range lines {
		notes := append([]string{strings.Join(line.facts, ", ")}, wrapWords(line.description, most)...)
		if line.more != "" {
			notes[0] += "; see " + line.more
		}
		if most == 1 {
			notes = []string{strings.Join(notes, ". ")}
		}
		key := line.key
		for _, note := range notes {
			k.add(fmt.Sprintf("%s%-*s  # %s", indent, width, key, note))
			key = ""
		}
	}
}

// factsOf gives a shape's type, then its marks, checks and default.
func factsOf(h shape) []string {
	facts := []string{h.String()}
	for _, mark := range [][2]string{{"x-sensitive", "sensitive"}, {"writeOnly", "write-only"}, {"x-immutable", "immutable"}, {"deprecated", "deprecated"}} {
		if h.is(mark[0]) {
			facts = append(facts, mark[1])
		}
	}
	if choices := h.element().choices(); choices != nil {
		facts = append(facts, "one of "+strings.Join(choices, " | "))
	}
	bound := func(keyword string) string { return cmp.Or(h.text(keyword), h.element().text(keyword)) }
	for _, check := range []struct{ least, most, what string }{
		{"minimum", "maximum", ""}, {"minLength", "maxLength", "length "}, {"minItems", "maxItems", "items "}, {"minProperties", "maxProperties", "entries "},
	} {
		if words := between(bound(check.least), bound(check.most)); words != "" {
			facts = append(facts, check.what+words)
		}
	}
	if pattern := bound("pattern"); pattern != "" {
		facts = append(facts, "matches "+pattern)
	}
	if preset := h.node.Get("default"); preset != nil {
		facts = append(facts, "default "+string(preset.AppendJSON(nil)))
	}
	return facts
}

// between words a range, of which either end may be empty.
func between(least, most string) string {
	switch {
	case least == most:
		return least
	case most == "":
		return ">= " + least
	case least == "":
		return "<= " + most
	}
	return least + " to " + most
}

var markdownLink = regexp.MustCompile(`\[([^\[\]]+)\]\((?:https?:|[./#])[^()\s]*\)`)

// wrapWords breaks a description into lines, and marks the last if there were more than the most. Zero allows any number.
func wrapWords(text string, most int) (lines []string) {
	if most > 0 { // where room is short, a link's address is the first to go
		text = markdownLink.ReplaceAllString(text, "$1")
	}
	for word := range strings.FieldsSeq(text) {
		last := len(lines) - 1
		switch {
		case last >= 0 && len([]rune(lines[last]+" "+word)) <= noteWidth:
			lines[last] += " " + word
		case most > 0 && len(lines) == most:
			lines[last] += " …"
			return lines
		default:
			lines = append(lines, word)
		}
	}
	return lines
}
