package e2e

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

// towerBlueprint makes three objects, each on the one before. They are called as the instance is,
// with -base, -middle and -top.
const towerBlueprint = `
version: 1
description: Three objects, one on another.
refresh: 1h
inputs:
  value: {type: string, max_length: 40, description: What each object holds.}
  roof: {type: string, default: top, enum: [top, dome]}
  size: {type: number, default: 2, minimum: 1, maximum: 9}
  door: {type: "object({color = optional(string), width = optional(number)})", default: {}}
  code: {type: string, default: default-code, sensitive: true}
  adopt: {type: string, default: null}
  findable: {type: bool, default: true}
resources:
  base: {$type: object, $import: "${input.adopt}", name: "${name}-base", owner: "${name}-base", value: "${input.value}"}
  middle:
    $type: object
    name: ${name}-middle
    owner: '${input.findable ? "${name}-middle" : null}'
    value: ${input.value}
    secret: ${input.code}
    tags: {base: "${base.id}", team: '${lookup(labels, "team", "none")}'}
  top:
    $type: object
    name: ${name}-${input.roof}
    owner: ${name}-${input.roof}
    value: ${input.value}
    tags: {middle: "${middle.id}"}
outputs:
  top: {$value: "${top.id}", $type: string, $description: The highest object.}
  value: {$value: "${top.value}", $type: string}
  width: {$value: "${coalesce(input.door.width, 90) * input.size}", $type: number}
  code: {$value: "${middle.secret}", $type: string, $sensitive: true}
`

// towerConfig serves the tower, whose parts are hidden, and test_nested for references. The token
// "user" has no grant but for those two.
func towerConfig(b *backend.Backend) string {
	return fmt.Sprintf(`
auth:
  tokens: [{subject: user, sha256: %s}, {subject: boss, sha256: %s}]
  grants:
    - {subjects: [user], namespaces: ["*"], types: [tower, test_nested], allow: [write]}
    - {subjects: [boss], namespaces: ["*"], types: ["*"], allow: [write, import, reveal, admin]}
providers:
  test:
    path: ${env.TEST_PROVIDER}
    config: {url: %q}
    resources:
      test_object: {as: object, hidden: true, import_id: "name:${spec.owner}", destroy_loses_data: true}
      test_nested: {}
blueprints:
  tower: {file: tower.yaml}
`, towerTokenHash("user"), towerTokenHash("boss"), b.URL)
}

func towerTokenHash(token string) string { return fmt.Sprintf(`"%x"`, sha256.Sum256([]byte(token))) }

func towerSite(t *testing.T) (*site, *backend.Backend) {
	b := backend.New(t, backend.Options{})
	s := newSite(t, towerConfig(b))
	s.write("tower.yaml", towerBlueprint)
	return s, b
}

// tower is one instance, in a namespace of the same name. Its own requests are the user's.
type tower struct {
	*client
	boss       *client
	backend    *backend.Backend
	name, path string
}

func newTower(c *client, b *backend.Backend, name string) tower {
	return tower{client: c.as("user"), boss: c.as("boss"), backend: b, name: name, path: name + "/resources/tower/" + name}
}

// stands checks the tower's objects in the backend, each given as "base=VALUE".
func (w tower) stands(want ...string) {
	w.t.Helper()
	var got []string
	for _, o := range w.backend.Objects() {
		if part, ours := strings.CutPrefix(o.Name, w.name+"-"); ours {
			got = append(got, part+"="+o.Value)
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		w.t.Fatalf("the backend's objects (-want +got):\n%s", diff)
	}
}

// wrote checks all that the backend has done to the tower's objects, each given as "created base".
func (w tower) wrote(want ...string) {
	w.t.Helper()
	var got []string
	for _, r := range w.backend.Ledger() {
		if part, ours := strings.CutPrefix(r.Name, w.name+"-"); ours && r.Effect != backend.Read && r.Effect != backend.None {
			got = append(got, string(r.Effect)+" "+part)
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		w.t.Fatalf("the backend's writes (-want +got):\n%s", diff)
	}
}

// refuse makes the backend fail a method on a part, until the fault is released.
func (w tower) refuse(method, part string) *backend.Injection {
	return w.backend.Inject(backend.Fault{Method: method, Name: w.name + "-" + part, Every: true, Status: 500})
}

func TestBlueprints(t *testing.T) {
	t.Parallel()
	s, b := towerSite(t)
	g := s.serve()
	scenarios := map[string]func(*testing.T, tower){
		"described": towerIsDescribed, "sequences": towerSequences, "inputs": towerInputs, "hidden": towerHidesItsParts,
		"rehearsed": towerIsRehearsed, "labelled": towerIsLabelled, "keyed": towerIsKeyed, "drifts": towerDrifts,
		"forgotten": towerIsForgotten, "referred": towerIsReferredTo, "refers": towerRefers, "undone": towerIsUndone,
		"adopts": towerAdopts, "stuck": towerIsStuck, "resumes": towerResumes, "misfit": towerNeverReplacesWhatItAdopts,
	}
	for _, name := range slices.Sorted(maps.Keys(scenarios)) {
		sideBySide(t, name, func(t *testing.T) { scenarios[name](t, newTower(g.in(t), b, name)) })
	}
}

func towerIsDescribed(t *testing.T, w tower) {
	if names := w.get("/v1/types").is(200).each("/items", "/name"); !slices.Equal(names, []string{"test_nested", "tower"}) {
		t.Errorf("the types are %q", names)
	}
	described := w.get("/v1/types/tower").is(200).has("/description", "Three objects, one on another.").hides("default-code")
	openAPI := w.get("/openapi.json").is(200).hides("default-code", "test_object", "/resources/object")
	for r, at := range map[*reply][2]string{described: {"/spec", "/state"}, openAPI: {"/components/schemas/TowerSpec", "/components/schemas/TowerState"}} {
		spec, state := at[0]+"/properties", at[1]+"/properties"
		r.has(at[0]+"/required", []string{"value"}).has(spec+"/value/maxLength", 40).has(spec+"/value/description", "What each object holds.").
			has(spec+"/size/default", 2).has(spec+"/size/maximum", 9).has(spec+"/findable/default", true).lacks(spec+"/adopt/default").
			has(spec+"/code/x-sensitive", true).has(state+"/width/type", "number").has(state+"/code/x-sensitive", true).
			has(state+"/top/description", "The highest object.").lacks(state + "/size")
	}
	described.has("/definitions/SpecRoof/enum", []string{"top", "dome"}).has("/definitions/SpecRoof/default", "top")
	openAPI.lacks("/components/schemas/TowerPatchSpec/properties/size/default") // a client would send it, and undo the caller's value
}

func towerSequences(t *testing.T, w tower) {
	runSequences(t, w.client, w.name, "tower", `{"value": "a", "code": "open-sesame"}`, `{"value": "b", "roof": "dome", "door": {"color": "red"}}`)
}

func towerInputs(t *testing.T, w tower) {
	faults := w.put(w.path, `{"spec": {"size": 10, "roof": "flat", "valeu": "a"}}`).fails(422, "invalid").says(`did you mean "value"`).each("/errors", "/pointer")
	if slices.Sort(faults); !slices.Equal(faults, []string{"/spec/roof", "/spec/size", "/spec/valeu", "/spec/value"}) {
		t.Errorf("the faults are at %q", faults)
	}
	w.boss.put(w.path, `{"import_id": "obj-1"}`).fails(422, "import_not_supported")
	w.put(w.path, `{"region": "eu", "spec": {"value": "a"}}`).fails(422, "invalid")
	w.wrote()

	w.put(w.path, `{"spec": {"value": "${name}", "code": "open-sesame", "door": {"color": "red"}}}`).is(201).hides("open-sesame").
		has("/spec", literal(`{"value": "${name}", "door": {"color": "red"}}`)).has("/state/width", 180).has("/id", nil).
		has("/redacted", []string{"/spec/code", "/state/code"})
	w.stands("base=${name}", "middle=${name}", "top=${name}")
	w.patch(w.path, `{"spec": {"size": 3, "door": {"width": 10}}}`).is(200).has("/revision", 2).has("/state/width", 30).has("/spec/door/color", "red")
	w.patch(w.path, `{"spec": {"size": null}}`).is(200).has("/state/width", 20).lacks("/spec/size")
	w.boss.get(w.path+"?reveal=true").is(200).has("/state/code", "open-sesame")
	w.with(`If-Match: "stale"`).patch(w.path, `{}`).fails(412, "precondition_failed")
	w.wrote("created base", "created middle", "created top")
}

func towerHidesItsParts(t *testing.T, w tower) {
	w.put(w.path, `{"spec": {"value": "a", "code": "open-sesame"}}`).is(201)
	w.put(w.name+"/resources/object/o", `{"spec": {"name": "o"}}`).fails(403, "forbidden")
	w.boss.put(w.name+"/resources/object/o", `{"spec": {"name": "o"}}`).fails(404, "not_found")
	w.boss.put(w.name+"/stacks/s", `{version: 1, resources: {o: {$type: object, name: o}}}`).fails(422, "invalid")
	w.boss.put(w.name+"/stacks/s", `{version: 1, resources: {o: {$type: tower, value: a}}}`).fails(422, "invalid").says("blueprint")
	w.boss.get(w.name+"/stacks").is(200).has("/items", []string{})
	if types := w.boss.get(w.name+"/resources").is(200).each("/items", "/type"); !slices.Equal(types, []string{"tower"}) {
		t.Errorf("the namespace lists %q", types)
	}
	w.get(w.name+"/operations").is(200).has("/items/0/kind", "create").has("/items/0/status", "succeeded").hides("$blueprint")

	w.get(w.path+"/parts").fails(403, "forbidden")
	first := w.boss.get(w.path+"/parts?limit=2").is(200).hides("open-sesame").
		has("/items/1/address", "middle").has("/items/1/type", "object").has("/items/1/depends_on", []string{"base"})
	w.boss.get(w.path+"/parts?cursor="+first.text("/next")).is(200).has("/items/0/address", "top").has("/next", nil)
	w.boss.get(w.path+"/parts?reveal=true").is(200).has("/items/1/state/secret", "open-sesame")
	w.boss.get(w.path+"-not/parts").fails(404, "not_found")
}

func towerIsRehearsed(_ *testing.T, w tower) {
	const dry, body, dome = "?dry_run=true", `{"spec": {"value": "a"}}`, `{"spec": {"roof": "dome"}}`
	w.put(w.path+dry, body).is(200).has("/change/action", "create").has("/change/unknown", []string{"/top"}).has("/state/value", "a").
		has("/change/redacted", []string{"/code"})
	w.get(w.path).fails(404, "not_found")
	w.put(w.path, body).is(201)
	w.put(w.path+dry, body).is(200).has("/change/action", "none").has("/revision", 1)
	w.patch(w.path+dry, `{"spec": {"value": "b"}}`).is(200).has("/change/action", "update").has("/change/changed", []string{"/value"}).
		has("/change/before/value", "a").has("/change/after/value", "b")
	w.patch(w.path+dry, dome).is(200).has("/change/action", "replace").has("/change/why", "replace top").has("/change/loses_data", true)
	w.delete(w.path+dry).is(200).has("/change/action", "delete").has("/change/after", nil)
	w.patch(w.path, dome).fails(409, "replace_required").says("top")
	w.patch(w.path+"?allow_replace=true", dome).fails(409, "replace_required").says("allow_data_loss")
	w.wrote("created base", "created middle", "created top")

	w.patch(w.path+"?allow_replace=true&allow_data_loss=true", dome).is(200)
	w.delete(w.path).is(204)
	w.wrote("created base", "created middle", "created top", "deleted top", "created dome", "deleted dome", "deleted middle", "deleted base")
}

func towerIsLabelled(t *testing.T, w tower) {
	towers := w.name + "/resources/tower"
	w.put(w.path, `{"labels": {"team": "sre"}, "spec": {"value": "a"}}`).is(201)
	w.boss.get(w.path+"/parts").has("/items/1/state/tags/team", "sre")
	unnamed := w.post(towers, `{"spec": {"value": "b"}}`).is(201)
	w.get(unnamed.header.Get("Location")).is(200).has("/state/value", "b")
	listed := func(query string, want int) {
		t.Helper()
		if names := w.get(towers+query).is(200).each("/items", "/name"); len(names) != want {
			t.Errorf("%s lists %q", query, names)
		}
	}
	listed("?status=ready", 2)
	listed("?label=team=sre", 1)
	w.patch(w.path, `{"labels": {"team": null, "tier": "gold"}}`).is(200).has("/revision", 2)
	listed("?label=team=sre", 0)
	listed("?label=tier=gold", 1)
}

func towerIsKeyed(t *testing.T, w tower) {
	towers, body := w.name+"/resources/tower", `{"name": "`+w.name+`", "spec": {"value": "a"}}`
	stall := w.backend.Inject(backend.Fault{Method: "POST", Name: w.name + "-middle", Stall: true})
	keyed := w.with("Idempotency-Key: one")
	operation := keyed.with("Prefer: wait=1").post(towers, body).is(202).has("/name", w.name).has("/status", "creating").
		has("/spec", literal(`{"value": "a"}`)).header.Get("Location")
	receive(t, "the second part is being made", stall.Arrived)
	w.get(operation).is(200).has("/status", "running").has("/progress/total", 3)
	keyed.with("Prefer: respond-async").post(towers, body).is(202).has("/status", "creating")
	w.put(w.path, body).fails(409, "busy")
	w.delete(w.path).fails(409, "busy")
	stall.Release()

	requireSameResource(keyed.post(towers, body).is(201), w.get(w.path).is(200))
	keyed.post(towers, `{"spec": {"value": "b"}}`).fails(422, "idempotency_mismatch")
	w.wrote("created base", "created middle", "created top")
	for range 2 {
		w.with("Idempotency-Key: two").delete(w.path).is(204)
	}
}

// The blueprint's `refresh: 1h` spares writes the reading. A caller who asks for it gets it.
func towerDrifts(_ *testing.T, w tower) {
	top := w.put(w.path, `{"spec": {"value": "a"}}`).is(201).text("/state/top")
	base := w.boss.get(w.path + "/parts").text("/items/0/id")
	w.backend.Put(backend.Object{ID: base, Name: w.name + "-base", Owner: w.name + "-base", Value: "edited"})
	w.backend.Delete(top)
	for range 2 {
		w.get(w.path+"?refresh=true").is(200).has("/drift", []string{"/parts/base", "/parts/top"}).has("/revision", 1)
	}
	w.patch(w.path, `{"spec": {"value": "b"}}`).is(200)
	w.stands("base=b", "middle=b", "top=b")
	w.get(w.path+"?refresh=true").is(200).has("/drift", []string{})
}

func towerIsForgotten(_ *testing.T, w tower) {
	w.put(w.path, `{"spec": {"value": "a"}}`).is(201)
	w.delete(w.path + "?forget=true").is(204)
	w.get(w.path).fails(404, "not_found")
	w.put(w.path, `{"spec": {"value": "b"}}`).fails(409, "already_exists")
	w.stands("base=a", "middle=a", "top=a")
}

func towerIsReferredTo(_ *testing.T, w tower) {
	referrer := w.name + "/resources/test_nested/n"
	refer := func(output string) string {
		return `{"spec": {}, "refs": {"/value": "tower/` + w.name + `.` + output + `"}}`
	}
	w.put(w.path, `{"spec": {"value": "a"}}`).is(201)
	w.put(referrer, refer("code")).fails(403, "forbidden")
	w.put(referrer, refer("base")).fails(422, "invalid")
	requireSettled(w.client, referrer, w.put(referrer, refer("value")).is(201).has("/state/value", "a"))

	w.patch(w.path, `{"spec": {"value": "b"}}`).is(200)
	w.get(referrer+"?refresh=true").is(200).has("/drift", []string{"/spec/value"})
	w.patch(w.path, `{"refs": {"/value": "test_nested/n.id"}}`).fails(422, "invalid").says("cycle")
	for _, query := range []string{"", "?dry_run=true", "?forget=true"} {
		w.delete(w.path+query).fails(409, "in_use").says("test_nested/n")
	}
	w.stands("base=b", "middle=b", "top=b")
	w.delete(referrer).is(204)
	w.delete(w.path).is(204)
}

func towerRefers(_ *testing.T, w tower) {
	target := w.name + "/resources/test_nested/n"
	w.put(target, `{"spec": {"value": "a", "secret": "hunter2"}}`).is(201)
	requireSettled(w.client, w.path, w.put(w.path, `{"spec": {"door": {}}, "refs": {"/value": "test_nested/n.value"}}`).is(201).has("/state/value", "a"))
	w.delete(target).fails(409, "in_use").says("tower/" + w.name)
	for ref, why := range map[string]string{"test_nested/n": "type/name.attribute", "tower/" + w.name + ".top": "itself", "object/o.id": "grant"} {
		w.patch(w.path, `{"refs": {"/value": "`+ref+`"}}`).says(why)
	}
	w.put("elsewhere/resources/tower/t", `{"spec": {}, "refs": {"/value": "test_nested/n.value"}}`).fails(422, "invalid").says("in this namespace")
	w.patch(target, `{"spec": {"value": "b"}}`).is(200)
	w.get(w.path+"?refresh=true").is(200).has("/drift", []string{"/spec/value"})
	w.patch(w.path, `{}`).is(200)
	w.stands("base=b", "middle=b", "top=b")

	// A sensitive value stays so, through a plain input and a plain output.
	const secret = `{"refs": {"/value": "test_nested/n.secret"}}`
	w.patch(w.path, secret).fails(403, "forbidden")
	w.boss.patch(w.path, secret).is(200).hides("hunter2").says("/state/value")
	w.boss.get(w.path + "/parts").is(200).hides("hunter2")
	w.stands("base=hunter2", "middle=hunter2", "top=hunter2")
	w.patch(w.path, `{"refs": null}`).is(200).hides("hunter2")
	w.delete(target).is(204)
}

func TestBlueprintIsEditedAndWithdrawn(t *testing.T) {
	t.Parallel()
	s, b := towerSite(t)
	g := s.serve()
	w := newTower(g.client, b, "edited")
	idle := w.name + "/resources/tower/idle"
	for _, path := range []string{w.path, idle} {
		w.put(path, `{"spec": {"value": "a"}}`).is(201).lacks("/outdated")
	}

	s.write("tower.yaml", strings.Replace(towerBlueprint, "    value: ${input.value}\n    tags: {middle", "    value: ${input.value}!\n    tags: {middle", 1))
	g = g.restart()
	w = newTower(g.client, b, w.name)
	w.get(w.path+"?refresh=true").is(200).has("/outdated", true).has("/drift", []string{})
	w.patch(w.path+"?dry_run=true", `{}`).is(200).has("/change/why", "update top")
	fault := w.refuse("PUT", "top")
	w.patch(w.path, `{}`).fails(502, "provider_error")
	w.get(w.path).is(200).has("/outdated", true)
	fault.Release()
	w.patch(w.path, `{}`).is(200).lacks("/outdated").has("/state/value", "a!")
	w.get(w.name+"/resources/tower").is(200).lacks("/items/0/outdated").has("/items/1/outdated", true)

	config, _, _ := strings.Cut(towerConfig(b), "blueprints:")
	s.configure(config)
	g.stop()
	if output, _ := s.run("check", "--config", s.config, "--store"); !strings.Contains(output, "edited/tower/idle") || strings.Contains(output, "$blueprint") {
		t.Errorf("check printed:\n%s", output)
	}
	w = newTower(g.restart().client, b, w.name)
	w.get(w.path).is(200).has("/type", "tower").has("/state/value", "a!").hides("default-code")
	w.boss.get(w.path+"/parts").is(200).has("/items/2/address", "top")
	for _, r := range []*reply{w.patch(w.path, `{}`), w.delete(w.path), w.get(w.path + "?refresh=true")} {
		r.fails(409, "not_served").hides("$blueprint")
	}
	w.put(w.path+"-new", `{"spec": {"value": "a"}}`).fails(404, "not_found")
	w.delete(w.path + "?forget=true").is(204)
	w.stands("base=a", "middle=a", "top=a!")
}

func TestCheckFindsFaultsInBlueprints(t *testing.T) {
	t.Parallel()
	s := newSite(t, `
providers:
  test:
    path: ${env.TEST_PROVIDER}
    resources: {test_object: {as: object, hidden: true, attributes: {owner: {value: "${ns}"}, value: {max_length: 3}}}}
blueprints:
  object: {file: sound.yaml}
  absent: {file: absent.yaml}
  syntax: {file: syntax.yaml}
  reference: {file: reference.yaml}
  parts: {file: parts.yaml}
`)
	s.write("sound.yaml", "version: 1\nresources:\n  a: {$type: object, name: a}\n")
	s.write("syntax.yaml", "version: 1\nversion: 1\n")
	s.write("reference.yaml", "version: 1\nresources:\n  a: {$type: object, name: \"${input.title}\"}\ninputs:\n  name: {type: string}\n")
	s.write("parts.yaml", `version: 1
resources:
  a: {$type: test_nested}
  b: {$type: object, name: b, valeu: x}
  c: {$type: object, name: c, owner: me}
  d: {$type: object}
`)
	output, code := s.run("check", "--config", s.config)
	for place, want := range map[string]string{
		"tofugate.yaml:7:": "object is the name of", "absent.yaml": "cannot read", "syntax.yaml:2:": "version", "reference.yaml:3:": "title",
		"parts.yaml:3:": "test_nested", "parts.yaml:4:": `did you mean "value"`, "parts.yaml:5:": "owner", "parts.yaml:6:": "name",
	} {
		if !slices.ContainsFunc(strings.Split(output, "\n"), func(line string) bool { return strings.Contains(line, place) && strings.Contains(line, want) }) {
			t.Errorf("want %q at %s", want, place)
		}
	}
	if code == 0 || t.Failed() {
		t.Errorf("check exited with %d, and printed:\n%s", code, output)
	}
}
