package tofu_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/testprovider/backend"
	"github.com/tofugate/tofugate/tofu"
)

func filterOf(t *testing.T, p *tofu.Provider, source string) cty.Value {
	t.Helper()
	return valueOf(t, p.Schema().Lists["test_listed"].Block(), source)
}

func listAll(t *testing.T, p *tofu.Provider, filter string) (found []string, err error) {
	t.Helper()
	_, err = p.List(t.Context(), "test_listed", filterOf(t, p, filter), func(l tofu.Listed) bool {
		found = append(found, fmt.Sprintf("%s %s", l.DisplayName, l.Identity))
		return true
	})
	return found, err
}

func TestList(t *testing.T) {
	t.Parallel()
	s, b := backedSubject(t)
	p := s.provider
	b.Put(backend.Object{Name: "web"})
	b.Put(backend.Object{Name: "db"})
	web, db := `web {"id":"obj-1","name":"web"}`, `db {"id":"obj-2","name":"db"}`
	for filter, want := range map[string][]string{`{}`: {web, db}, `{"name": "d"}`: {db}, `{"name": "x"}`: nil} {
		if got, err := listAll(t, p, filter); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %q, %v", filter, got, err)
		}
	}

	b.Put(backend.Object{Name: "broken", Value: "unlistable"})
	b.Put(backend.Object{Name: "after"})
	got, err := listAll(t, p, `{}`)
	wantFailure(t, err, "cannot describe broken", false)
	if _, reported := errors.AsType[tofu.Diagnostics](err); !reported || !slices.Equal(got, []string{web, db}) {
		t.Errorf("got %q before %#v", got, err)
	}

	_, err = p.List(t.Context(), "test_object", cty.EmptyObjectVal, nil)
	wantFailure(t, err, `cannot list "test_object"`, false)
	_, err = p.List(t.Context(), "test_listed", withAttr(filterOf(t, p, `{}`), "name", cty.UnknownVal(cty.String)), nil)
	wantFailure(t, err, "unknown values at name", false)
}

func TestValidateList(t *testing.T) {
	t.Parallel()
	s, _ := backedSubject(t)
	p := s.provider
	if _, err := p.ValidateList(t.Context(), "test_listed", filterOf(t, p, `{"name": "a"}`)); err != nil {
		t.Error(err)
	}
	_, err := p.ValidateList(t.Context(), "test_listed", filterOf(t, p, `{"name": ""}`))
	wantFailure(t, err, "name: the prefix is empty", false)
}

func TestAnEndlessListCanBeEnded(t *testing.T) {
	t.Parallel()
	s, _ := backedSubject(t)
	p, endless := s.provider, filterOf(t, s.provider, `{"endless": true}`)

	seen := 0
	if _, err := p.List(t.Context(), "test_listed", endless, func(tofu.Listed) bool { seen++; return seen < 3 }); err != nil || seen != 3 {
		t.Errorf("a list that was stopped gave %d objects, and %v", seen, err)
	}

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := p.List(ctx, "test_listed", endless, func(tofu.Listed) bool { cancel(); return true })
	wantFailure(t, err, "context canceled", true)

	_, err = p.List(t.Context(), "test_listed", endless, func(tofu.Listed) bool { p.Close(); return true })
	wantFailure(t, err, "ListResource", true)
}

func TestImportIdentity(t *testing.T) {
	t.Parallel()
	s, b := backedSubject(t)
	p := s.provider
	b.Put(backend.Object{Name: "web", Value: "a"})

	attributes := p.Schema().Identity("test_listed").Attributes
	if id, name := attributes["id"], attributes["name"]; !id.Required || id.Optional || name.Required || !name.Optional {
		t.Errorf("got %+v and %+v", id, name)
	}
	o, _, err := p.ImportIdentity(t.Context(), "test_listed", json.RawMessage(`{"id": "obj-1"}`))
	if err != nil || o.Value.GetAttr("value").AsString() != "a" || string(o.Identity) != `{"id":"obj-1","name":"web"}` {
		t.Errorf("got %#v, %v", o, err)
	}
	if o, _, err = p.ImportIdentity(t.Context(), "test_listed", json.RawMessage(`{"id": "obj-9"}`)); err != nil || o.Exists() {
		t.Errorf("a missing object gives %#v, %v", o, err)
	}
	for identity, want := range map[string]string{
		`{"name": "hunter2"}`: "id is required", `null`: "an object is required", `{"id": "a", "zone": "hunter2"}`: "identity",
	} {
		_, _, err = p.ImportIdentity(t.Context(), "test_listed", json.RawMessage(identity))
		wantFailure(t, err, want, false)
	}
	_, _, err = p.ImportIdentity(t.Context(), "test_object", json.RawMessage(`{"id": "obj-1"}`))
	if !errors.Is(err, tofu.ErrImportNotSupported) || p.Schema().Identity("test_object") != nil {
		t.Errorf("a type with no identity gives %v", err)
	}
}
