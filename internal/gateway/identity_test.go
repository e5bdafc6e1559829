package gateway_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

func TestImportByIdentity(t *testing.T) {
	t.Parallel()
	g := startShared(t, "", "")
	g.Backend.Put(backend.Object{Name: "web", Value: "a", Secret: "hunter2"})
	g.add("", "db")
	const path, body = "resources/test_listed/web", `{"import_identity": {"name": "web", "id": "obj-1"}}`
	g.Do("PUT", path+"?dry_run=true", body).Is(200).Has("/change/action", "none").Has("/change/import_id", `{"id":"obj-1","name":"web"}`)
	g.Do("GET", path, "").Is(404)

	etag := g.Do("PUT", path, body).Is(201).Has("/id", "obj-1").Has("/spec/value", "a").Hides("hunter2").Header.Get("ETag")
	g.Do("GET", "operations", "").Has("/items/0/kind", "import")
	for again, warning := range map[string]string{
		body:                                   "",
		`{"import_identity": {"id": "obj-1"}}`: "",
		`{"import_id": "obj-1"}`:               "",
		`{"import_identity": {"id": "obj-2"}}`: "import_identity was ignored: the record holds an object already, which it does not know by this identity",
	} {
		if got := g.Do("PUT", path, again).Is(200).Has("/id", "obj-1").Has("/warnings/0", warning).Header.Get("ETag"); got != etag {
			t.Errorf("%s changed the ETag", again)
		}
	}

	const db = `{"import_identity": {"id": "obj-2"}, "spec": `
	g.Do("PUT", "resources/test_listed/db?allow_replace=true", db+`{"name": "other"}}`).Is(409).Has("/code", "replace_required")
	g.Do("PUT", "resources/test_listed/db", db+`{"name": "db", "value": "b"}}`).Is(201).Has("/id", "obj-2").Has("/state/value", "b")
	g.Holds("web", "db")
}

func TestABadIdentityIsRefusedAtItsPlace(t *testing.T) {
	t.Parallel()
	g := startShared(t, "", "")
	for _, c := range []struct{ typeName, keys, code, pointer, detail string }{
		{"test_listed", `{"id": "obj-1"}, "import_id": "obj-1"`, "invalid", "/import_identity", "cannot be given with import_id"},
		{"test_listed", `{"id": "obj-1", "nam": "web"}`, "invalid", "/import_identity/nam", `did you mean \"name\"`},
		{"test_listed", `{"name": "web"}`, "invalid", "/import_identity/id", "is required"},
		{"test_listed", `{"id": []}`, "invalid", "/import_identity/id", "must be a string"},
		{"test_listed", `"obj-1"`, "invalid", "/import_identity", "must be an object"},
		{"test_listed", `{"id": "` + strings.Repeat("x", 8192) + `"}`, "invalid", "/import_identity", "at most 8192 bytes"},
		{"test_object", `{"id": "obj-1"}`, "import_not_supported", "/import_identity", "use import_id"},
		{"pair", `{"id": "obj-1"}, "spec": {"name": "a"}`, "import_not_supported", "/import_identity", "a blueprint has many objects"},
	} {
		g.Do("PUT", "resources/"+c.typeName+"/a", `{"import_identity": `+c.keys+`}`).
			Is(422).Has("/code", c.code).Has("/errors/0/pointer", c.pointer).Says(c.detail).Has("/errors/1/detail", "")
	}
	if requests := g.Backend.Ledger(); len(requests) > 0 {
		t.Errorf("the backend was asked: %v", requests)
	}
}

func TestAnObjectIsHeldHoweverItWasNamed(t *testing.T) {
	t.Parallel()
	const create = `{"spec": {"name": "web"}}`
	for typeName, imports := range map[string][]string{
		"test_listed": {`{"import_id": "name:web"}`, `{"import_identity": {"id": "obj-1"}}`},
		"test_named":  {`{"import_id": "web"}`, `{"import_identity": {"name": "web"}}`},
	} {
		t.Run(typeName, func(t *testing.T) {
			t.Parallel()
			g, path := startShared(t, "", ""), "resources/"+typeName
			for i, first := range append([]string{create}, imports...) {
				g.Do("PUT", path+"/first", first).Is(201)
				g.Do("PATCH", path+"/first", fmt.Sprintf(`{"spec": {"owner": "team-%d"}}`, i)).Is(200).Has("/revision", "2")
				for _, second := range imports {
					g.Do("PUT", path+"/second", second).Is(409).Says(typeName + "/first")
					g.Do("PUT", pathIn("globex", path+"/second"), second).Is(404).Hides("first")
				}
				g.Do("DELETE", path+"/first?forget=true", "").Is(204)
			}
		})
	}
}

func TestAnIdentityOutOfReachLooksAbsent(t *testing.T) {
	t.Parallel()
	g := startShared(t, `test_listed: {attributes: {owner: {value: "${ns}"}}}`, "")
	g.add("globex", "breaks-the-rule", "held")
	g.add("acme", "unreadable")
	g.Do("PUT", pathIn("globex", "resources/test_listed/a"), `{"import_id": "obj-2"}`).Is(201)
	g.Backend.Put(backend.Object{ID: "obj-2", Name: "held", Owner: "acme"})
	g.Backend.Inject(backend.Fault{Name: "unreadable", Status: 403, Every: true})
	for _, id := range []string{"obj-1", "obj-2", "obj-3", "obj-99"} {
		for _, spec := range []string{"", `, "spec": {"name": "a"}`} {
			g.Do("PUT", "resources/test_listed/a", `{"import_identity": {"id": "`+id+`"}`+spec+`}`).
				Is(404).Has("/detail", "/import_identity: there is no test_listed with this identity")
		}
	}
	g.shows(g.Do("GET", "discover/test_listed", ""))
}

func TestAnUnknownRecordAdoptsByIdentity(t *testing.T) {
	t.Parallel()
	g := startShared(t, "", "")
	const path = "resources/test_listed/web"
	g.Backend.Inject(backend.Fault{Method: "POST", AfterCommit: true, Reset: true})
	g.Do("PUT", path, `{"spec": {"name": "web"}}`)
	g.Do("GET", path, "").Has("/status", "unknown")
	g.Do("PUT", path, `{"import_identity": {"id": "obj-1"}}`).Is(201).Has("/status", "ready").Has("/id", "obj-1")
	g.Holds("web")
}
