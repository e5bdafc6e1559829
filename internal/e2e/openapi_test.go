package e2e

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/google/go-cmp/cmp"

	"github.com/tofugate/tofugate/internal/doc"
)

// describedConfig has every rule that the document shows.
const describedConfig = `
auth:
  tokens:
    - {subject: owner, sha256: OWNER}
    - {subject: reader, sha256: READER}
  grants:
    - {subjects: [owner], namespaces: ["*"], types: ["*"], allow: [write, reveal, import]}
    - {subjects: [reader], namespaces: [hush-tenant], types: [thing], allow: [read]}
providers:
  random:
    source: hashicorp/random
    resources: {random_string: {}, random_password: {}}
  test:
    path: ${env.TEST_PROVIDER}
    regions: [eu, us]
    resources:
      test_nested: {}
      test_dynamic: {}
      test_write_only: {}
      test_versioned: {hidden: true}
      test_object:
        as: thing
        destroy_loses_data: true
        attributes:
          name: {as: title, default: "${name}", immutable: links hold it, pattern: "^[a-z]+$", max_length: 20}
          value: {enum: [red, green], description: Its colour.}
          owner: {value: "${ns}"}
          confirm: {hidden: true}
          tags: {max_length: 3, pattern: "(?i)^x"}
          rule[].port: {minimum: 1, maximum: 9007199254740993}
    data: {test_object: {as: thing}, test_process: {}}
`

func serveDescribed(t *testing.T) *gateway {
	digest := func(token string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(token))) }
	return servePlain(t, strings.NewReplacer("OWNER", digest("owner-token"), "READER", digest("reader-token")).Replace(describedConfig))
}

func TestOpenAPI(t *testing.T) {
	t.Parallel()
	g := serveDescribed(t)
	for name, test := range map[string]func(*testing.T, *client){
		"is valid":                    documentIsValid,
		"shows the rules":             documentShowsRules,
		"suits generators":            documentSuitsGenerators,
		"narrows":                     documentNarrows,
		"holds for awkward states":    documentHoldsForAwkwardStates,
		"types follow grants":         typesFollowGrants,
		"a false answer fails a test": falseAnswersFail,
	} {
		t.Run(name, func(t *testing.T) { t.Parallel(); test(t, g.in(t)) })
	}
	t.Run("the command prints the same", func(t *testing.T) {
		t.Parallel()
		for query, flags := range map[string][]string{"json": nil, "yaml?types=thing": {"--format=yaml", "--types=thing"}} {
			printed, code := g.site.run(append([]string{"openapi", "--config", g.site.config}, flags...)...)
			if code != 0 || printed != g.in(t).get("/openapi."+query).is(200).body {
				t.Errorf("openapi %v exits with %d, and prints %.300s", flags, code, printed)
			}
		}
	})
}

func TestOpenAPICommandNeedsNoCredentialsAndNoStore(t *testing.T) {
	t.Parallel()
	s := newSite(t, `
store: {url: "${env.DATABASE_URL}", key_file: absent.key}
vault: {address: "${env.VAULT_ADDR}", auth: {token_file: absent.token}}
providers:
  test:
    path: ${env.TEST_PROVIDER}
    credentials: {vault: {path: "secret/${ns}"}}
    config: {token: "${secret.token}"}
    resources: {test_object: {}}
`)
	if out, code := s.run("openapi", "-c", s.config); code != 0 || !json.Valid([]byte(out)) || !strings.Contains(out, "createTestObject") {
		t.Errorf("it exits with %d, and prints %.300s", code, out)
	}
	if out, code := s.run("openapi", "-c", s.config, "--types", "test_objet"); code != 1 || !strings.Contains(out, `did you mean "test_object"`) {
		t.Errorf("with a misspelt type it exits with %d, and prints %.300s", code, out)
	}
}

func documentIsValid(t *testing.T, c *client) {
	asJSON, asYAML := c.get("/openapi.json").is(200).hides("hush-tenant", "test_versioned"), c.get("/openapi.yaml").is(200)
	document, err := openapi3.NewLoader().LoadFromData([]byte(asJSON.body))
	must(t, err)
	must(t, document.Validate(t.Context()))
	tree, err := doc.Parse([]byte(asYAML.body), doc.YAML)
	must(t, err)
	if !doc.Equal(tree, asJSON.at("")) {
		t.Error("the YAML and the JSON differ")
	}
}

func documentShowsRules(t *testing.T, c *client) {
	r := c.get("/openapi.json?types=thing,test_write_only,random_string,random_password").is(200)
	schemas := r.at("/components/schemas")
	for pointer, want := range map[string]string{
		"/ThingSpec/properties/title": `{"type": "string", "description": "Left out, it gets a default. Immutable: links hold it.",
			"pattern": "^[a-z]+$", "maxLength": 20, "x-immutable": true}`,
		"/ThingSpec/properties/value": `{"$ref": "#/components/schemas/ThingSpecValue"}`,
		"/ThingSpecValue":             `{"type": "string", "description": "Its colour.", "enum": ["red", "green"]}`,
		"/ThingSpec/properties/tags": `{"type": "object", "maxProperties": 3, "additionalProperties":
			{"type": "string", "description": "It must match the RE2 pattern ` + "`(?i)^x`" + `."}}`,
		"/ThingSpecRule/properties/port":                     `{"type": "number", "minimum": 1, "maximum": 9007199254740993, "format": "double"}`,
		"/ThingSpec/properties/secret/x-sensitive":           `true`,
		"/ThingSpec/properties/secret_wo/writeOnly":          `true`,
		"/ThingState/properties/owner/description":           `"Set by the gateway."`,
		"/ThingWrite/properties/region/enum":                 `["eu", "us"]`,
		"/ThingDataSpec/required":                            `["name"]`,
		"/RandomStringSpec/required":                         `["length"]`,
		"/RandomStringSpec/properties/number/deprecated":     `true`,
		"/RandomStringPatchSpec/properties/length/nullable":  `true`,
		"/RandomPasswordState/properties/result/x-sensitive": `true`,
		"/TestWriteOnlySpecLogin/properties/token_wo/format": `"password"`,
		"/ThingSpec/required":                                ``,
		"/ThingSpec/properties/name":                         ``,
		"/ThingSpec/properties/owner":                        ``,
		"/ThingSpec/properties/id":                           ``,
		"/ThingSpec/properties/confirm":                      ``,
		"/ThingState/properties/confirm":                     ``,
		"/ThingState/properties/secret_wo":                   ``,
		"/ThingSavedSpec/properties/secret_wo":               ``,
		"/RandomStringWrite/properties/region":               ``,
		"/RandomStringPatchSpec/required":                    ``,
		"/RandomStringSavedSpec/required":                    ``,
	} {
		wanted, _ := doc.ParseStored([]byte(want)) // nil for what must be absent
		if got := schemas.At(pointer); !doc.Equal(got, wanted) {
			t.Errorf("%s is %s, want %s", pointer, got.AppendJSON(nil), want)
		}
	}
	r.says("The length of the string desired", "Destroying one loses its data").
		has(doc.Child("/paths", "/v1/namespaces/{namespace}/resources/random_string")+"/post/requestBody/content/application~1json/example",
			json.RawMessage(`{"spec": {"length": 1}}`))
}

func documentSuitsGenerators(t *testing.T, c *client) {
	root := c.get("/openapi.json").is(200).at("")
	var visit func(n *doc.Node, see func(*doc.Node))
	visit = func(n *doc.Node, see func(*doc.Node)) {
		if ref := n.Get("$ref"); ref != nil {
			n = root.At(ref.Text[1:])
		}
		see(n)
		for _, entry := range n.Fields {
			visit(entry.Value, see)
		}
	}
	for _, path := range root.Get("paths").Fields {
		for _, op := range path.Value.Without("parameters").Fields {
			results := map[string]bool{}
			for _, response := range op.Value.Get("responses").Fields {
				if schema := response.Value.At("/content/application~1json/schema"); schema != nil && response.Key[0] == '2' {
					results[string(schema.AppendJSON(nil))] = true
				}
			}
			if len(results) > 1 {
				t.Errorf("%s %s has several success types: %v", op.Key, path.Key, results)
			}
			if body := op.Value.Get("requestBody"); body != nil && op.Key != "patch" {
				visit(body, func(n *doc.Node) {
					if n.Get("nullable") != nil && n.Get("x-omitempty") == nil {
						t.Errorf("%s %s would be sent a null for what is not set: %.200s", op.Key, path.Key, n.AppendJSON(nil))
					}
				})
			}
		}
	}
	for _, schema := range root.At("/components/schemas").Fields {
		if strings.HasPrefix(schema.Key, "Test") || strings.HasPrefix(schema.Key, "Random") {
			visit(schema.Value, func(n *doc.Node) {
				if kind := n.Get("type"); kind != nil && kind.Text == "number" && !doc.Equal(n.Get("format"), doc.Text("double")) {
					t.Errorf("%s has a number that would be a float32", schema.Key)
				}
			})
		}
	}
}

func documentNarrows(t *testing.T, c *client) {
	whole, narrow := c.get("/openapi.json").is(200), c.get("/openapi.json?types=thing,test_nested").is(200)
	narrow.says(`"createThing"`, `"readThing"`, `"createTestNested"`, `"createResource"`).hides("RandomString")
	all := whole.at("/components/schemas")
	for _, schema := range narrow.at("/components/schemas").Fields {
		if !doc.Equal(schema.Value, all.Get(schema.Key)) {
			t.Errorf("%s is not what it is in the whole document", schema.Key)
		}
	}
	c.get("/openapi.json?types=").is(200).says(`"createResource"`).hides("Thing")
	c.get("/openapi.json?types=thing,tihng").fails(404, "not_found").says(`did you mean "thing"`)
	c.get("/openapi.json?types=test_versioned").fails(404, "not_found")
	c.get("/openapi.yaml?type=thing").fails(400, "malformed").says(`did you mean "types"`)
}

// The client checks each of these answers against its typed schema.
func documentHoldsForAwkwardStates(_ *testing.T, c *client) {
	c = c.as("owner-token")
	const nested = `{"spec": {"secret": "s", "list": [{"value": "a", "set": [{"secret": "s"}]}], "map": {"k": {"single": {}}},
		"set_block": [{"single_block": {"key": "k"}}], "numbers": [1e300, 1e399], "flags": {"on": true}, "object": {"name": "n"}}}`
	c.put("awkward/resources/test_nested/a?dry_run", nested).is(200).lacks("/state/id")
	c.put("awkward/resources/test_nested/a", nested).is(201).has("/state/single", nil).lacks("/spec/secret")
	c.get("awkward/resources/test_nested/a?reveal&refresh").is(200).has("/state/secret", "s")
	c.get("awkward/resources/test_nested").is(200)
	c.delete("awkward/resources/test_nested/a?dry_run").is(200)
	c.put("awkward/resources/test_dynamic/a", `{"spec": {"input": [null, {"a": 1}]}}`).is(201)
	c.put("awkward/resources/test_dynamic/b", `{"spec": {}}`).is(201).has("/state/output", nil)
	c.put("awkward/resources/test_write_only/a", `{"spec": {"login": {"token_wo": "t"}}}`).is(201)
	c.post("awkward/data/test_process", `{}`).is(200)
}

func typesFollowGrants(t *testing.T, c *client) {
	owner, reader := c.as("owner-token"), c.as("reader-token")
	c.get("/v1/types").fails(401, "unauthenticated")
	want := []string{"random_password", "random_string", "test_dynamic", "test_nested", "test_write_only", "thing", "test_process", "thing"}
	if diff := cmp.Diff(want, owner.get("/v1/types").is(200).has("/next", nil).each("/items", "/name")); diff != "" {
		t.Errorf("the types:\n%s", diff)
	}
	var paged []string
	for cursor := ""; ; {
		r := owner.get("/v1/types?limit=1&cursor=" + cursor).is(200)
		if paged = append(paged, r.each("/items", "/name")...); r.at("/next").IsNull() {
			break
		}
		cursor = r.text("/next")
	}
	if diff := cmp.Diff(want, paged); diff != "" {
		t.Errorf("the types, page by page:\n%s", diff)
	}
	reader.get("/v1/types").is(200).has("/items", json.RawMessage(`[
		{"name": "thing", "kind": "resource", "provider": "test", "description": "", "regions": ["eu", "us"], "deprecated": false, "destroy_loses_data": true},
		{"name": "thing", "kind": "data", "provider": "test", "description": "", "regions": ["eu", "us"], "deprecated": false, "destroy_loses_data": false}]`))

	thing := reader.get("/v1/types/thing").is(200).has("/kind", "resource").lacks("/spec/properties/owner").has("/state/properties/owner/type", "string")
	thing.has(thing.text("/spec/properties/rule/items/$ref")[1:]+"/properties/port/minimum", 1)
	reader.get("/v1/types/thing?kind=data").is(200).has("/spec/required", []string{"name"})
	owner.get("/v1/types/test_process").is(200).has("/kind", "data")
	owner.get("/v1/types/test_process?kind=resource").fails(404, "not_found")
	owner.get("/v1/types/thing?kind=other").fails(400, "malformed")
	owner.get("/v1/types/test_object").fails(404, "not_found").says(`did you mean "thing"`)
	owner.get("/v1/types/test_versioned").fails(404, "not_found")
	reader.get("/v1/types/random_string").fails(403, "forbidden")
	reader.get("/v1/types/random_strong").fails(403, "forbidden").hides("random_string")
}

// complaints keeps what would fail a test.
type complaints struct {
	testing.TB
	said []string
}

func (c *complaints) Errorf(format string, args ...any) {
	c.said = append(c.said, fmt.Sprintf(format, args...))
}

// falseAnswersFail spoils true answers on their way to a client.
func falseAnswersFail(t *testing.T, c *client) {
	const path = "/v1/namespaces/spoilt/resources/random_string/a"
	c = c.as("owner-token")
	c.put(path, `{"spec": {"length": 8}}`).is(201)
	truth := c.get(path).is(200)
	replace := func(old, with string) func(*reply) {
		return func(r *reply) { r.body = strings.Replace(r.body, old, with, 1) }
	}
	target, err := url.Parse(c.url)
	must(t, err)
	for complaint, spoil := range map[string]func(*reply){
		"":                              func(*reply) {},
		"the status is not declared":    func(r *reply) { r.status = http.StatusCreated },
		"ETag: it is missing":           func(r *reply) { r.header.Del("ETag") },
		"X-Extra is not declared":       func(r *reply) { r.header.Set("X-Extra", "1") },
		`"text/html" is not declared`:   func(r *reply) { r.header.Set("Content-Type", "text/html") },
		`"extra" is unsupported`:        replace(`{`, `{"extra":1,`),
		`"surplus" is unsupported`:      replace(`"state":{`, `"state":{"surplus":1,`),
		`"warnings" is missing`:         replace(`"warnings":[],`, ``),
		"at /spec/length: value must":   replace(`"length":8`, `"length":"8"`),
		"at /status: value is not one ": replace(`"ready"`, `"fine"`),
	} {
		spoilt := *truth
		spoilt.header = truth.header.Clone()
		spoilt.header.Del("Content-Length")
		spoil(&spoilt)
		routes := http.NewServeMux()
		routes.Handle("/openapi.json", httputil.NewSingleHostReverseProxy(target))
		routes.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
			maps.Copy(w.Header(), spoilt.header)
			w.WriteHeader(spoilt.status)
			fmt.Fprint(w, spoilt.body)
		})
		proxy, heard := httptest.NewServer(routes), &complaints{TB: t}
		newClient(heard, proxy.URL).get(path)
		proxy.Close()
		if said := strings.Join(heard.said, "\n"); !strings.Contains(said, complaint) || complaint == "" && said != "" {
			t.Errorf("want the complaint %q, got %q", complaint, said)
		}
	}
}
