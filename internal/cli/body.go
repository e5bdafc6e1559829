package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/tofugate/tofugate/api/client"
	"github.com/tofugate/tofugate/internal/doc"
)

const aboutAssignments = `Attributes come from a file, as "tofugate describe TYPE" prints one, and then from the arguments:

  size=20                        a value is read as its attribute's type, so 007 for a string stays 007
  tags.team=sre                  an attribute of an object, or an entry of a map
  'tags."example.com/team"=sre'  a key with a dot needs quotes
  'rule[0].port=80'              an item of a list; the index after the last adds one
  'hosts=[a, b]'                 a list or an object, in YAML or JSON; patch merges an object

Other users can see a command's arguments, so put secrets in a file.`

// takingBody lets the command take a request's body.
func (s *session) takingBody() *session {
	s.Flags().StringVarP(&s.source.file, "file", "f", "", "a `FILE` in YAML or JSON, with the attributes under spec; - reads standard input")
	_ = s.MarkFlagFilename("file", "yaml", "yml", "json") // the flag was just made
	return s
}

// readBody reads the file, if there is one, and makes the assignments in its spec. Stored is the spec
// that a patch changes, and otherwise nil. What comes from the file keeps its positions.
func (s *session) readBody(ctx context.Context, t *servedType, assignments []assignment, stored *doc.Node) (body *doc.Node, err error) {
	body = doc.NewMap()
	if s.source.file != "" {
		if err := s.readFile(ctx); err != nil {
			return nil, err
		}
		if body, err = parseBody(s.source.text, t.spec); err != nil {
			return nil, s.source.fault(err)
		}
	}
	for _, a := range assignments {
		spec, err := a.apply(body.Get("spec"), stored, t.spec)
		if err != nil {
			return nil, err
		}
		body = withValue(body, "spec", spec)
	}
	return body, nil
}

// fault reports a file that cannot be read as the gateway would.
func (d *source) fault(err error) error {
	e, ok := errors.AsType[*doc.Error](err)
	if !ok || e.Pos.Line == 0 {
		return fmt.Errorf("%s: %w", d.name(), err)
	}
	fault := client.Fault{Pointer: e.Pointer, Detail: e.Detail, Line: e.Pos.Line, Column: e.Pos.Column}
	return &client.Problem{Code: "malformed", Detail: e.Error(), Errors: []client.Fault{fault}}
}

// parseBody leaves out the keys that are blank. A patch would take one for a null and unset it, and a module
// would take a required variable that has yet to be filled in for one.
func parseBody(text []byte, spec shape) (*doc.Node, error) {
	tree, err := doc.Parse(text, doc.Detect)
	if err != nil {
		return nil, err
	}
	if tree.Kind != doc.Map {
		return nil, &doc.Error{Pos: tree.Pos, Detail: "must be an object with the attributes under spec, not " + tree.Kind.String()}
	}
	if tree.Get("spec").IsNull() { // all of it is commented out, which in a patch must not remove the spec
		tree = tree.Without("spec")
	}
	body := *tree
	body.Fields = slices.DeleteFunc(slices.Clone(tree.Fields), isBlank)
	for i, f := range body.Fields {
		switch f.Key {
		case "spec":
			typed := spec.keepText(f.Value)
			typed.Fields = slices.DeleteFunc(typed.Fields, isBlank)
			body.Fields[i].Value = typed
		case "name", "region", "import_id", "labels":
			body.Fields[i].Value = allText(f.Value)
		}
	}
	return &body, nil
}

// isBlank tells `key:` from `key: null`. YAML places a value that is not there right after the colon.
func isBlank(f doc.Field) bool {
	return f.Value.IsNull() && f.Value.Pos == doc.Pos{Line: f.Pos.Line, Column: f.Pos.Column + len(f.Key) + 1}
}

func allText(tree *doc.Node) *doc.Node {
	return tree.Rewrite("", func(n *doc.Node, _ string) *doc.Node {
		if n.Kind == doc.Bool || n.Kind == doc.Number {
			return doc.Text(n.Text)
		}
		return nil
	})
}

// placeFaults gives each fault its place in the user's file. The gateway's are in the JSON that was sent.
func placeFaults(err error, body *doc.Node) error {
	p, ok := errors.AsType[*client.Problem](err)
	if !ok {
		return err
	}
	for i := range p.Errors {
		f := &p.Errors[i]
		place := placeOf(body, f.Pointer)
		f.Line, f.Column = place.Line, place.Column
		if place.Line > 0 { // it is printed with its place instead of its pointer
			f.Detail = f.Pointer + ": " + f.Detail
		}
	}
	return err
}

// placeOf finds the key or the item that a pointer names, or else the nearest around it. The place is
// zero if an argument or a flag has set that.
func placeOf(n *doc.Node, pointer string) (place doc.Pos) {
	for _, step := range doc.Steps(pointer) {
		field := slices.IndexFunc(n.Fields, func(f doc.Field) bool { return f.Key == step })
		index, err := strconv.Atoi(step)
		switch {
		case field >= 0:
			place, n = n.Fields[field].Pos, n.Fields[field].Value
		case err == nil && index >= 0 && index < len(n.Items):
			place, n = n.Items[index].Pos, n.Items[index]
		case step != "0": // a bare object stands for a list of one
			return place
		}
	}
	return place
}
