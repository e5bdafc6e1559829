//go:build oracle

package e2e

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// compareImports has both sides import the object that the CLI has made. Since it is the same object,
// only what the importer itself generates is masked.
func (m *comparison) compareImports() {
	specs, ids := m.specs(m.theirs, "import"), map[string]string{}
	for _, c := range m.live() {
		ids[c.address()] = m.theirs.importID(c)
	}
	imported, refusals := m.importThroughCLI(specs, ids), m.refusalsOfCLI(specs, ids)
	m.each("import", func(t *testing.T, c *typeCase) {
		g, id, path := m.gateway.in(t), quote(ids[c.address()]), "acme/resources/"+c.typeName+"/imported"
		if c.lacks("import") {
			g.put(path, `{"import_id": `+id+`}`).has("/code", codeOfRefusal(t, refusals[c.address()]))
			return
		}
		want := imported[c.address()]
		action := actionOf(g.put(path+"?dry_run=true", `{"import_id": `+id+`, "spec": `+specs[c.address()]+`}`))
		sameAction := c.sameAction(t, "import", want.action, action)

		got := g.put(path+"?reveal=true", `{"import_id": `+id+`}`).is(201)
		whole := trial{typeName: c.typeName, generated: c.ImportGenerates}
		sameState := c.sameState(t, "import",
			whole.comparable(t, want.state, m.theirs.name), whole.comparable(t, got.at("/state").AppendJSON(nil), m.theirs.name))
		// The case's spec shows that there is one which fits the object, so the derived one must too.
		if want.action == "none" && !warnsOfUnreadValues(got) {
			again := g.put(path+"?dry_run=true&allow_replace=true&allow_data_loss=true", `{"spec": `+quote(got.at("/spec"))+`}`)
			if again.status != 200 || again.text("/change/action") != "none" {
				c.differ(t, "import: the derived spec does not fit", quote(got.at("/warnings"))+"\n"+again.String())
				sameState = false
			}
		}
		g.delete(path + "?forget=true").is(204)
		c.agreed["import"] = sameAction && sameState
	})
}

// actionOf says what the dry run of an import would do to the object. Where the CLI would go on to
// replace it, the gateway says so and refuses.
func actionOf(dryRun *reply) string {
	dryRun.t.Helper()
	if dryRun.status == 409 {
		dryRun.has("/code", "replace_required")
		return "replace"
	}
	return dryRun.is(200).text("/change/action")
}

// codeOfRefusal gives the gateway's code for the CLI's refusal of an import.
func codeOfRefusal(t *testing.T, refusal string) string {
	t.Helper()
	switch {
	case strings.Contains(refusal, "doesn't support import"), strings.Contains(refusal, "Resource Import Not Implemented"):
		return "import_not_supported"
	case strings.Contains(refusal, "Cannot import non-existent remote object"): // an importer that finds nothing, whatever the id
		return "not_found"
	}
	t.Fatalf("the type is meant to have no import, but tofu says %q", refusal)
	return ""
}

var statePointer = regexp.MustCompile(`/state/[\w/]+`)

// warnsOfUnreadValues reports whether an import warns that its spec does not fit, and only at values that the
// importer left null. No spec can be derived for those, so the provider's defaults will fill them.
func warnsOfUnreadValues(imported *reply) bool {
	pointers := statePointer.FindAllString(quote(imported.at("/warnings")), -1)
	return len(pointers) > 0 && !slices.ContainsFunc(pointers, func(pointer string) bool { return !imported.at(pointer).IsNull() })
}

// importDirectory declares the imports of the types that have an importer, or of those that lack one.
func (m *comparison) importDirectory(specs, ids map[string]string, importable bool) oracle {
	chosen := map[string]string{}
	for _, c := range m.live() {
		if c.lacks("import") != importable {
			chosen[c.address()] = specs[c.address()]
		}
	}
	blocks := resourceBlocks(chosen)
	for address := range chosen {
		blocks["import"] = append(blocks["import"], map[string]string{"to": address, "id": ids[address]})
	}
	cli := m.setups.newCLI(m.t)
	cli.write("main.tf.json", quote(blocks))
	return cli
}

// importThroughCLI returns the state of each object as it is imported, and what its spec would then do to it.
func (m *comparison) importThroughCLI(specs, ids map[string]string) map[string]verdict {
	cli := m.importDirectory(specs, ids, true)
	cli.mustRun("plan", "-out=plan")
	shown, err := cli.output("show", "-plan=plan")
	must(m.t, err)
	var plan struct {
		Changes []struct {
			Address string
			Change  struct {
				Actions []string
				Before  json.RawMessage
			}
		} `json:"resource_changes"`
	}
	must(m.t, json.Unmarshal(shown, &plan))
	verdicts, words := map[string]verdict{}, strings.NewReplacer("no-op", "none", "delete create", "replace")
	for _, r := range plan.Changes {
		verdicts[r.Address] = verdict{words.Replace(strings.Join(r.Change.Actions, " ")), r.Change.Before}
	}
	return verdicts
}

// refusalsOfCLI returns the error for each type that is meant to have no importer. The errors name no
// address, so each type has a run of its own.
func (m *comparison) refusalsOfCLI(specs, ids map[string]string) map[string]string {
	refusals := map[string]string{}
	cli := m.importDirectory(specs, ids, false)
	for _, c := range m.live() {
		if !c.lacks("import") {
			continue
		}
		events, _ := cli.run("plan", "-target="+c.address()) // the events say how it fails
		for _, e := range events {
			if e.Diagnostic.Severity == "error" {
				refusals[c.address()] += e.Diagnostic.Summary + " "
			}
		}
	}
	return refusals
}
