package config

import (
	"errors"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/expr"
	"github.com/tofugate/tofugate/internal/testenv"
	"github.com/tofugate/tofugate/rules"
	"github.com/tofugate/tofugate/tofu"
)

func TestProfilesHoldTheirExamples(t *testing.T) {
	t.Parallel()
	if got := strings.Join(rules.Profiles(), " "); got != "aws grafana local null postgresql random restapi time tls vault" {
		t.Errorf("the profiles are %s", got)
	}
	for _, name := range rules.Profiles() {
		p, err := readProfile(name)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if faults := p.CheckExamples(); len(faults) > 0 {
			t.Errorf("%s: %v", name, faults)
		}
		for _, r := range p.Errors {
			if len(r.Examples) == 0 {
				t.Errorf("%s: %s has no example", name, r.Match)
			}
		}
	}
}

// A profile's rule that does not fit the schema is dropped without a word, so only this test would
// notice a misspelling.
func TestProfilesFitTheRealProviders(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"aws", "grafana", "postgresql", "random", "tls", "vault"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			process, err := tofu.Start(t.Context(), testenv.Provider(t, name), tofu.Options{})
			if err != nil {
				t.Fatal(err)
			}
			defer process.Close()
			schema, profile := process.Schema(), profiles[name]()
			for _, f := range profile.Config.Fields {
				if schema.Provider.Attributes[f.Key] == nil {
					t.Errorf("the provider has no setting %s", f.Key)
				}
			}
			for _, entry := range profile.Resources {
				if isGlob(entry.Name) {
					continue
				}
				if schema.Resources[entry.Name] == nil {
					t.Fatalf("there is no type %s", entry.Name)
				}
				for _, attribute := range attributesRead(entry) {
					if schema.Resources[entry.Name].Block().Attributes[attribute] == nil {
						t.Errorf("%s has no attribute %s", entry.Name, attribute)
					}
				}
			}
		})
	}
}

func attributesRead(t *Type) (names []string) {
	for _, rule := range []*Template{t.ImportID, t.GoneWhen, t.SerializeBy} {
		if rule == nil {
			continue
		}
		for _, reference := range rule.References() {
			if reference[0] == "spec" || reference[0] == "state" {
				names = append(names, reference[1])
			}
		}
	}
	for _, a := range t.Attributes {
		names = append(names, a.Path[0].Name)
	}
	for _, u := range t.Unique {
		for _, path := range append([]rules.Path{u.Attribute}, u.Within...) {
			names = append(names, path[0].Name)
		}
	}
	return names
}

// evaluate gives "" for a rule that does not apply. Attributes that the object lacks are null.
func evaluate(t *testing.T, rules *Type, rule *Template, object, provider string) string {
	t.Helper()
	decode := func(text string) cty.Value {
		var v ctyjson.SimpleJSONValue
		if err := v.UnmarshalJSON([]byte("{" + text + "}")); err != nil {
			t.Fatal(err)
		}
		return v.Value
	}
	attributes := decode(object).AsValueMap()
	for _, name := range attributesRead(rules) {
		if _, set := attributes[name]; !set {
			attributes[name] = cty.NullVal(cty.String)
		}
	}
	text, _, err := rule.EvalString(expr.Scope{
		"ns": cty.StringVal("acme"), "provider": decode(provider).Mark(expr.Sensitive),
		"spec": cty.ObjectVal(attributes), "state": cty.ObjectVal(attributes),
	}, nil)
	if err != nil && !errors.Is(err, expr.ErrUnset) {
		t.Errorf("%s with %s: %v", rules.Name, object, err)
	}
	return text
}

func profileRules(t *testing.T, typeName string) *Type {
	t.Helper()
	prefix, _, _ := strings.Cut(typeName, "_")
	merged, _ := provider(t, `resources: {"*": {}}`, nil).WithProfile(prefix).Resource(typeName)
	return merged
}

func TestProfileImportIDs(t *testing.T) {
	t.Parallel()
	const unset = `"config":{"database":null,"region":null},"env":{}`
	for _, c := range []struct{ typeName, spec, provider, want string }{
		{"grafana_folder", `"uid":"a","org_id":"2"`, "", "2:a"},
		{"grafana_folder", `"uid":"a","org_id":""`, "", "a"},
		{"grafana_folder", `"uid":"a"`, "", "a"},
		{"grafana_folder", `"uid":"12"`, "", ""},
		{"grafana_folder", `"org_id":"2"`, "", ""},
		{"grafana_dashboard", `"config_json":"{\"uid\":\"a\"}"`, "", "a"},
		{"grafana_dashboard", `"config_json":"{}","org_id":"2"`, "", ""},
		{"grafana_data_source", `"uid":""`, "", ""},
		{"postgresql_role", `"name":"r"`, "", "r"},
		{"postgresql_schema", `"name":"s","database":"d"`, `"config":{"database":"e"},"env":{}`, "d.s"},
		{"postgresql_schema", `"name":"s"`, `"config":{"database":"e"},"env":{"PGDATABASE":"f"}`, "e.s"},
		{"postgresql_schema", `"name":"s"`, `"config":{"database":null},"env":{"PGDATABASE":"f"}`, "f.s"},
		{"postgresql_schema", `"name":"s"`, unset, "postgres.s"},
		{"postgresql_schema", `"name":"a.b","database":"d"`, unset, `["d","a.b"]`},
		{"postgresql_extension", `"name":"e"`, `"config":{"database":"a.b"},"env":{}`, `["a.b","e"]`},
		{"postgresql_schema", `"name":"b\"]","database":"[\"a"`, unset, `["[\"a","b\"]"]`},
		{"vault_policy", `"name":"p"`, "", "p"},
		{"vault_policy", `"name":"p","namespace":"n"`, "", ""},
		{"vault_auth_backend", `"type":"approle"`, "", "approle"},
		{"vault_kv_secret_v2", `"mount":"secret","name":"a/b"`, "", "secret/data/a/b"},
		{"vault_kv_secret_v2", `"mount":"secret","name":"a","namespace":"n"`, "", ""},
		{"vault_approle_auth_backend_role", `"role_name":"r"`, "", "auth/approle/role/r"},
		{"aws_ssm_parameter", `"name":"/p"`, "", "/p"},
		{"aws_ssm_parameter", `"name":"/p","region":"eu-west-1"`, "", "/p@eu-west-1"},
		{"aws_s3_bucket", `"bucket_prefix":"b"`, "", ""},
		{"aws_s3_object", `"bucket":"b","key":"a@b.c"`, unset, "b/a@b.c"},
		{"aws_s3_object", `"bucket":"b","key":"k","region":"eu-west-1"`, unset, "b/k@eu-west-1"},
		{"aws_s3_object", `"bucket":"b","key":"k@us-east-1"`, `"config":{"region":"eu-west-1"}`, "b/k@us-east-1@eu-west-1"},
		{"aws_s3_object", `"bucket":"b","key":"k@us-east-1"`, unset, ""},
		{"aws_sqs_queue", `"name":"q"`, unset, "q"},
		{"aws_sqs_queue", `"name":"q"`, `"config":{"region":"eu-west-1"}`, "q@eu-west-1"},
		{"aws_sqs_queue", `"name":"q","region":"us-east-1"`, `"config":{"region":"eu-west-1"}`, "q@us-east-1"},
		{"aws_sqs_queue", `"name_prefix":"q"`, unset, ""},
	} {
		r := profileRules(t, c.typeName)
		if got := evaluate(t, r, r.ImportID, c.spec, c.provider); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestProfileGoneWhen(t *testing.T) {
	t.Parallel()
	version := func(destroyed, deleted string) string {
		return `"metadata":{"created_time":"2030-01-01T09:00:00.474724901Z","destroyed":"` + destroyed + `","deletion_time":"` + deleted + `"}`
	}
	for _, c := range []struct {
		typeName, state string
		gone            bool
	}{
		{"vault_policy", `"policy":""`, true},
		{"vault_policy", `"policy":"#"`, false},
		{"vault_kv_secret_v2", version("false", ""), false},
		{"vault_kv_secret_v2", version("true", ""), true},
		{"vault_kv_secret_v2", version("false", "2030-01-01T09:00:30.676690864Z"), true},
		{"vault_kv_secret_v2", version("false", "2030-01-01T10:00:00.474724901Z"), false}, // delete_version_after
		{"vault_kv_secret_v2", `"metadata":null`, false},                                  // disable_read
		{"vault_generic_secret", `"data_json":"{\"data\":null,\"metadata\":{\"created_time\":\"x\"}}"`, true},
		{"vault_generic_secret", `"data_json":"{\"data\":null}"`, false},
	} {
		r := profileRules(t, c.typeName)
		if got := evaluate(t, r, r.GoneWhen, c.state, ""); (got == "true") != c.gone {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestProfileLiesUnderTheEntry(t *testing.T) {
	t.Parallel()
	entry := provider(t, `
config: {address: here}
env: {OWN: a}
errors: [{match: own, code: invalid}]
resources: {vault_policy: {as: policy}}`, nil)
	p := entry.WithProfile("vault")
	if n := p.Config.Get("skip_child_token"); n == nil || n.Pos != (doc.Pos{}) || p.Config.Get("address").Pos.Line != 5 {
		t.Errorf("config: %+v", p.Config.Fields)
	}
	if len(p.Env) != 2 || len(p.Errors) < 2 || p.Errors[0].Line != 7 || p.Errors[1].Line != 0 {
		t.Errorf("env %v, errors %v", p.Env, p.Errors)
	}
	if policy, _ := p.Resource("vault_policy"); policy.As != "policy" || policy.Pos.Line != 8 || policy.GoneWhen.Pos != (doc.Pos{}) {
		t.Errorf("%+v", policy)
	}
	if _, served := p.Resource("vault_mount"); served {
		t.Error("the profile serves a type")
	}
	if len(entry.Config.Fields) != 1 || len(entry.Env) != 1 || len(entry.Errors) != 1 {
		t.Errorf("the entry itself changed: %+v", entry)
	}
}

func TestProfileCanBeSwitchedOff(t *testing.T) {
	t.Parallel()
	p := provider(t, `
config: {skip_child_token: false}
env: {VAULT_MAX_RETRIES: null}
resources: {"*": {destroy_loses_data: false}, vault_mount: {import_id: null}}`, nil).WithProfile("vault")
	mount, _ := p.Resource("vault_mount")
	if len(p.Config.Fields) != 1 || p.Config.Fields[0].Value.Text != "false" || len(p.Env) > 0 || mount.ImportID != nil || mount.DestroyLosesData {
		t.Errorf("%+v\n%+v", p, mount)
	}
	for _, c := range []struct {
		entry, prefix string
		shared        bool
	}{
		{"resources: {a: {}}", "random", true},
		{"resources: {a: {unique_ids: true}}", "random", false},
		{"resources: {a: {}}\nprofile: none", "random", false},
		{"resources: {a: {}}\nprofile: tls", "other", true},
		{"resources: {a: {}}", "other", false},
	} {
		if got, _ := provider(t, c.entry, nil).WithProfile(c.prefix).Resource("a"); got.SharedIDs != c.shared {
			t.Errorf("%+v: got %v", c, got.SharedIDs)
		}
	}
}
