package engine_test

import (
	"testing"

	"github.com/tofugate/tofugate/internal/testgateway"
	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

func TestInSync(t *testing.T) {
	t.Parallel()
	g := testgateway.Start(t, testgateway.Config)
	inSync := func(path, want string) {
		t.Helper()
		g.Do("GET", "resources/"+path+"?refresh=true", "").Is(200).Has("/in_sync", want)
	}
	id := g.Do("PUT", "resources/test_object/a", `{"spec": {"name": "a", "value": "v", "secret_wo": "s"}}`).Is(201).At("/id")
	g.Do("PUT", "resources/test_object/b", `{"spec": {"name": "b"}, "refs": {"/value": "test_object/a.value"}}`).Is(201)
	g.Do("PUT", "resources/pair/p", `{"spec": {"name": "p"}}`).Is(201)
	for _, path := range []string{"test_object/a", "test_object/b", "pair/p"} {
		inSync(path, "true")
	}

	g.Backend.Put(backend.Object{ID: id, Name: "a", Value: "edited"})
	inSync("test_object/a", "false")
	inSync("test_object/b", "false")
	g.Backend.Put(backend.Object{ID: id, Name: "a", Value: "v"})
	inSync("test_object/a", "true")
	g.Backend.Delete(id)
	inSync("test_object/a", "false")

	part := g.Do("GET", "resources/pair/p/parts", "").At("/items/0/id")
	g.Backend.Put(backend.Object{ID: part, Name: "p.first", Value: "edited"})
	inSync("pair/p", "false")
	g.Do("PATCH", "resources/pair/p", "{}").Is(200)
	inSync("pair/p", "true")
}
