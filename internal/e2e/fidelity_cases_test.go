//go:build oracle

package e2e

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tofugate/tofugate/internal/doc"
)

// A caseFile is one file of testdata/oracle. In its specs, SIDE stands for what keeps the two sides' objects
// apart, DIR for a directory, and <NAME.ATTRIBUTE> for a value in the state of a given object.
type caseFile struct {
	// Given has the objects that the cases build on, as NAME: {TYPE: SPEC}. Each side gets its own, in this order.
	Given *doc.Node
	// Generated applies to every case.
	Generated string
	Cases     map[string]*typeCase // by type
}

// A typeCase takes one type through every step.
type typeCase struct {
	// Create is a spec. Update and Replace are merge patches, each over the spec before it.
	Create, Update, Replace *doc.Node
	// ImportID is <self.id> unless it is set.
	ImportID string `json:"import_id"`
	// Lacks names the steps that the type does not have. With no update, both sides must replace for that
	// step's patch. With no replace, both must update for it. With no import, both must refuse it for the same reason.
	Lacks string
	// Generated is as in a trial. A generated id is also masked where it is part of another value.
	Generated string
	// ImportGenerates names the attributes that the importer makes up anew each time.
	ImportGenerates string `json:"import_generates"`
	// CrashesIfGone says that the provider crashes on the import of a missing object, under the CLI too.
	// So nothing looks at what a delete has left.
	CrashesIfGone bool `json:"crashes_if_gone"`
	// Rules are the gateway's for the type. Only a control has any.
	Rules *doc.Node
	// Differs lists exactly how the sides must differ.
	Differs []string

	typeName    string
	differences []string        // those found
	agreed      map[string]bool // the steps that both sides took alike
	failed      bool            // a side could not take a step, so it takes no later one
}

func readCaseFile(t *testing.T, path string) *caseFile {
	tree, err := doc.Parse([]byte(readText(t, path)), doc.YAML)
	must(t, err)
	file := &caseFile{Given: doc.NewMap()}
	decoder := json.NewDecoder(bytes.NewReader(tree.AppendJSON(nil)))
	decoder.DisallowUnknownFields()
	must(t, decoder.Decode(file))
	for typeName, c := range file.Cases {
		c.typeName, c.agreed = typeName, map[string]bool{}
		c.Generated += " " + file.Generated
		c.ImportID = cmp.Or(c.ImportID, "<self.id>")
		if c.Create == nil || c.Update == nil && !c.lacks("update") || c.Replace == nil && !c.lacks("replace") {
			t.Fatalf("%s needs a spec for each step that it does not lack", typeName)
		}
	}
	return file
}

// types has the gateway's rules for each type that the file uses.
func (f *caseFile) types() map[string]string {
	types := map[string]string{}
	for _, given := range f.Given.Fields {
		types[given.Value.Fields[0].Key] = "{}"
	}
	for typeName, c := range f.Cases {
		types[typeName] = quote(cmp.Or(c.Rules, doc.NewMap()))
	}
	return types
}

func (c *typeCase) address() string { return c.typeName + ".case" }

func (c *typeCase) lacks(step string) bool { return slices.Contains(strings.Fields(c.Lacks), step) }

// spec is the one that a step leaves. Import and delete change none.
func (c *typeCase) spec(step string) *doc.Node {
	spec := c.Create
	if c.Update != nil && step != "create" && step != "none" {
		spec = doc.MergePatch(spec, c.Update)
	}
	if c.Replace != nil && step != "create" && step != "none" && step != "update" {
		spec = doc.MergePatch(spec, c.Replace)
	}
	return spec
}

// action is what the case says that the CLI does in a step.
func (c *typeCase) action(step string) string {
	switch {
	case step == "update" && c.Update == nil, step == "replace" && c.Replace == nil:
		return "none"
	case step == "update" && c.lacks(step):
		return "replace"
	case step == "replace" && c.lacks(step):
		return "update"
	}
	return step
}

// A party is the CLI or the gateway, with the objects that are its own.
type party struct {
	t         *testing.T
	name, dir string
	given     map[string]*doc.Node // states, by name
	masks     map[string]string    // the values of given objects, by their references
	last      map[string]verdict   // by address
}

func newParty(t *testing.T, name, dir string) *party {
	return &party{t: t, name: name, dir: dir, given: map[string]*doc.Node{}, masks: map[string]string{}, last: map[string]verdict{}}
}

// makeGiven has the gateway make the given objects, whichever side they are for.
func (p *party) makeGiven(c *client, given *doc.Node) {
	for _, entry := range given.Fields {
		typeName, spec := entry.Value.Fields[0].Key, entry.Value.Fields[0].Value
		made := c.put(p.name+"/resources/"+typeName+"/"+entry.Key+"?reveal=true", `{"spec": `+p.fill(spec)+`}`).is(201)
		p.given[entry.Key] = made.at("/state")
		if id := made.at("/state/id"); !id.IsNull() {
			p.masks["<"+entry.Key+".id>"] = unquoted(id.Text)
		}
	}
}

var caseReference = regexp.MustCompile(`<(\w+)\.([\w.]+)>`)

// fill writes a spec as JSON, with this side's values.
func (p *party) fill(spec *doc.Node) string {
	text := strings.NewReplacer("SIDE", p.name, "DIR", p.dir).Replace(quote(spec))
	return caseReference.ReplaceAllStringFunc(text, func(reference string) string {
		name := caseReference.FindStringSubmatch(reference)[1]
		p.masks[reference] = unquoted(p.resolve(reference, p.given[name]))
		return p.masks[reference]
	})
}

func (p *party) resolve(reference string, state *doc.Node) string {
	value := state.At("/" + strings.ReplaceAll(caseReference.FindStringSubmatch(reference)[2], ".", "/"))
	if value.IsNull() {
		p.t.Fatalf("%s has no value", reference)
	}
	return value.Text
}

// importID names the object that this side has for a case.
func (p *party) importID(c *typeCase) string {
	state, err := doc.ParseStored(p.last[c.address()].state)
	must(p.t, err)
	if c.lacks("import") && state.Get("id").IsNull() {
		return "any"
	}
	id := strings.ReplaceAll(c.ImportID, "SIDE", p.name)
	return caseReference.ReplaceAllStringFunc(id, func(reference string) string { return p.resolve(reference, state) })
}

// comparable is a state of this side's, less the values that are its own.
func (p *party) comparable(c *typeCase, state []byte) map[string]any {
	masks := maps.Clone(p.masks)
	if tree, err := doc.ParseStored(state); err == nil && !tree.Get("id").IsNull() && slices.Contains(strings.Fields(c.Generated), "id") {
		masks["<self.id>"] = unquoted(tree.Get("id").Text)
	}
	longestFirst := func(a, b string) int { return cmp.Or(len(masks[b])-len(masks[a]), strings.Compare(a, b)) }
	var pairs []string
	for _, reference := range slices.SortedFunc(maps.Keys(masks), longestFirst) {
		if len(masks[reference]) >= 8 { // a shorter one could be part of anything
			pairs = append(pairs, masks[reference], reference)
		}
	}
	masked := strings.NewReplacer(pairs...).Replace(string(state))
	return trial{typeName: c.typeName, generated: c.Generated}.comparable(p.t, []byte(masked), p.name)
}

// unquoted is a text as it stands within a JSON string.
func unquoted(text string) string {
	quoted := quote(text)
	return quoted[1 : len(quoted)-1]
}
