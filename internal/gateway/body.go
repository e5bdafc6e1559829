package gateway

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/gocty"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/config"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/expr"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/internal/stack/document"
)

const (
	nameRule = "must be 1 to 63 of a-z, 0-9, _ and -, and start with a letter or a digit"

	maxLabels, maxLabelKey, maxLabelValue = 64, 128, 256
	maxRefs                               = 64
	maxGlobs, maxGlob                     = 1000, 256
	maxImportID                           = 8192
)

var (
	bodyKeys = []string{"name", "region", "labels", "spec", "import_id", "import_identity", "refs", "ttl"}
	// readOnlyKeys are ignored, so that what a GET showed can be sent back.
	readOnlyKeys = []string{
		"namespace", "type", "id", "status", "revision", "state", "redacted", "drift", "in_sync", "change", "outdated", "warnings", "operation",
		"created_at", "updated_at", "observed_at", "expires_at", "drifted_at",
	}
	// emptyBody is that of a PATCH that writes a resource again as it is.
	emptyBody = doc.NewMap()
)

// body is a write's body, less what only the type can make sense of.
type body struct {
	tree                   *doc.Node
	name, region, importID string
	labels, refs           map[string]string
	spec                   *doc.Node // nil if there is none
}

// checkKeys refuses a body that is no object, or has a key that means nothing.
func checkKeys(tree *doc.Node, known, ignored []string) error {
	return checkKeysAs(tree, `{"spec": {…}}`, `; attributes go inside "spec", and options in the query`, known, ignored)
}

// checkPlainKeys is checkKeys for a body that has no spec.
func checkPlainKeys(tree *doc.Node, known ...string) error {
	return checkKeysAs(tree, `{"`+known[0]+`": "…"}`, "; it takes "+strings.Join(known, ", "), known, nil)
}

func checkKeysAs(tree *doc.Node, example, advice string, known, ignored []string) error {
	if tree.Kind != doc.Map {
		return problem.New(problem.Malformed, "the body must be an object such as %s, not %s", example, tree.Kind)
	}
	var faults []problem.Fault
	for _, entry := range tree.Fields {
		if len(faults) < 100 && !slices.Contains(known, entry.Key) && !slices.Contains(ignored, entry.Key) {
			hint := cmp.Or(problem.Suggest(entry.Key, known), advice)
			faults = append(faults, faultAt(doc.Child("", entry.Key), entry.Pos, "is not a key of the body%s", hint))
		}
	}
	if faults != nil {
		return problem.Of(problem.Malformed, faults...)
	}
	return nil
}

func faultAt(pointer string, pos doc.Pos, format string, args ...any) problem.Fault {
	return problem.Fault{Pointer: pointer, Detail: fmt.Sprintf(format, args...), Line: pos.Line, Column: pos.Column}
}

// invalid joins the faults in a body with those in its spec. Any other error about the spec wins.
func invalid(faults []problem.Fault, specErr error) error {
	if problem.Is(specErr, problem.Invalid) {
		faults = append(faults, problem.From(specErr).Faults...)
	} else if specErr != nil {
		return specErr
	}
	if len(faults) == 0 {
		return specErr
	}
	return problem.Of(problem.Invalid, faults...)
}

// bodyReader gathers every fault in a body.
type bodyReader struct {
	tree   *doc.Node
	faults []problem.Fault
}

func readBody(tree *doc.Node) (body, []problem.Fault) {
	r := &bodyReader{tree: tree}
	b := body{
		tree: tree, name: r.text("name"), region: r.text("region"), importID: r.text("import_id"),
		labels: r.textMap("labels", maxLabels, checkLabel), refs: r.textMap("refs", maxRefs, checkRef),
	}
	if spec := tree.Get("spec"); !spec.IsNull() {
		b.spec = spec
	}
	if n := tree.Get("name"); b.name != "" && !config.ValidName(b.name) {
		r.fault("/name", n, nameRule)
	}
	if n := tree.Get("import_id"); !n.IsNull() && n.Kind == doc.String && (n.Text == "" || len(n.Text) > maxImportID) {
		r.fault("/import_id", n, fmt.Sprintf("must have 1 to %d bytes", maxImportID))
	}
	return b, r.faults
}

func (r *bodyReader) fault(pointer string, n *doc.Node, detail string) {
	r.faults = append(r.faults, faultAt(pointer, n.Pos, "%s", detail))
}

func (r *bodyReader) text(key string) string { return r.scalar("/"+key, r.tree.Get(key)) }

func (r *bodyReader) required(key string) string {
	before := len(r.faults)
	text := r.text(key)
	if text == "" && len(r.faults) == before {
		r.fault("/"+key, cmp.Or(r.tree.Get(key), r.tree), "is required")
	}
	return text
}

// number reads a whole number, which is the least if it is left out.
func (r *bodyReader) number(key string, least, most int) int {
	n := r.tree.Get(key)
	if n.IsNull() {
		return least
	}
	var number int
	value, err := expr.Number(n)
	if err != nil || gocty.FromCtyValue(value, &number) != nil || number < least || number > most {
		r.fault("/"+key, n, fmt.Sprintf("must be a whole number from %d to %d", least, most))
	}
	return number
}

func (r *bodyReader) flag(key string) bool {
	n := r.tree.Get(key)
	if n.IsNull() {
		return false
	}
	truth, ok := n.Truth()
	if !ok {
		r.fault("/"+key, n, "must be true or false")
	}
	return truth
}

// globs reads a list of them, which matches all if it is left out.
func (r *bodyReader) globs(key string) (globs []string) {
	n := r.tree.Get(key)
	if n.IsNull() {
		return []string{"*"}
	}
	if len(n.Items) == 0 || len(n.Items) > maxGlobs {
		r.fault("/"+key, n, fmt.Sprintf(`must be a list of 1 to %d names or globs, such as ["team-*"]; leave it out for all`, maxGlobs))
		return nil
	}
	for i, item := range n.Items {
		if _, err := path.Match(item.Text, ""); err != nil || item.Text == "" || len(item.Text) > maxGlob {
			r.fault(fmt.Sprintf("/%s/%d", key, i), item, "must be a name, or a glob such as team-*")
		}
		globs = append(globs, item.Text)
	}
	return globs
}

func (r *bodyReader) address(key string) document.Address {
	text := r.required(key)
	address, err := document.ParseAddress(text)
	if err != nil && text != "" {
		r.fault("/"+key, r.tree.Get(key), err.Error())
	}
	return address
}

func (r *bodyReader) scalar(pointer string, n *doc.Node) string {
	if n.IsNull() {
		return ""
	}
	if n.Kind == doc.List || n.Kind == doc.Map {
		r.fault(pointer, n, "must be a string, not "+n.Kind.String())
	}
	return n.Text
}

func (r *bodyReader) textMap(key string, limit int, check func(key, value string) string) map[string]string {
	n := r.tree.Get(key)
	switch {
	case n.IsNull():
		return nil
	case n.Kind != doc.Map:
		r.fault("/"+key, n, "must be an object, not "+n.Kind.String())
		return nil
	case len(n.Fields) > limit:
		r.fault("/"+key, n, fmt.Sprintf("must have at most %d entries", limit))
		return nil
	}
	entries := map[string]string{}
	for _, entry := range n.Fields {
		if entry.Value.IsNull() {
			continue
		}
		pointer := doc.Child("/"+key, entry.Key)
		name, value := cty.NormalizeString(entry.Key), cty.NormalizeString(r.scalar(pointer, entry.Value))
		if _, taken := entries[name]; taken {
			r.fault(pointer, entry.Value, "is the same as another key once Unicode is normalized")
		} else if detail := check(name, value); detail != "" {
			r.fault(pointer, entry.Value, detail)
		} else {
			entries[name] = value
		}
	}
	return entries
}

func checkLabel(key, value string) string {
	switch {
	case key == "" || utf8.RuneCountInString(key) > maxLabelKey || strings.Contains(key, "=") || !printable(key):
		return fmt.Sprintf("its key must have 1 to %d characters, with no = and no control character", maxLabelKey)
	case utf8.RuneCountInString(value) > maxLabelValue || !printable(value):
		return fmt.Sprintf("must have at most %d characters, with no control character", maxLabelValue)
	}
	return ""
}

func printable(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, unicode.IsControl)
}

// regionFor is the body's region, or else the record's, or else the provider's default.
func (b body) regionFor(t *catalog.Type, prior *record.Record) (string, []problem.Fault) {
	regions := t.Regions()
	switch {
	case len(regions) == 0 && b.region == "":
		return "", nil
	case len(regions) == 0:
		return "", []problem.Fault{faultAt("/region", b.tree.Get("region").Pos, "%s has no regions", t.As)}
	case b.region == "" && prior != nil:
		return cmp.Or(prior.Region, regions[0]), nil
	case b.region == "":
		return regions[0], nil
	case slices.Contains(regions, b.region):
		return b.region, nil
	}
	return "", []problem.Fault{faultAt("/region", b.tree.Get("region").Pos, "must be one of %s", strings.Join(regions, ", "))}
}

// textNode writes a map of strings as a tree.
func textNode(entries map[string]string) *doc.Node {
	n := &doc.Node{Kind: doc.Map}
	for key, value := range entries {
		n.Add(key, doc.Text(value))
	}
	return n
}
