package tofu_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/testenv"
	"github.com/tofugate/tofugate/tofu"
)

func TestRandomProvider(t *testing.T) {
	t.Parallel()
	p := configuredProvider(t, testenv.Provider(t, "random"), `{}`)

	t.Run("replace", func(t *testing.T) {
		s := newSubject(t, p, "random_string")
		s.change(`{"length": 8}`, tofu.Create)
		plan := s.change(`{"length": 12}`, tofu.Replace)
		wantPaths(t, plan.ReplacePaths, "length")
		if len(s.text("result")) != 12 || plan.After.GetAttr("result").IsKnown() || plan.Before.IsNull() || plan.Legacy {
			t.Errorf("got %q from %#v", s.text("result"), plan)
		}

		old := s.text("result")
		plan, _, err := p.Plan(t.Context(), tofu.PlanRequest{Type: s.typeName, Prior: s.object, Config: s.config(`{"length": 12}`), Replace: true})
		if err != nil || plan.Action != tofu.Replace || s.apply(plan) != nil || s.text("result") == old {
			t.Errorf("a forced replacement: %#v, %v", plan, err)
		}
	})

	t.Run("import", func(t *testing.T) {
		s := newSubject(t, p, "random_integer")
		s.adopt("5,1,10")
		s.holds(`{"result": 5, "min": 1, "max": 10}`)
		s.plan(`{"min": 1, "max": 10}`, tofu.None)
		_, _, err := p.Import(t.Context(), s.typeName, "zzz")
		if _, ok := errors.AsType[tofu.Diagnostics](err); !ok || errors.Is(err, tofu.ErrImportNotSupported) {
			t.Errorf("got %v", err)
		}
		_, _, err = p.Import(t.Context(), s.typeName, "\xff")
		wantFailure(t, err, "UTF-8", false)
	})

	t.Run("diagnostics", func(t *testing.T) {
		s := newSubject(t, p, "random_string")
		warnings, err := p.Validate(t.Context(), s.typeName, s.config(`{"length": 0, "number": true}`))
		failures, _ := errors.AsType[tofu.Diagnostics](err)
		if len(failures) == 0 || failures[0].Warning || !failures[0].Path.Equals(cty.GetAttrPath("length")) {
			t.Errorf("got errors %#v", failures)
		}
		if len(warnings) != 1 || !warnings[0].Warning {
			t.Errorf("got warnings %#v", warnings)
		}
	})

	t.Run("a create that fails", func(t *testing.T) {
		s := newSubject(t, p, "random_integer")
		wantFailure(t, s.apply(s.plan(`{"min": 9, "max": 1}`, tofu.Create)), "minimum", false)
		if s.object.Exists() {
			t.Errorf("got %#v", s.object)
		}
	})

	t.Run("unknowns plan, and do not apply", func(t *testing.T) {
		s := newSubject(t, p, "random_string")
		s.change(`{"length": 8}`, tofu.Create)
		config := withAttr(s.config(`{}`), "length", cty.UnknownVal(cty.Number).RefineNotNull())
		plan, _, err := p.Plan(t.Context(), tofu.PlanRequest{Type: s.typeName, Prior: s.object, Config: config})
		if err != nil || plan.Action != tofu.Replace {
			t.Fatalf("got %#v, %v", plan, err)
		}
		wantFailure(t, s.apply(plan), "unknown values at length", false)
	})

	t.Run("misuse", func(t *testing.T) {
		s := newSubject(t, p, "random_string")
		for text, config := range map[string]cty.Value{
			"an object is required":   cty.NilVal,
			"length: number required": withAttr(s.config(`{}`), "length", cty.StringVal("hunter2")),
			"no marks":                s.config(`{"override_special": "hunter2"}`).Mark("sensitive"),
		} {
			_, err := p.Validate(t.Context(), s.typeName, config)
			wantFailure(t, err, text, false)
		}
		_, _, err := p.Plan(t.Context(), tofu.PlanRequest{Type: "random_nothing"})
		wantFailure(t, err, `no resource type "random_nothing"`, false)
		_, err = p.Configure(t.Context(), cty.EmptyObjectVal)
		wantFailure(t, err, "configured before", false)
		wantFailure(t, s.apply(s.plan(`null`, tofu.None)), `action is "none"`, false)
		wantFailure(t, s.apply(&tofu.Plan{Type: s.typeName, Action: tofu.Create}), "not made by Plan", false)
		wantFailure(t, s.apply(nil), "no plan", false)
	})
}

func TestRealProvidersSettle(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		typeName, first, second string
		action                  tofu.Action
	}{
		{"null_resource", `{"triggers": {"a": "1"}}`, `{"triggers": {"a": "2"}}`, tofu.Replace},
		{"time_offset", `{"offset_days": 1}`, `{"offset_days": 2}`, tofu.Update},
		{"tls_private_key", `{"algorithm": "ED25519"}`, `{"algorithm": "ECDSA"}`, tofu.Replace},
	} {
		t.Run(c.typeName, func(t *testing.T) {
			t.Parallel()
			name, _, _ := strings.Cut(c.typeName, "_")
			s := newSubject(t, configuredProvider(t, testenv.Provider(t, name), `{}`), c.typeName)
			s.change(c.first, tofu.Create)
			s.change(c.second, c.action)
			s.change(`null`, tofu.Delete)
		})
	}
}

func TestLocalProvider(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	p := startProvider(t, testenv.Provider(t, "local"), tofu.Options{Dir: dir})
	if _, err := p.Configure(t.Context(), p.Schema().Provider.EmptyValue()); err != nil {
		t.Fatal(err)
	}
	s := newSubject(t, p, "local_file")
	s.change(`{"filename": "a.txt", "content": "one"}`, tofu.Create)

	if err := os.WriteFile(filepath.Join(dir, "a.txt"), []byte("two"), 0o600); err != nil {
		t.Fatal(err)
	}
	if s.refresh(); s.object.Exists() {
		t.Error("an edited file must read as gone")
	}
	block := p.Schema().DataSources["local_file"].Block()
	v, _, err := p.ReadData(t.Context(), "local_file", valueOf(t, block, `{"filename": "a.txt"}`))
	if err != nil || v.GetAttr("content").AsString() != "two" {
		t.Errorf("got %#v, %v", v, err)
	}
	_, _, err = p.ReadData(t.Context(), "local_file", block.EmptyValue())
	wantFailure(t, err, "filename: Missing Configuration", false)

	if _, _, err := p.Import(t.Context(), "local_file", "a.txt"); !errors.Is(err, tofu.ErrImportNotSupported) {
		t.Errorf("got %v", err)
	}
}

func TestRestAPIProviderOverProtocol6(t *testing.T) {
	t.Parallel()
	var things sync.Map
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch body, _ := io.ReadAll(r.Body); r.Method {
		case http.MethodPost, http.MethodPut:
			things.Store("1", body)
		case http.MethodDelete:
			things.Delete("1")
			return
		}
		if body, ok := things.Load("1"); ok {
			_, _ = w.Write(body.([]byte))
		} else {
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)

	config := fmt.Sprintf(`{"uri": %q, "write_returns_object": true}`, server.URL)
	s := newSubject(t, configuredProvider(t, testenv.Provider(t, "restapi"), config), "restapi_object")
	s.change(`{"path": "/things", "data": "{\"id\":\"1\",\"size\":\"s\"}"}`, tofu.Create)
	s.change(`{"path": "/things", "data": "{\"id\":\"1\",\"size\":\"m\"}"}`, tofu.Update)
	s.holds(`{"id": "1", "api_data": {"id": "1", "size": "m"}}`)
	s.change(`null`, tofu.Delete)
	if _, ok := things.Load("1"); ok {
		t.Error("the object is still there")
	}
}

func TestVaultProviderOnSDKv2(t *testing.T) {
	t.Parallel()
	vault := testenv.Vault(t)
	p := configuredProvider(t, testenv.Provider(t, "vault"),
		fmt.Sprintf(`{"address": %q, "token": %q, "skip_child_token": true}`, vault.Address, vault.Token))

	t.Run("mount", func(t *testing.T) {
		s := newSubject(t, p, "vault_mount")
		if plan := s.change(`{"path": "m", "type": "kv"}`, tofu.Create); !plan.Legacy || len(plan.ReplacePaths) > 0 {
			t.Errorf("got %#v", plan)
		}
		s.change(`{"path": "m", "type": "kv", "description": "d"}`, tofu.Update)
		wantPaths(t, s.plan(`{"path": "m", "type": "transit", "description": "d"}`, tofu.Replace).ReplacePaths, "type")
		s.adopt("m")
		s.holds(`{"description": "d"}`)
		s.change(`null`, tofu.Delete)
		if s.adopt("m"); s.object.Exists() {
			t.Error("imported a mount that is gone")
		}
	})

	t.Run("write-only", func(t *testing.T) {
		attributes := p.Schema().Resources["vault_kv_secret_v2"].Block().Attributes
		if wo := attributes["data_json_wo"]; !wo.WriteOnly || wo.Nested != nil || attributes["data_json"].WriteOnly {
			t.Errorf("got %#v", wo)
		}
		s := newSubject(t, p, "vault_kv_secret_v2")
		plan := s.plan(`{"mount": "secret", "name": "a", "data_json_wo": "{\"k\":\"hunter2\"}", "data_json_wo_version": 1}`, tofu.Create)
		if err := s.apply(plan); err != nil {
			t.Fatal(err)
		}
		s.holds(`{"data_json_wo": null}`)
		block := p.Schema().DataSources["vault_kv_secret_v2"].Block()
		v, _, err := p.ReadData(t.Context(), "vault_kv_secret_v2", valueOf(t, block, `{"mount": "secret", "name": "a"}`))
		if err != nil || v.GetAttr("data_json").AsString() != `{"k":"hunter2"}` {
			t.Errorf("got %#v, %v", v, err)
		}
	})

	t.Run("no import", func(t *testing.T) {
		if _, _, err := p.Import(t.Context(), "vault_pki_secret_backend_cert", "x"); !errors.Is(err, tofu.ErrImportNotSupported) {
			t.Errorf("got %v", err)
		}
	})
}

func TestTheLargestSchemaFits(t *testing.T) {
	t.Parallel()
	schema := startProvider(t, testenv.Provider(t, "aws"), tofu.Options{Env: []string{"AWS_EC2_METADATA_DISABLED=true"}}).Schema()
	if len(schema.Resources) < 1000 || !schema.Resources["aws_ssm_parameter"].Block().Attributes["value_wo"].WriteOnly {
		t.Errorf("got %d resource types", len(schema.Resources))
	}
	for name, typ := range schema.Resources {
		if faults := typ.Block().EmptyValue().Type().TestConformance(typ.Block().ImpliedType()); len(faults) > 0 {
			t.Errorf("%s: %v", name, faults)
		}
	}
}

func BenchmarkCreate(b *testing.B) {
	s := newSubject(b, configuredProvider(b, testenv.Provider(b, "random"), `{}`), "random_integer")
	for b.Loop() {
		s.object = tofu.Object{}
		if err := s.apply(s.plan(`{"min": 1, "max": 100}`, tofu.Create)); err != nil {
			b.Fatal(err)
		}
	}
}
