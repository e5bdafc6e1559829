package e2e

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

const checkingConfig = `
auth:
  tokens:
    - {subject: owner, sha256: "%x"}
    - {subject: reader, sha256: "%x"}
    - {subject: stranger, sha256: "%x"}
  grants:
    - {subjects: [owner], namespaces: ["*"], types: ["*"], allow: [write, import, reveal]}
    - {subjects: [reader], namespaces: [acme], types: [random_pet], allow: [read]}
  protect: [%s]
providers:
  random:
    source: hashicorp/random
    resources: {random_integer: {}, random_pet: {}, random_password: {}}
    ephemeral: {random_password: {}}
  tls:
    source: hashicorp/tls
    resources: {tls_private_key: {}}
    data: {tls_public_key: {}}
  test:
    path: ${env.TEST_PROVIDER}
    regions: [eu, us]
    config: {url: %q}
    resources:
      test_nested: {attributes: {key: {json: true}}}
      test_dynamic: {}
      test_write_only: {}
      test_versioned: {hidden: true}
      test_object:
        as: thing
        attributes:
          name: {as: title}
          value: {enum: [red, "1.10"], description: "Its colour.\r}\0\ufeff\u2028 \\(x)\nbroken: 1 & 2"}
          owner: {value: "${ns}"}
          confirm: {hidden: true}
          tags.team: {value: "${ns}"}
          tags.tier: {enum: [gold]}
`

// serveChecked starts a gateway whose types have every shape of field, and rules that change a shape.
func serveChecked(t *testing.T, protect string) *gateway {
	digest := func(token string) [32]byte { return sha256.Sum256([]byte(token)) }
	url := backend.New(t, backend.Options{}).URL
	return servePlain(t, fmt.Sprintf(checkingConfig, digest("owner"), digest("reader"), digest("stranger"), protect, url))
}

// oneMember is a document with a member, and with what the members of the tables below refer to.
func oneMember(member string) string {
	return `{"locals": {"n": 3, "yes": true, "text": "red", "texts": ["a"], "block": {"value": "v"}, "blocks": [{"value": "v"}],` +
		` "flags": {"a": true}, "map": {"a": {"value": "v"}}}, "resources": {"group": {"list": [` + member + `]}}}`
}

// soundMembers are taken by a plan, the JSON Schema and the CUE definitions alike.
var soundMembers = map[string]string{
	"options": `{"$type": "thing", "title": "a", "value": "red", "$region": "us", "$depends_on": [], "$for_each": ["a"],
		"$lifecycle": {"prevent_destroy": true, "ignore_changes": ["value"]}}`,
	"templates for scalars":   `{"$type": "random_password", "length": "${local.n}", "number": "%{if true}true%{endif}", "override_special": "${local.text}"}`,
	"a template for a choice": `{"$type": "thing", "title": "a", "value": "${local.text}"}`,
	"templates for wholes": `{"$type": "test_nested", "single": "${local.block}", "list": "${local.blocks}", "set": "${local.blocks}",
		"map": "${local.map}", "strings": "${local.texts}", "flags": "${local.flags}", "single_block": "${local.block}", "list_block": "${local.blocks}"}`,
	"templates for items": `{"$type": "test_nested", "list": ["${local.block}"], "map": {"a": "${local.block}"}, "numbers": [1, "${local.n}"],
		"flags": {"a": "${local.yes}"}, "list_block": [{"set_block": ["${local.block}", {"value": "${local.text}!"}]}]}`,
	"directives": `{"$type": "test_nested", "value": {"$json": {"a": "${local.n}"}}, "single": {"$literal": {"value": "${x}"}},
		"flags": {"$literal": {"a": true}}, "numbers": [{"$literal": 1}, {"$json": 2}], "strings": {"$literal": ["a"]},
		"list_block": [{"$literal": {}}], "set_block": {"$literal": [{}]}}`,
	"empty and null":        `{"$type": "test_nested", "value": null, "single": {}, "map": {}, "flags": {"a": null}, "list": [], "list_block": [{}], "set_block": null}`,
	"a block with no list":  `{"$type": "test_nested", "list_block": {"value": "v", "set_block": {}}}`,
	"keys with rules":       `{"$type": "thing", "title": "a", "tags": {"tier": "gold", "other": "b"}}`,
	"JSON":                  `{"$type": "test_nested", "key": {"a": [1, "${local.n}"]}}`,
	"a dynamic value":       `{"$type": "test_dynamic", "input": {"a": [1, "b"]}}`,
	"an ephemeral value":    `{"$ephemeral": "random_password", "length": 8}`,
	"absent and incomplete": `{"$type": "random_integer", "$state": "absent"}`,
}

// looseMembers are taken by a plan and so by the JSON Schema, though not by the CUE definitions.
var looseMembers = map[string]string{
	"scalars as text":  `{"$type": "random_password", "length": "8", "special": "false", "override_special": 5}`,
	"a bare choice":    `{"$type": "thing", "title": true, "value": 1.10}`,
	"a read-only null": `{"$type": "thing", "title": "a", "owner": null, "id": null}`,
	"null options":     `{"$type": "random_pet", "$from": null, "$state": null, "$lifecycle": null, "$depends_on": null}`,
}

// faultyMembers are refused by all three, each of which names the key.
var faultyMembers = map[string]struct{ member, key string }{
	"misspelt":           {`{"$type": "random_pet", "lengthy": 2}`, "lengthy"},
	"misspelt in a list": {`{"$type": "test_nested", "list_block": [{"set_block": [{"valeu": "v"}]}]}`, "valeu"},
	"text for a number":  {`{"$type": "random_pet", "length": "two"}`, "length"},
	"text for a block":   {`{"$type": "test_nested", "single_block": "v"}`, "single_block"},
	"a wrong item":       {`{"$type": "test_nested", "flags": {"a": "maybe"}}`, "flags"},
	"missing":            {`{"$type": "random_integer", "min": 1}`, "max"},
	"missing in data":    {`{"$ephemeral": "random_password"}`, "length"},
	"no such choice":     {`{"$type": "thing", "title": "a", "value": "blue"}`, "value"},
	"read-only":          {`{"$type": "random_integer", "min": 1, "max": 2, "result": 1}`, "result"},
	"pinned":             {`{"$type": "thing", "title": "a", "owner": "me"}`, "owner"},
	"a key's choice":     {`{"$type": "thing", "title": "a", "tags": {"tier": "tin"}}`, "tier"},
	"a pinned key":       {`{"$type": "thing", "title": "a", "tags": {"team": "web"}}`, "team"},
	"a list for JSON":    {`{"$type": "test_nested", "key": []}`, "key"},
	"hidden":             {`{"$type": "thing", "title": "a", "confirm": true}`, "confirm"},
	"a hidden type":      {`{"$type": "test_versioned"}`, "list"},
	"an option of $type": {`{"$data": "tls_public_key", "$import": "a"}`, "$import"},
}

func TestChecking(t *testing.T) {
	t.Parallel()
	g := serveChecked(t, "")
	for name, test := range map[string]func(*testing.T, *gateway){
		"validate agrees with a plan":     validateAgreesWithAPlan,
		"grants":                          checksFollowGrants,
		"a config stands for its gateway": configStandsForGateway,
		"the schema agrees with a plan":   schemaAgreesWithAPlan,
		"the schema narrows":              schemaNarrows,
		"cue vets":                        cueVets,
		"cue applies":                     cueApplies,
	} {
		t.Run(name, func(t *testing.T) { t.Parallel(); test(t, g) })
	}
}

func validateAgreesWithAPlan(t *testing.T, g *gateway) {
	owner := g.as("owner").in(t)
	for _, table := range []map[string]string{soundMembers, looseMembers} {
		for _, member := range table {
			owner.put("acme/stacks/s?dry_run=true", oneMember(member)).is(200)
			owner.post("/v1/validate", oneMember(member)).is(200)
		}
	}
	for _, faulty := range faultyMembers {
		planned := owner.put("acme/stacks/s?dry_run=true", oneMember(faulty.member)).fails(422, "invalid").says(faulty.key)
		checked := owner.post("/v1/validate", oneMember(faulty.member)).fails(422, "invalid")
		if !doc.Equal(planned.at("/errors"), checked.at("/errors")) {
			t.Errorf("a plan says %s\nand validate says %s", planned, checked)
		}
	}

	const regional = `{inputs: {r: {type: string}}, resources: {a: {$type: thing, title: a, $region: "${input.r}"}}}`
	owner.post("/v1/validate", regional).is(200).has("/unset_inputs/0", "r")
	owner.post("/v1/validate?input=r=mars", regional).fails(422, "invalid").says("must be one of eu, us")
	owner.post("/v1/validate", `resources: {a: {$for_each: "${range(200)}", b: {$for_each: "${range(200)}", $type: random_pet}}}`).fails(413, "too_large")
}

func checksFollowGrants(t *testing.T, g *gateway) {
	reader := g.as("reader").in(t)
	reader.post("/v1/validate", "resources: {a: {$type: random_pet}}").is(200)
	served := reader.post("/v1/validate", "resources: {a: {$type: random_integer}}").fails(403, "forbidden").has("/errors/0/line", 1)
	unserved := reader.post("/v1/validate", "resources: {a: {$type: random_integar}}").fails(403, "forbidden")
	if got := strings.ReplaceAll(unserved.text("/detail"), "integar", "integer"); got != served.text("/detail") {
		t.Errorf("the refusals tell which type is served:\n%s\n%s", served, unserved)
	}
	reader.get("/v1/cue").is(200).says("random_pet").hides("random_integer", "thing", "tls_")
	reader.get("/v1/cue?types=random_integar").fails(404, "not_found").hides("random_integer")
	reader.get("/v1/cue?types=tls_*").fails(404, "not_found")
	g.as("stranger").in(t).post("/v1/validate", "resources: {}").fails(403, "forbidden")
	g.in(t).post("/v1/validate", "resources: {}").fails(401, "unauthenticated")
	g.in(t).get("/v1/cue").fails(401, "unauthenticated")
}

func configStandsForGateway(t *testing.T, g *gateway) {
	files := []string{
		g.site.write("sound.json", oneMember(soundMembers["options"])),
		g.site.write("faulty.json", oneMember(faultyMembers["pinned"].member)),
		g.site.write("broken.yaml", "resources: {a: [\n"),
	}
	for want, args := range [][]string{{"cue", "--types", "thing,tls_*"}, append([]string{"validate"}, files...)} {
		remote, remoteCode := g.site.run(append(args, "--url", g.url, "--token", "owner")...)
		local, localCode := g.site.run(append(args, "--config", g.site.config)...)
		if local != remote || localCode != want || remoteCode != want {
			t.Errorf("%s exits with %d from a gateway:\n%s\nand with %d from its config:\n%s", args[0], remoteCode, remote, localCode, local)
		}
	}
}

// fetchStackSchema returns a function that holds a document in JSON to the schema.
func fetchStackSchema(t *testing.T, c *client, query string) func(document string) error {
	t.Helper()
	decode := func(text string) any {
		v, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
		must(t, err)
		return v
	}
	text := c.get("/schemas/stack.json" + query).is(200).body
	_, err := doc.Parse([]byte(text), doc.JSON) // which refuses a key that is there twice
	must(t, err)
	compiler := jsonschema.NewCompiler()
	must(t, compiler.AddResource("stack.json", decode(text)))
	schema, err := compiler.Compile("stack.json")
	must(t, err)
	return func(document string) error { return schema.Validate(decode(document)) }
}

func schemaAgreesWithAPlan(t *testing.T, g *gateway) {
	check := fetchStackSchema(t, g.in(t), "")
	for _, table := range []map[string]string{soundMembers, looseMembers} {
		for name, member := range table {
			if err := check(oneMember(member)); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
	for name, faulty := range faultyMembers {
		if err := check(oneMember(faulty.member)); err == nil || !strings.Contains(err.Error(), faulty.key) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	const loose = `{"version": "1", "description": null, "refresh": 0, "on_undeclared": null,
		"inputs": {"a": {"type": "number", "default": 2, "minimum": "1", "sensitive": "false", "description": 5}}}`
	g.as("owner").in(t).put("acme/stacks/s?dry_run=true", loose).is(200)
	must(t, check(loose))
}

func schemaNarrows(t *testing.T, g *gateway) {
	anyone := g.in(t)
	check := fetchStackSchema(t, anyone, "?types=random_p*,thing")
	for name, refused := range map[string]bool{"misspelt": true, "pinned": true, "a hidden type": true, "missing": false} {
		if err := check(oneMember(faultyMembers[name].member)); (err != nil) != refused {
			t.Errorf("%s: got %v", name, err)
		}
	}
	must(t, fetchStackSchema(t, anyone, "?types=")(oneMember(faultyMembers["misspelt"].member)))
	anyone.get("/schemas/stack.json").hides("test_versioned", `"confirm"`)
	anyone.get("/schemas/stack.json?types=think").fails(404, "not_found").says("thing")
	anyone.get("/schemas/stack.json?types="+strings.Repeat("t*,", 65)).fails(400, "malformed")
}

func TestAProtectedStackSchemaNamesNoTypeWithoutAToken(t *testing.T) {
	t.Parallel()
	g := serveChecked(t, "openapi")
	for _, c := range []*client{g.in(t), g.as("wrong").in(t)} {
		for _, query := range []string{"", "?types=random_pet", "?types=random_pat"} {
			c.get("/schemas/stack.json"+query).is(200).says("on_undeclared").hides("random_", "tls_")
		}
	}
	g.as("reader").in(t).get("/schemas/stack.json").is(200).says("random_pet")
}

func TestCheckingPage(t *testing.T) {
	t.Parallel()
	followPage(t, readCheckout(t, "docs/checking.md"), []string{"sh", "console"}, "cue")
}
