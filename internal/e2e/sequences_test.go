package e2e

import (
	"slices"
	"testing"

	"github.com/tofugate/tofugate/internal/doc"
)

// runSequences takes one type through the sequences that AWS Cloud Control asks of every resource
// type. Both specs are JSON objects, which must differ; the update may take a replacement. It uses
// the name "sequence", has one object at a time, and leaves none.
func runSequences(t *testing.T, c *client, namespace, typeName, createSpec, updateSpec string) {
	t.Helper()
	const name = "sequence"
	c = c.in(t)
	collection := namespace + "/resources/" + typeName
	path := collection + "/" + name
	post := `{"name": "` + name + `", "spec": ` + createSpec + `}`
	create, update := `{"spec": `+createSpec+`}`, `{"spec": `+updateSpec+`}`

	// PATCH without create.
	c.patch(path, update).fails(404, "not_found")
	c.get(path).fails(404, "not_found")

	// Create, then read and list.
	created := c.post(collection, post).is(201).has("/status", "ready").has("/revision", 1)
	requireSettled(c, path, created)
	if names := c.get(collection).is(200).each("/items", "/name"); !slices.Contains(names, name) {
		t.Fatalf("the list of %s has %q, but not %q", typeName, names, name)
	}

	// Create twice.
	c.post(collection, post).fails(409, "already_exists")
	requireSameResource(created, c.put(path, create).is(200))

	// Update, then read.
	updated := c.put(path+"?allow_replace=true&allow_data_loss=true", update).is(200).has("/status", "ready").has("/revision", 2)
	requireSettled(c, path, updated)
	requireSameResource(updated, c.put(path, update).is(200))

	// Delete, then each verb.
	c.delete(path).is(204)
	c.get(path).fails(404, "not_found")
	c.patch(path, update).fails(404, "not_found")
	c.delete(path).fails(404, "not_found")
	if names := c.get(collection).is(200).each("/items", "/name"); slices.Contains(names, name) {
		t.Fatalf("the list of %s still has %q", typeName, name)
	}
	again := c.post(collection, post).is(201).has("/revision", 1)
	if etag := again.header.Get("ETag"); etag == created.header.Get("ETag") {
		t.Fatalf("the ETag %s came back after a delete", etag)
	}
	c.delete(path).is(204)
	c.put(path, create).is(201)
	c.delete(path).is(204)
}

// requireSettled checks that a read shows what a write answered, that the object has not drifted
// from it, and that PUTting the read back changes nothing.
func requireSettled(c *client, path string, written *reply) {
	c.t.Helper()
	requireSameResource(written, c.get(path).is(200))
	read := c.get(path+"?refresh=true").is(200).has("/status", "ready").has("/drift", []string{}).has("/in_sync", true)
	requireSameResource(read, c.put(path, read.body).is(200))
}

// requireSameResource checks that two answers show one revision of one resource.
func requireSameResource(want, got *reply) {
	got.t.Helper()
	for _, pointer := range []string{"/name", "/id", "/status", "/revision", "/labels", "/spec", "/updated_at"} {
		if !doc.Equal(want.at(pointer), got.at(pointer)) {
			got.t.Fatalf("%s differs between\n%s\nand\n%s", pointer, want, got)
		}
	}
	if a, b := want.header.Get("ETag"), got.header.Get("ETag"); a == "" || a != b {
		got.t.Fatalf("want the ETag %q, not %q, from %s", a, b, got)
	}
}
