package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tofugate/tofugate/internal/testenv"
	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

// A lifecycleSubject is a type whose `name` takes a replacement, and which has a value that does not.
type lifecycleSubject struct {
	typeName, value string
	// set makes or changes an object behind both tools' backs, and returns its import id.
	set    func(name, value string) string
	remove func(name string)
	get    func(name string) string // "" if there is no object
}

// A lifecycleEvent is what happens after an object named "old" has been given the value "# one".
type lifecycleEvent struct {
	imported    bool // no tool has made it
	moved       bool
	outside     func(s lifecycleSubject, name string)
	name, value string // as they are then declared
}

var lifecycleEvents = map[string]lifecycleEvent{
	"import":           {imported: true, name: "old", value: "# one"},
	"import_to_update": {imported: true, name: "old", value: "# two"},
	"import_to_rename": {imported: true, name: "new", value: "# two"},
	"move":             {moved: true, name: "old", value: "# one"},
	"move_to_update":   {moved: true, name: "old", value: "# two"},
	"move_to_rename":   {moved: true, name: "new", value: "# two"},
	"drift":            {outside: func(s lifecycleSubject, name string) { s.set(name, "# edited") }, name: "old", value: "# one"},
	"drift_to_rename":  {outside: func(s lifecycleSubject, name string) { s.set(name, "# edited") }, name: "new", value: "# one"},
	"gone":             {outside: func(s lifecycleSubject, name string) { s.remove(name) }, name: "new", value: "# two"},
	"rename":           {name: "new", value: "# two"},
}

// VALUE stands for the subject's value.
var lifecycleOptions = map[string]string{
	"ignore_value": `{"ignore_changes": ["VALUE"]}`,
	"ignore_name":  `{"ignore_changes": ["name"]}`,
	"create_first": `{"create_before_destroy": true}`,
	"protected":    `{"prevent_destroy": true}`,
}

// A lifecycleCase is one option crossed with one event, on one side.
type lifecycleCase struct {
	lifecycleSubject
	event            lifecycleEvent
	label, lifecycle string
	side, importID   string
}

func (c lifecycleCase) object(name string) string { return c.side + "_" + c.label + "_" + name }

func (c lifecycleCase) attributes(name, value string) map[string]any {
	return map[string]any{"name": c.object(name), c.value: value}
}

// lifecycleResult is what a side did about an event, and what the backend holds afterwards.
type lifecycleResult struct{ Calls, Old, New string }

func (c lifecycleCase) result(calls string) lifecycleResult {
	return lifecycleResult{calls, c.get(c.object("old")), c.get(c.object("new"))}
}

// TestLifeCycleOptionsAgreeWithTheCLI crosses each option with imports, moves, drift and replacements, on
// a provider built on the framework and on one built on SDKv2. Both sides must make the same calls in the
// same order, or both refuse, and leave the same objects.
func TestLifeCycleOptionsAgreeWithTheCLI(t *testing.T) {
	t.Parallel()
	b, vault := backend.New(t, backend.Options{}), testenv.Vault(t)
	providers := map[string]string{
		"test":  quote(map[string]any{"url": b.URL}),
		"vault": vaultProviderConfig(vault),
	}
	subjects := []lifecycleSubject{objectSubject(b), policySubject(t, vault)}
	// Without its profile, which knows that a policy is gone where the provider, and so the CLI, does not.
	g := servePlain(t, strings.Replace(differentialConfig(providers), `"vault": {`, `"vault": {profile: none, `, 1))
	want := lifecycleThroughCLI(newOracle(t, providers), lifecycleCases(subjects))

	seen := map[string]bool{}
	for _, c := range lifecycleCases(subjects) {
		theirs := want[c.label]
		seen[theirs.Calls] = true
		if c.event.imported && strings.Contains(theirs.Calls, "delete") {
			theirs = lifecycleResult{Calls: "refused", Old: "# one"} // the one difference that is meant
		}
		if diff := cmp.Diff(theirs, lifecycleThroughGateway(g.client, c)); diff != "" {
			t.Errorf("%s (-tofu +gateway):\n%s", c.label, diff)
		}
	}
	if got := slices.Sorted(maps.Keys(seen)); !slices.Equal(got, []string{"", "create", "create delete", "delete create", "refused", "update"}) {
		t.Errorf("the cases lead only to %q", got)
	}
}

func objectSubject(b *backend.Backend) lifecycleSubject {
	named := func(name string) (o backend.Object) {
		if i := slices.IndexFunc(b.Objects(), func(o backend.Object) bool { return o.Name == name }); i >= 0 {
			o = b.Objects()[i]
		}
		return o
	}
	return lifecycleSubject{
		typeName: "test_object", value: "value",
		set: func(name, value string) string {
			return b.Put(backend.Object{ID: named(name).ID, Name: name, Value: value}).ID
		},
		remove: func(name string) { b.Delete(named(name).ID) },
		get:    func(name string) string { return named(name).Value },
	}
}

func policySubject(t *testing.T, vault *testenv.VaultServer) lifecycleSubject {
	const policies = "sys/policies/acl/"
	return lifecycleSubject{
		typeName: "vault_policy", value: "policy",
		set: func(name, value string) string {
			vault.Write(t, policies+name, map[string]any{"policy": value})
			return name
		},
		remove: func(name string) { vault.Delete(t, policies+name) },
		get: func(name string) string {
			policy, _ := vault.Read(t, policies+name)["policy"].(string)
			return policy
		},
	}
}

// lifecycleCases gives a new side its cases, and makes the objects that they import.
func lifecycleCases(subjects []lifecycleSubject) (cases []lifecycleCase) {
	side := uniqueIdentifier()
	for _, subject := range subjects {
		for option, lifecycle := range lifecycleOptions {
			for name, event := range lifecycleEvents {
				c := lifecycleCase{
					lifecycleSubject: subject, event: event, side: side,
					label: subject.typeName + "_" + option + "_" + name, lifecycle: strings.ReplaceAll(lifecycle, "VALUE", subject.value),
				}
				if event.imported {
					c.importID = c.set(c.object("old"), "# one")
				}
				cases = append(cases, c)
			}
		}
	}
	return cases
}

func lifecycleThroughGateway(g *client, c lifecycleCase) lifecycleResult {
	g.t.Helper()
	apply := func(query, address string, member map[string]any) *reply {
		member["$type"], member["$lifecycle"] = c.typeName, json.RawMessage(c.lifecycle)
		return g.put("acme/stacks/"+c.label+query, quote(map[string]any{"resources": map[string]any{address: member}}))
	}
	address, member := "before", c.attributes(c.event.name, c.event.value)
	if c.event.imported {
		member["$import"] = c.importID
	} else {
		apply("", address, c.attributes("old", "# one")).is(201)
	}
	if c.event.outside != nil {
		c.event.outside(c.lifecycleSubject, c.object("old"))
	}
	if c.event.moved {
		address, member["$from"] = "after", address
	}
	applied := apply("?allow_destroy=true", address, member)
	if applied.status == 409 {
		return c.result("refused")
	}
	apply("?dry_run=true", address, member).is(200).plans()
	var calls []string
	if operation := g.get("acme/operations?limit=1"); operation.at("/items/0/id") != nil {
		if steps := g.get("acme/operations/" + operation.text("/items/0/id")).is(200); steps.at("/progress/steps") != nil {
			calls = steps.each("/progress/steps", "/action")
		}
	}
	return c.result(strings.Join(calls, " "))
}

// lifecycleThroughCLI has all the cases in one directory. A plan first finds those that the CLI refuses,
// which are then left as they were.
func lifecycleThroughCLI(o oracle, cases []lifecycleCase) map[string]lifecycleResult {
	o.t.Helper()
	configure := func(happened func(lifecycleCase) bool) {
		blocks := map[string][]any{}
		for _, c := range cases {
			name, body := c.label, c.attributes("old", "# one")
			switch address := c.typeName + "." + name; {
			case !happened(c) && c.event.imported:
				continue
			case !happened(c):
			case c.event.imported:
				blocks["import"] = append(blocks["import"], map[string]any{"to": address, "id": c.importID})
			case c.event.moved:
				name += "_moved"
				blocks["moved"] = append(blocks["moved"], map[string]any{"from": address, "to": address + "_moved"})
			}
			if happened(c) {
				body = c.attributes(c.event.name, c.event.value)
			}
			body["lifecycle"] = json.RawMessage(c.lifecycle)
			blocks["resource"] = append(blocks["resource"], map[string]any{c.typeName: map[string]any{name: body}})
		}
		o.write("main.tf.json", quote(blocks))
	}
	configure(func(lifecycleCase) bool { return false })
	o.mustRun("apply", "-auto-approve")
	for _, c := range cases {
		if c.event.outside != nil {
			c.event.outside(c.lifecycleSubject, c.object("old"))
		}
	}

	configure(func(lifecycleCase) bool { return true })
	plan, _ := o.run("plan")
	refused := func(c lifecycleCase) bool {
		return slices.ContainsFunc(plan, func(e oracleEvent) bool {
			return strings.Contains(e.Diagnostic.Detail, "prevent_destroy") &&
				strings.Contains(strings.ReplaceAll(e.Diagnostic.Detail, "_moved ", " "), "."+c.label+" ")
		})
	}
	results := map[string]lifecycleResult{}
	for _, c := range cases {
		results[c.label] = c.result("refused")
	}
	configure(func(c lifecycleCase) bool { return !refused(c) })
	calls := map[string][]string{}
	for _, e := range o.mustRun("apply", "-auto-approve") {
		if label := strings.TrimSuffix(e.Hook.Resource.Name, "_moved"); e.Type == "apply_complete" {
			calls[label] = append(calls[label], e.Hook.Action)
		}
	}
	for _, c := range cases {
		if !refused(c) {
			results[c.label] = c.result(strings.Join(calls[c.label], " "))
		}
	}
	return results
}

// The import loses `special`, whose default would then call for a replacement.
func TestAnImportIgnoresChanges(t *testing.T) {
	t.Parallel()
	providers := map[string]string{"random": "{}"}
	g, cli := servePlain(t, differentialConfig(providers)), newOracle(t, providers)
	cli.write("main.tf", `
import {
  to = random_string.s
  id = "abcdefgh"
}
resource "random_string" "s" {
  length  = 8
  special = false
  lifecycle { ignore_changes = [special] }
}`)
	requireNoCall(t, cli.mustRun("apply", "-auto-approve"))

	const member = "s: {$type: random_string, $import: abcdefgh, length: 8, special: false%s}"
	ignoring := stackOf(fmt.Sprintf(member, ", $lifecycle: {ignore_changes: [special]}"))
	g.put("acme/stacks/app?allow_destroy=true", stackOf(fmt.Sprintf(member, ""))).fails(409, "replace_required").
		has("/errors/0/pointer", "/resources/s/special").says("never replaces", "ignore_changes")
	g.put("acme/stacks/app?allow_destroy=true&replace=s", ignoring).fails(409, "replace_required").says("the next apply")
	g.put("acme/stacks/app", ignoring).is(201).has("/summary/import", 1).has("/summary/replace", 0)
	g.put("acme/stacks/app?dry_run=true", ignoring).plans()
	g.get("acme/stacks/app/resources/s").has("/state/result", "abcdefgh")

	// A value that only the apply gives may fit, or not.
	const late = "s: {$type: random_string, $import: %s, length: '${n.result}'}"
	const length = "n: {$type: random_integer, min: 8, max: 8}"
	g.put("acme/stacks/fits", stackOf(length, fmt.Sprintf(late, "ijklmnop"))).is(201).has("/summary/import", 1)
	g.get("acme/stacks/fits/resources/s").has("/state/result", "ijklmnop")
	g.put("acme/stacks/short?allow_destroy=true", stackOf(length, fmt.Sprintf(late, "qrs"))).fails(409, "replace_required")
	g.get("acme/stacks/short/resources/s").is(404)

	// What the object has is kept where the declaration says nothing, though the provider has a default.
	g.put("acme/stacks/own", stackOf("s: {$type: random_string, length: 8, special: false}")).is(201)
	g.put("acme/stacks/own?dry_run=true", stackOf("s: {$type: random_string, length: 8, $lifecycle: {ignore_changes: [special]}}")).plans()
}

func requireNoCall(t *testing.T, events []oracleEvent) {
	t.Helper()
	for _, e := range events {
		if e.Type == "apply_start" {
			t.Errorf("tofu did %+v", e.Hook)
		}
	}
}
