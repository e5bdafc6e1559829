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
resource "random_pet" "this" {}
resource "test_object" "this" {
  for_each = toset(["a", "b"])
  name     = "${var.name}-${each.key}"
  value    = "${coalesce(var.note, "null")} ${var.zone} ${var.debug}"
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
		g.put(path, `{"spec": {"comment": null}}`).is(200).has("/state/value", "null one false").has("/spec/comment", nil)
		g.patch(path, `{"spec": {}}`).is(200).has("/state/value", "null one false").has("/revision", 2)
		g.patch(path, `{"spec": {"comment": null}}`).is(200).has("/state/value", "none one false")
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
	s.write("it/inner/main.tf", `
variable "given" {}
variable "typed" { type = map(string) }
output "joined" { value = join("-", var.given.a) }
output "plain" { value = var.given.plain }
`)
	g := s.serve()
	const path = "acme/resources/it/one"
	body := func(mode string) string {
		return `{"spec": {"secret": "marker1", "password": "marker2", "token": "marker3", "mode": "` + mode + `"}}`
	}
	markers := []string{"marker1", "MARKER1", "marker2", "marker3"}
	for mode, text := range map[string]string{"validation": "withheld", "number": "withheld", "type": "withheld", "ephemeral": "cannot take an ephemeral value"} {
		g.put(path, body(mode)).fails(422, "invalid").says(text).hides(markers...)
	}
	g.put(path+"?dry_run=true", body("")).is(200).hides(markers...)
	g.put(path, body("")).is(201).hides(markers...).has("/state/plain", "shown").
		lists("/redacted", "", "/spec/secret", "/state/through_a_resource", "/state/copied", "/state/digest")
	g.get(path + "/parts").is(200).hides(markers...)
	g.get(path+"?reveal=true").has("/spec/secret", "marker1").has("/state/copied", "MARKER1").hides("marker2", "marker3")
	g.get(path+"/export").is(200).says("var.it_one_password").hides("marker2", "marker3")
	if sent := b.Objects()[0].SecretWO; sent != "marker2/marker3" {
		t.Errorf("the write-only value was %q", sent)
	}
	if log := strings.ToLower(g.logs()); strings.Contains(log, "marker") {
		t.Error("the log has a secret")
	}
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

func TestTakingOverOneModuleOfAState(t *testing.T) {
	t.Parallel()
	const text = `
variable "name" {}
variable "note" { default = "first" }
variable "extra" { default = 0 }
resource "random_pet" "this" { prefix = var.name }
resource "terraform_data" "note" {
  count = 1 + var.extra
  input = var.note
  lifecycle { prevent_destroy = true }
}
output "pet" { value = random_pet.this.id }
`
	w := newWorkspace(t)
	w.write("it/main.tf", text)
	w.write("main.tf", `
resource "random_pet" "other" {}
module "it" {
  source   = "./it"
  for_each = toset(["acme-a", "b", "c"])
  name     = each.key
}
output "pet" { value = module.it["b"].pet }`)
	w.tofu("init")
	w.tofu("apply", "-auto-approve")
	state := w.read("terraform.tfstate")

	s := newSite(t, callerTokens("admin", "writer")+`  grants:
    - {subjects: [admin], namespaces: [acme], types: ["*"], allow: [admin, import, write, reveal]}
    - {subjects: [writer], namespaces: [acme], types: ["*"], allow: [write]}
providers: {random: {source: hashicorp/random, resources: {random_pet: {}}}}
blueprints:
  it: {module: ./it}
  pinned: {module: ./it, inputs: {name: {value: "${ns}-${name}"}}}
`)
	s.write("it/main.tf", text)
	g := s.serve()
	admin := g.as("key-of-admin")
	take := func(c *client, path, module, spec string) *reply {
		query := strings.TrimSuffix("?module="+strings.ReplaceAll(module, `"`, "%22"), "?module=")
		return c.post("acme/resources/"+path+"/tfstate"+query, `{"spec": `+spec+`, "tfstate": `+state+`}`)
	}
	const b = `module.it["b"]`

	take(g.as("key-of-writer"), "it/b", b, `{"name": "b"}`).fails(403, "forbidden")
	take(admin, "random_pet/b", b, `{}`).says("not a Terraform module")
	take(admin, "it/b", "module.it", `{"name": "b"}`).fails(422, "invalid").says("has no resource in module.it")
	take(admin, "it/b", "", `{"name": "b"}`).fails(422, "invalid").says("random_pet.other: the module does not declare it")
	take(admin, "it/b", b, `{"name": "other"}`).fails(422, "invalid").says("random_pet.this: with this spec the module would replace it")
	take(admin, "pinned/b", b, `{}`).fails(422, "invalid").says("would replace it")
	take(admin, "pinned/a", `module.it["acme-a"]`, `{"note": "second"}`).fails(422, "invalid").says("would update it")
	admin.post("acme/resources/it/b/tfstate", `{"spec": {"name": "b"}}`).fails(422, "invalid").says("/tfstate")
	take(admin, "it/b", b+"&dry_run=true", `{"name": "b"}`).is(200)
	admin.get("acme/resources").is(200).lists("/items", "/name")

	pet := readState(t, state, "").outputs["pet"]
	take(admin, "it/b", b, `{"name": "b"}`).is(201).has("/state/pet", pet).has("/revision", 1).lacks("/outdated")
	take(admin, "it/b", b, `{"name": "b"}`).fails(409, "already_exists")
	take(admin, "it/again", b, `{"name": "b"}`).is(422).says("terraform_data.note[0]")
	admin.delete("acme/resources/it/b").fails(409, "destroy_not_allowed")
	admin.put("acme/resources/it/b", `{"spec": {"name": "b"}}`).is(200).has("/revision", 1)
	take(admin, "it/c", `module.it["c"]`, `{"name": "c", "note": "second", "extra": 1}`).is(201).has("/outdated", true).
		says("its next write will update terraform_data.note[0]", "create terraform_data.note[1]")
	admin.patch("acme/resources/it/c", `{}`).is(200).lacks("/outdated")

	s.env = append(s.env, "TOFUGATE_URL="+g.url, "TOFUGATE_TOKEN=key-of-admin", "TOFUGATE_NAMESPACE=acme")
	out := newWorkspace(t)
	for _, args := range [][]string{
		{"state", "import-tfstate", "pinned/a", filepath.Join(w.dir, "terraform.tfstate"), "--module", `module.it["acme-a"]`, "--spec", s.write("spec.yaml", "note: first")},
		{"export", "pinned/a", "--dir", out.dir},
	} {
		if output, code := s.run(args...); code != 0 {
			t.Fatal(args, output)
		}
	}
	out.tofu("init")
	out.tofu("plan", "-detailed-exitcode")

	// The namespace's export has a call for each instance.
	out.write("main.tf", admin.get("acme/export").is(200).says(`module "it_b"`, `module "it_c"`, `module "pinned_a"`).body)
	out.write("terraform.tfstate", admin.get("acme/tfstate").is(200).body)
	out.tofu("init")
	out.tofu("plan", "-detailed-exitcode")
	g.as("key-of-writer").get("acme/resources/it/b/export").fails(403, "forbidden")
}
