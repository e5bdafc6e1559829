package e2e

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"

	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

var (
	_ = addChaosWorkload(func(run *chaosRun) chaosWorkload {
		return &treeChaos{run: run, namespace: "stacks", backend: run.backend("stacks", backend.Refuse)}
	})
	_ = addChaosWorkload(func(run *chaosRun) chaosWorkload {
		file := (&site{t: run.t, dir: run.t.TempDir()}).write("tree.yaml", chaosTreeDocument)
		return &treeChaos{run: run, namespace: "blueprints", backend: run.backend("blueprints", backend.Refuse), blueprint: "tree", entry: "blueprints:\n  tree: {file: " + quote(file) + "}\n"}
	})
	_ = addChaosWorkload(func(run *chaosRun) chaosWorkload {
		s := &site{t: run.t, dir: run.t.TempDir()}
		s.write("main.tf", chaosTreeModule)
		s.write("node/main.tf", chaosNodeModule)
		// Its entry goes on from that of the workload before.
		return &treeChaos{run: run, namespace: "modules", backend: run.backend("modules", backend.Refuse), blueprint: "grove", entry: "  grove: {module: " + quote(s.dir) + "}\n"}
	})
)

// chaosTreeDocument has a root, two branches on it, and a crown on both. The right branch and the
// crown have the generation in their names, so a new one replaces them.
const chaosTreeDocument = `
version: 1
inputs: {tree: {type: string}, value: {type: string}, generation: {type: number}, secret: {type: string, sensitive: true}}
modules:
  node:
    inputs: {name: {type: string}, value: {type: string}, below: {type: list(string)}, secret: {type: string, default: none}}
    resources:
      it: {$type: object, name: "${input.name}", owner: "${input.name}", value: "${input.value}", secret: "${input.secret}", tags: {below: '${join(" ", input.below)}'}}
resources:
  root: {$module: node, name: "${input.tree}.root", value: "${input.value}", below: [], secret: "${input.secret}"}
  left: {$module: node, name: "${input.tree}.left", value: "${input.value}", below: ["${root.it.id}"]}
  right: {$module: node, name: "${input.tree}.right${input.generation}", value: "${input.value}", below: ["${root.it.id}"]}
  crown: {$module: node, name: "${input.tree}.crown${input.generation}", value: "${input.value}", below: ["${left.it.id}", "${right.it.id}"]}
outputs:
  crown: ${crown.it.id}
  secret: ${root.it.secret}
`

// chaosTreeModule is the same tree as a Terraform module.
const chaosTreeModule = `
variable "tree" { type = string }
variable "value" { type = string }
variable "generation" { type = number }
variable "secret" {
  type      = string
  sensitive = true
}
module "root" {
  source = "./node"
  count  = 1
  node   = { name = "${var.tree}.root", value = var.value }
  secret = var.secret
}
module "branch" {
  source   = "./node"
  for_each = { left = "", right = var.generation }
  node     = { name = "${var.tree}.${each.key}${each.value}", value = var.value, below = module.root[*].id }
}
module "crown" {
  source = "./node"
  node   = { name = "${var.tree}.crown${var.generation}", value = var.value, below = values(module.branch)[*].id }
}
output "crown" { value = module.crown.id }
`

const chaosNodeModule = `
variable "node" { type = object({ name = string, value = string, below = optional(list(string), []) }) }
variable "secret" { default = "none" }
resource "test_object" "it" {
  name   = var.node.name
  owner  = var.node.name
  value  = var.node.value
  secret = var.secret
  tags   = { below = join(" ", var.node.below) }
}
output "id" { value = test_object.it.id }
`

// treeChaos creates, updates, partly replaces and deletes trees of objects: as stacks, or as
// instances of a blueprint. For some instances the backend refuses the crown, which takes a rollback.
type treeChaos struct {
	run       *chaosRun
	namespace string
	backend   *backend.Backend
	blueprint string // its name; empty for stacks
	entry     string // in the config

	mu    sync.Mutex
	trees []*chaosTree
}

// chaosTree is what a client has been told of a tree.
type chaosTree struct {
	path, name string
	id, value  string // of its crown; id is empty unless it stands
	generation int
	doubtful   bool // its last write was not acknowledged, so the above say nothing
	doomed     bool // its create cannot succeed
	remains    bool // its create failed, and the answer said that a record is left
}

// everyPart names all that the tree's writes have asked for, in any generation.
func (r *chaosTree) everyPart() []string {
	parts := []string{"root", "left"}
	for generation := range r.generation + 1 {
		parts = append(parts, fmt.Sprint("right", generation), fmt.Sprint("crown", generation))
	}
	return parts
}

func (w *treeChaos) config() string { return w.entry }

func (w *treeChaos) clients() int { return *chaosTreeClients }

// client keeps to one tree at a time, so that even a short run gets past the creates.
func (w *treeChaos) client(name string, random *rand.Rand) func() {
	var r *chaosTree
	operations := 0
	return func() {
		operations++
		switch key, roll := fmt.Sprintf("%s-%d", name, operations), random.IntN(100); {
		case r == nil || r.doubtful || r.id == "" || roll < 10:
			r = w.create(key, w.blueprint != "" && roll%2 == 0)
		case roll < 35:
			w.write(r, "update", key)
		case roll < 70:
			r.generation++
			w.write(r, "replace", key)
		default:
			w.write(r, "delete", key)
		}
	}
}

func (w *treeChaos) create(key string, doomed bool) *chaosTree {
	r, kind := &chaosTree{doomed: doomed}, "create"
	if r.name, r.path = key, w.namespace+"/stacks/"+key; w.blueprint != "" {
		r.path = w.namespace + "/resources/" + w.blueprint + "/" + key
	}
	if doomed {
		kind = "rollback"
		w.backend.Inject(backend.Fault{Method: http.MethodPost, Name: key + ".crown0", Every: true, Status: http.StatusInternalServerError})
	}
	w.write(r, kind, key)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.trees = append(w.trees, r)
	return r
}

// write gives each of the tree's objects the key as its value, or deletes the tree.
func (w *treeChaos) write(r *chaosTree, kind, key string) {
	values := fmt.Sprintf(`{"tree": %q, "value": %q, "generation": %d, "secret": %q}`, r.name, key, r.generation, chaosSecret)
	method, query, body, crown := http.MethodPut, "?allow_destroy=true", chaosTreeDocument+"values: "+values, "/outputs/crown"
	if w.blueprint != "" {
		query, body, crown = "?allow_replace=true", `{"spec": `+values+`}`, "/state/crown"
	}
	if kind == "delete" {
		method, query, body = http.MethodDelete, "", ""
	}
	w.run.count("operations", w.namespace+": "+kind)
	answer := w.run.write(key, method, r.path+query, body)
	switch r.doubtful = answer.reply == nil; {
	case r.doubtful:
	case r.doomed && chaosField(answer.reply, "/code") == "provider_error":
		r.remains = chaosField(answer.reply, "/resource") != ""
	case r.doomed || answer.status >= 300:
		r.doubtful = true
		w.run.violated("every write to a tree is made, unless its backend refuses", "%s", answer)
	default:
		r.id, r.value = chaosField(answer.reply, crown), key
	}
	for _, try := range answer.tries {
		if late := <-try; late != nil && late.status/100 == 2 && late.status != 202 && !r.doubtful && chaosField(late, crown) != r.id {
			w.run.violated("one key has one outcome", "%s has the crown %q, but another try got %s", r.path, r.id, late)
		}
	}
	w.checkObjects(r)
}

// checkObjects holds the backend to what the client has been told.
func (w *treeChaos) checkObjects(r *chaosTree) {
	got, ids := map[string]string{}, map[string]string{}
	for _, part := range r.everyPart() {
		for _, o := range w.backend.Named(r.name + "." + part) {
			got[part], ids[part] = o.Value+" on "+o.Tags["below"], o.ID
		}
	}
	right, crown := fmt.Sprint("right", r.generation), fmt.Sprint("crown", r.generation)
	on := func(below ...string) string { return r.value + " on " + strings.Join(below, " ") }
	switch want := map[string]string{"root": on(), "left": on(ids["root"]), right: on(ids["root"]), crown: on(ids["left"], ids[right])}; {
	case r.doubtful || r.remains:
	case r.doomed && len(got) > 0:
		w.run.violated("a failed create leaves nothing, or a failed record", "%s has left %v", r.path, got)
	case r.id == "" && len(got) > 0, r.id != "" && (!maps.Equal(got, want) || ids[crown] != r.id):
		w.run.violated("every acknowledged write is there", "%s was to have the crown %q and the value %s, but the backend has %v", r.path, r.id, r.value, got)
	}
}

func (w *treeChaos) check(c *client) {
	chaosEach(w.trees, w.checkObjects)
	chaosEach(w.trees, func(r *chaosTree) { w.checkAndDelete(c, r) })
	if left := w.backend.Objects(); len(left) > 0 {
		w.run.violated("deleting every record leaves no object", "%d are left, such as %+v", len(left), left[0])
	}
	w.checkLedger()
}

// checkAndDelete holds a tree's record to what the client has been told, and deletes it if it stands.
func (w *treeChaos) checkAndDelete(c *client, r *chaosTree) {
	record, want := c.get(r.path), "404"
	if r.remains {
		want = "failed"
	} else if r.id != "" {
		want = "ready"
	}
	if got := chaosField(record, "/status"); got != want && !r.doubtful {
		w.run.violated("every acknowledged write is there", "want %s from %s", want, record)
	}
	if record.status == http.StatusNotFound {
		return
	}
	w.run.count("at the end", w.namespace+": "+chaosField(record, "/status"))
	if answer := w.run.write("end "+r.name, http.MethodDelete, r.path, ""); answer.reply != nil && answer.status >= 300 {
		w.run.violated("every record can be written again", "%s", answer)
	}
}

// checkLedger replays the backend's history. No object ever stands without those below it, and a
// stack, which rolls nothing back, makes none twice.
func (w *treeChaos) checkLedger() {
	made, standing := map[string]bool{}, map[string]map[string]int{}
	for _, request := range w.backend.Ledger() {
		tree, part, _ := strings.Cut(request.Name, ".")
		if standing[tree] == nil {
			standing[tree] = map[string]int{}
		}
		parts, kind := standing[tree], strings.TrimRight(part, "0123456789")
		switch request.Effect {
		case backend.Created:
			if parts[kind]++; parts[kind] > 1 || made[request.Name] && w.blueprint == "" {
				w.run.violated("no object is made twice", "%s in %s", request.Name, w.namespace)
			}
			made[request.Name] = true
		case backend.Deleted:
			parts[kind]--
		default:
			continue
		}
		if parts["crown"] > min(parts["left"], parts["right"]) || max(parts["left"], parts["right"]) > parts["root"] {
			w.run.violated("a child never outlives or precedes its parent", "%s was %s in %s, which left %v", request.Name, request.Effect, w.namespace, parts)
		}
	}
}
