// Testprovider is a provider for what real ones do not cover, and for injecting
// faults. It speaks protocol 6, its type name is "test", and it knows nothing of
// the gateway. testenv.TestProvider builds it.
//
// Its config is all optional: `url` and `token` (sensitive) lead test_object to
// its backend, and test_process reports `label`.
//
// Attributes below are optional strings unless said otherwise. Every resource but
// test_named has a computed `id`, which lasts through updates. It is random, unless
// the backend gives it. Only test_object, test_identity, test_listed and test_named
// can be imported, and only the last two can be listed.
//
// # test_nested
//
// Every nesting mode. The resource, and each object nested in it, has these leaves:
//
//	value     changes in place
//	auto      optional and computed; left out, it becomes "auto:" + value
//	computed  becomes "computed:" + value
//	secret    sensitive
//	key       requires replacement
//
// They nest in:
//
//	single, list, set, map               nested attributes
//	single_block, list_block, set_block  blocks
//	single.map, list.set, set.list, map.single
//	single_block.list_block, list_block.set_block, set_block.single_block
//	list_block.single
//
// Beside those are the plain attributes `strings` (a list), `numbers` (a set),
// `flags` (a map of bools) and `object` ({name string, size number}).
//
// # test_dynamic
//
// `input` takes a value of any type, and the computed `output` echoes it.
//
// # test_write_only
//
// `password_wo` is write-only, and so is `token_wo` in the nested attribute
// `login` {user, token_wo}. Each create and update sets the computed
// `password_sha256` and `token_sha256` to the hex digest of what it was given, or
// to null. A write-only value alone plans no change: raise the number
// `password_version` with it.
//
// # test_versioned
//
// In version 1 of the provider it has schema version 0, with `name` and the number
// `size`. In version 2 it has schema version 1, where `name` has become `title`,
// and upgrades old state. The version is set by -ldflags "-X main.version=2".
//
// # test_identity
//
// It has `value`, and the computed number `generation`, which each update raises.
// Its identity is {id}, and its private data holds the id and the generation.
// Read, update and delete fail if either is lost or stale, so a CLI without
// resource identity (OpenTofu 1.11) cannot drive it. Any id can be imported.
//
// # test_inconsistent
//
// It returns the required `value` with "!" added, against its plan. `lie_on`
// limits that to "create" or to "update".
//
// # test_object
//
// An object in an HTTP API, which package backend serves and can break. Each call
// sends `Authorization: Bearer TOKEN` on a connection of its own, and none is retried.
//
//	name       required; requires replacement
//	value
//	owner
//	secret     sensitive
//	secret_wo  write-only; sent with each create and update
//	tags       a map
//	rule       a list of blocks {name, port number}
//	confirm    a bool; if true, a create makes a second call
//
//	create   POST /objects, then POST /objects/{id}/confirm
//	read     GET /objects/{id}; a 404 reads as null
//	update   PUT /objects/{id}
//	delete   DELETE /objects/{id}; a 404 is an error, as with some real providers
//	import   by id, or by "name:NAME", which the read then looks up with GET /objects?name=NAME
//
// Validating the value "crash:PATH" ends the process if it can remove that file.
//
// Importing a missing object gives a stub that reads as null. Importing a name
// that several objects have is an error. If confirming fails, the object's state
// comes back beside the error. State is what the backend answered, so it
// contradicts the plan when the backend stores another owner.
//
// An error is a diagnostic's summary, and looks like one of these:
//
//	create object: POST http://127.0.0.1:4000/objects: status 503: BODY
//	update object: Put "http://127.0.0.1:4000/objects/obj-1": dial tcp 127.0.0.1:4000: connect: connection refused
//
// # test_listed
//
// It is test_object with an identity: the required `id`, and the optional `name`,
// which an import ignores.
//
// # test_named
//
// An object of the same backend with no `id`. It has the required `name`, which
// requires replacement, and `owner`. Its identity is {name}, and its import id is the name.
//
// # Lists
//
// Both call GET /search, and give each object's name as its display name. The filter has:
//
//	name     a prefix of the names to list; validation refuses an empty one
//	endless  a bool; if true, objects that do not exist follow the real ones for ever
//
// An object with the value "unlistable" ends the list with an error that names it.
//
// # Data sources
//
// test_object takes the required `name`, and gives `id`, `value`, `owner` and
// `secret` (sensitive). It fails unless exactly one object has the name.
//
// test_process gives the provider's `pid`, its environment as the map `env`, and
// the `label` of its config.
//
// # Ephemeral resources
//
// test_lease is an object in the backend, with the required `name` and a `value`,
// that opening creates and closing deletes. It gives `id`, and the sensitive
// `token`, "leased:ID:VALUE". With the bool `renewable`, a renewal is always due,
// and confirms the object.
package main
