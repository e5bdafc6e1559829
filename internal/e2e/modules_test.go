package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

// moduleSite serves the module `it`, with more keys in its entry, on our own provider and on random.
func moduleSite(t *testing.T, b *backend.Backend, text, entry string) *site {
	s := newSite(t, fmt.Sprintf(`
providers:
  test:
    path: ${env.TEST_PROVIDER}
    config: {url: %q}
    resources:
      test_object: {as: object, hidden: true, import_id: "name:${spec.name}", attributes: {owner: {value: "${ns}"}}}
  random: {source: hashicorp/random, regions: [eu, us]}
blueprints:
  it: {module: ./it, %s}
`, b.URL, entry))
	s.write("it/main.tf", text)
	return s
}

const pairModule = `
variable "name" { type = string }
variable "note" { default = "none" }
variable "zone" { default = "a" }
variable "debug" { default = false }
variable "size" { default = 1 }
output "size" { value = var.size }
resource "random_pet" "this" {}
resource "test_object" "this" {
  for_each = toset(["a", "b"])
  name     = "${var.name}-${each.key}"
  value    = "${var.note} ${var.zone} ${var.debug}"
}
resource "test_object" "top" {
  name  = "${var.name}-top"
  value = test_object.this["a"].id
}
output "id" { value = test_object.top.id }
output "value" { value = test_object.this["a"].value }
`

func TestAModuleIsABlueprintUnderRules(t *testing.T) {
	t.Parallel()
	onBothStores(t, func(t *testing.T, store string) {
		b := backend.New(t, backend.Options{})
		s := moduleSite(t, b, pairModule, `inputs: {name: {value: "${ns}-${name}"}, note: {as: comment, max_length: 5},
    zone: {default: "${name}", immutable: "it is billed"}, debug: {hidden: true}}`)
		s.configure(readText(t, s.config) + store)
		g := s.serve()
		const path = "acme/resources/it/one"

		g.get("/v1/types/it").is(200).has("/spec/properties/comment/default", "none").lacks("/spec/properties/debug").lists("/regions", "", "eu", "us")
		g.get("/v1/types/random_pet").is(404)
		g.put(path, `{"spec": {"name": "x", "debug": true, "comment": "too long"}}`).fails(422, "invalid").says("/spec/name", "/spec/debug", "/spec/comment")
		g.put(path, `{"spec": {}}`).is(201).has("/state/value", "none one false").has("/region", "eu").has("/id", b.Objects()[2].ID)
		if o := b.Objects()[2]; o.Name != "acme-one-top" || o.Owner != "acme" {
			t.Errorf("the rules gave %+v", o)
		}
		g.get(path+"/parts").lists("/items", "/address", "random_pet.this", `test_object.this["a"]`, `test_object.this["b"]`, "test_object.top")
		g.put(path, `{"spec": {"comment": null}}`).is(200).has("/revision", 1) // which would pass any check
		g.put(path, `{"spec": {"size": null}}`).is(200).has("/state/size", nil).has("/spec/size", nil)
		g.patch(path, `{"spec": {}}`).is(200).has("/state/size", nil).has("/revision", 2)
		g.patch(path, `{"spec": {"size": null}}`).is(200).has("/state/size", 1)
		g.patch(path, `{"spec": {"zone": "b"}}`).fails(409, "replace_required").says("/spec/zone", "it is billed")
		g.patch(path, `{"region": "us"}`).fails(409, "replace_required").says("random_pet.this")
		g.patch(path+"?allow_replace=true", `{"region": "us", "spec": {"zone": "b"}}`).is(200).has("/region", "us").has("/state/value", "none b false")

		g.get(path+"?refresh=true").is(200).has("/in_sync", true)
		b.Delete(b.Objects()[2].ID)
		g.get(path+"?refresh=true").is(200).has("/in_sync", false).lists("/drift", "", "/parts/test_object.top")
		g = g.restart()
		g.patch(path, `{}`).is(200)
		g.delete(path + `/parts/test_object.this%5B%22b%22%5D?forget=true`).is(204)
		g.delete(path).is(204)
		if left := b.Objects(); len(left) != 1 || left[0].Name != "acme-one-b" {
			t.Errorf("the backend has %+v", left)
		}
	})
}

func TestRulesStartFromAModulesDefaults(t *testing.T) {
	t.Parallel()
	s := newSite(t, `
blueprints:
  it:
    module: ./modules/it
    inputs: {tags.team: {value: "${ns}"}, disk.encrypted: {value: true}, zone: {immutable: true}, policy: {json: true}}
`)
	s.write("modules/sibling/main.tf", `output "word" { value = "next door" }`)
	s.write("modules/it/main.tf", `
variable "tags" {
  type    = map(string)
  default = { for_whom = "us" }
}
variable "disk" {
  type    = object({ encrypted = optional(bool, false), size = optional(number, 3) })
  default = { size = 9 }
}
variable "zone" { default = "a" }
variable "policy" {
  type    = string
  default = "{\"open\": true}"
}
module "sibling" { source = "../sibling" }
resource "terraform_data" "all" { input = [var.tags, var.disk, module.sibling.word] }
output "all" { value = jsonencode(terraform_data.all.output) }
`)
	g := s.serve()
	const path, defaults = "acme/resources/it/one", `[{"for_whom":"us","team":"acme"},{"encrypted":true,"size":9},"next door"]`
	g.get("/v1/types/it").has("/spec/properties/policy/default/open", true).says(`"default":3`)
	g.put(path, `{"spec": {}}`).is(201).has("/state/all", defaults)
	g.put(path, `{"spec": {"zone": "a", "disk": null}}`).is(200).has("/state/all", defaults)
	g.put(path, `{"spec": {"tags": {"for": "you"}, "disk": {}}}`).is(200).
		has("/state/all", `[{"for":"you","team":"acme"},{"encrypted":true,"size":3},"next door"]`)

	out := newWorkspace(t)
	out.write("main.tf", g.get(path+"/export").is(200).body)
	out.write("terraform.tfstate", g.get(path+"/tfstate").is(200).body)
	out.tofu("init")
	out.tofu("plan", "-detailed-exitcode")
}

func TestAModulesFailedCreateIsTakenBack(t *testing.T) {
	t.Parallel()
	b := backend.New(t, backend.Options{})
	g := moduleSite(t, b, pairModule+`
resource "terraform_data" "last" {
  input = test_object.top.id
  lifecycle {
    postcondition {
      condition     = self.output == "" || var.note != "late"
      error_message = "It shows only in the apply."
    }
  }
}`, "").serve()
	b.Inject(backend.Fault{Method: http.MethodPost, Name: "x-top", Every: true, Status: http.StatusInternalServerError})
	g.put("acme/resources/it/one", `{"spec": {"name": "x"}}`).is(502).says("test_object.top", "destroyed again")
	g.put("acme/resources/it/one", `{"spec": {"name": "y", "note": "late"}}`).fails(422, "invalid").
		has("/errors/0/pointer", "/spec").has("/errors/0/detail", "terraform_data.last: It shows only in the apply.").says("destroyed again")
	g.get("acme/resources/it/one").is(404)
	if len(b.Objects()) > 0 || len(b.Ledger()) == 0 {
		t.Errorf("the backend has %+v", b.Objects())
	}
}

func TestAModulesSecretsStaySo(t *testing.T) {
	t.Parallel()
	b := backend.New(t, backend.Options{})
	s := moduleSite(t, b, `
variable "mode" { default = "" }
variable "secret" {
  type      = string
  sensitive = true
  validation {
    condition     = var.mode != "validation"
    error_message = "It is not ${var.secret}."
  }
}
variable "password" { default = "none" }
variable "handed" { default = "none" }
module "taker" {
  source   = "./taker"
  count    = 1
  password = var.handed
}
output "taken" {
  value      = module.taker[*].id
  depends_on = [module.taker]
  precondition {
    condition     = var.handed != ""
    error_message = "It is empty."
  }
}
resource "random_pet" "keyed" { keepers = { for mode in [var.mode] : (var.secret) => [] if mode == "key" } }
resource "terraform_data" "once" { input = [var.secret, "plain"][var.mode == "plain" ? 1 : 0] }
output "once" { value = terraform_data.once.output }
variable "token" {
  ephemeral = true
  default   = "none"
}
locals { upper = upper(var.secret) }
module "inner" {
  source = "./inner"
  given  = { a = [local.upper], plain = "shown" }
  typed  = { for mode in [var.mode] : (var.secret) => [] if mode == "type" }
}
resource "test_object" "this" {
  name      = "one"
  value     = module.inner.joined
  tags      = { leak = var.mode == "number" ? tostring(tonumber(var.secret)) : "no" }
  secret_wo = "${var.password}/${var.token}"
}
resource "terraform_data" "copy" { input = module.inner.joined }
resource "terraform_data" "stored" {
  count = var.mode == "ephemeral" ? 1 : 0
  input = var.token
}
output "through_a_resource" { value = test_object.this.value }
output "copied" { value = terraform_data.copy.output }
output "digest" { value = sha1(module.inner.joined) }
output "plain" { value = module.inner.plain }
`, "")
	s.write("it/taker/main.tf", `
variable "password" {}
resource "test_write_only" "this" { password_wo = var.password }
output "id" { value = test_write_only.this.id }
`)
	s.write("it/inner/main.tf", `
variable "given" {}
variable "typed" { type = map(string) }
output "joined" { value = join("-", var.given.a) }
output "plain" { value = var.given.plain }
`)
	g := s.serve()
	const path = "acme/resources/it/one"
	body := func(mode string) string {
		return `{"spec": {"secret": "marker1", "password": "marker2", "handed": "marker2", "token": "marker3", "mode": "` + mode + `"}}`
	}
	markers := []string{"marker1", "MARKER1", "marker2", "marker3"}
	for mode, text := range map[string]string{"validation": "withheld", "number": "withheld", "type": "withheld", "key": "keepers: must be", "ephemeral": "cannot take an ephemeral value"} {
		g.put(path, body(mode)).fails(422, "invalid").says(text).hides(markers...)
	}
	g.put(path+"?dry_run=true", body("")).is(200).hides(markers...)
	g.put(path, body("")).is(201).hides(markers...).has("/state/plain", "shown").
		lists("/redacted", "", "/spec/secret", "/state/once", "/state/through_a_resource", "/state/copied", "/state/digest")
	g.get(path + "/parts").is(200).hides(markers...)
	g.get(path+"?reveal=true").has("/spec/secret", "marker1").has("/state/copied", "MARKER1").hides("marker2", "marker3")
	g.get(path+"/export").is(200).says("var.it_one_password").hides("marker2", "marker3")
	g.put(path, body("plain")).is(200).has("/state/once", "plain")
	if sent := b.Objects()[0].SecretWO; sent != "marker2/marker3" {
		t.Errorf("the write-only value was %q", sent)
	}
	if log := strings.ToLower(g.logs()); strings.Contains(log, "marker") {
		t.Error("the log has a secret")
	}
}

func TestAModuleKnowsWhenItIsApplied(t *testing.T) {
	t.Parallel()
	b := backend.New(t, backend.Options{})
	g := moduleSite(t, b, `
resource "test_object" "this" {
  name      = "one"
  secret_wo = terraform.applying ? "applying" : "planning"
}`, "").serve()
	g.put("acme/resources/it/one", `{"spec": {}}`).is(201)
	if sent := b.Objects()[0].SecretWO; sent != "applying" {
		t.Errorf("the write-only value was %q", sent)
	}
}

func TestAMoveBetweenTypesRefusesOnlyTheInstancesThatHaveThePart(t *testing.T) {
	t.Parallel()
	s := newSite(t, "providers: {random: {source: hashicorp/random}}\nblueprints: {it: {module: ./it}}")
	s.write("it/main.tf", `resource "random_pet" "a" {}`)
	g := s.serve()
	g.put("acme/resources/it/old", `{"spec": {}}`).is(201)
	s.write("it/main.tf", "resource \"random_uuid\" \"a\" {}\nmoved {\nfrom = random_pet.a\nto = random_uuid.a\n}")
	g = g.restart()
	g.put("acme/resources/it/old", `{"spec": {}}`).fails(422, "invalid").says("main.tf:2: a moved block cannot change a type")
	g.get("acme/resources/it/old/parts").lists("/items", "/address", "random_pet.a")
	g.put("acme/resources/it/new", `{"spec": {}}`).is(201)
}

func TestACallerCannotLeadAModuleAstray(t *testing.T) {
	t.Parallel()
	s := newSite(t, "blueprints: {it: {module: .}}")
	s.write("main.tf", `
variable "path" { default = "page.txt" }
variable "pattern" { default = "*.txt" }
variable "template" { default = "" }
variable "n" { default = 0 }
variable "range" { default = 0 }
variable "list" { default = [] }
variable "calls" { default = 0 }
resource "terraform_data" "many" { count = var.n }
module "outer" {
  source = "./nest"
  count  = var.calls
  calls  = var.calls
}
output "file" { value = file("${path.module}/${var.path}") }
output "set" { value = fileset(path.module, var.pattern) }
output "rendered" { value = templatestring(var.template, {}) }
output "range" { value = length([for a in range(var.range) : [for b in range(var.range) : range(var.range)]]) }
output "cube" { value = length([for a in var.list : [for b in var.list : [for c in var.list : "${a}${b}${c}"]]]) }
`)
	s.write("nest/main.tf", "variable \"calls\" {}\nmodule \"inner\" {\nsource = \"./leaf\"\ncount = var.calls\n}\n")
	s.write("nest/leaf/main.tf", "locals { a = 1 }")
	s.write("page.txt", "inside")
	s.write("terraform.tfstate", "marker")
	s.write(".git/config", "marker")
	outside := (&site{t: t, dir: t.TempDir()}).write("secret.txt", "marker")
	must(t, os.Symlink(outside, filepath.Join(s.dir, "link.txt")))
	must(t, os.Symlink(filepath.Dir(outside), filepath.Join(s.dir, "out")))
	must(t, os.Symlink("tofugate.yaml", filepath.Join(s.dir, "config.txt")))
	g := s.serve()
	try := func(name string, value any) *reply {
		return g.put("acme/resources/it/one?dry_run=true", bodyOf(quote(map[string]any{name: value})))
	}

	try("path", "nest/../page.txt").is(200).has("/state/file", "inside").lists("/state/set", "", "page.txt")
	relative, err := filepath.Rel(s.dir, outside)
	must(t, err)
	for _, path := range []string{
		relative, relative + ".none", "link.txt", "out/secret.txt", "out/none", "config.txt", "tofugate.yaml", ".tofugate/state.key", "terraform.tfstate", ".git/config",
	} {
		try("path", path).fails(422, "invalid").says("main.tf:15: file: the path leads out of the module").hides("marker", s.dir)
	}
	try("template", "${file("+quote(outside)+")}").fails(422, "invalid").says("out of the module").hides("marker")
	try("pattern", "../*/*.txt").fails(422, "invalid").says("out of the module")
	try("pattern", "**").is(200).lists("/state/set", "", "main.tf", "nest/leaf/main.tf", "nest/main.tf", "page.txt")

	for name, value := range map[string]any{"n": 1e15, "range": 1000, "list": make([]int, 2000), "calls": 5000} {
		try(name, value).fails(413, "too_large")
	}
	try("range", 1e9).fails(422, "invalid")
}

func TestACrashAmongPartsWhoseTypeIsNotInTheConfig(t *testing.T) {
	t.Parallel()
	b := backend.New(t, backend.Options{})
	s := newSite(t, fmt.Sprintf(`
providers: {test: {path: "${env.TEST_PROVIDER}", config: {url: %q}}, random: {source: hashicorp/random}}
blueprints: {it: {module: ./it}}`, b.URL))
	// Its top comes last, so that no other create is in flight at the crash.
	s.write("it/main.tf", strings.Replace(pairModule, `"top" {`, `"top" {`+"\ndepends_on = [random_pet.this, test_object.this]", 1))
	g := s.serve()
	g.put("updated/resources/it/one", `{"spec": {"name": "u"}}`).is(201)
	for namespace, cut := range map[string][3]string{"updated": {"PUT", "u-a", "u"}, "made": {"POST", "m-top", "m"}} {
		stall := b.Inject(backend.Fault{Method: cut[0], Name: cut[1], AfterCommit: true, Stall: true})
		g.with("Prefer: respond-async").put(namespace+"/resources/it/one", `{"spec": {"note": "new", "name": "`+cut[2]+`"}}`).is(202)
		receive(t, "the part is written", stall.Arrived)
	}
	g.kill()
	g = g.restart()
	for _, namespace := range []string{"updated", "made"} {
		eventually(t, "it is recovered", func() bool { return g.get(namespace+"/operations").text("/items/0/status") != "running" })
	}

	g.get("updated/resources/it/one/parts").has("/items/1/state/value", "new a false")
	g.patch("updated/resources/it/one", `{"spec": {"note": "new"}}`).is(200).has("/state/value", "new a false")
	g.delete("updated/resources/it/one").is(204)

	// No rule says how to find its top, so that is not made again, and what it reads is kept.
	g.put("made/resources/it/one", `{"spec": {"name": "m"}}`).fails(409, "outcome_unknown").says("/parts/test_object.top?forget=true")
	g.delete("made/resources/it/one/parts/test_object.top?forget=true").is(204)
	g.delete("made/resources/it/one").is(204)
	if left := b.Objects(); len(left) != 1 || left[0].Name != "m-top" {
		t.Errorf("the backend has %+v", left)
	}
}

func TestAStackHasTheFunctionsThatArePure(t *testing.T) {
	t.Parallel()
	g := servePlain(t, randomProvider)
	g.put("acme/stacks/s", `outputs: {net: '${cidrsubnet(yamldecode("a: 10.0.0.0/8").a, 8, 2)}', found: '${contains(["a"], null)}'}`).is(201).
		has("/outputs/net", "10.2.0.0/16").has("/outputs/found", false)
	for _, call := range []string{`file("a")`, `templatestring("a", {})`, "timestamp()", "uuid()", `provider::random::a()`} {
		g.put("acme/stacks/s", "outputs: {o: '${"+call+"}'}").fails(422, "invalid").says("unknown function")
	}
}
