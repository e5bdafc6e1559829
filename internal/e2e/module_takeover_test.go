package e2e

import (
	"path/filepath"
	"strings"
	"testing"
)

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
resource "terraform_data" "secret" { input = sensitive("marker") }
output "pet" { value = random_pet.this.id }
output "secret" { value = terraform_data.secret.output }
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
  importing: {module: ./importing}
  pinned: {module: ./it, inputs: {name: {value: "${ns}-${name}"}}}
`)
	s.write("it/main.tf", text)
	s.write("importing/main.tf", text+"resource \"random_integer\" \"n\" {\nmin = 1\nmax = 9\n}\nimport {\nto = random_integer.n\nid = \"5,1,9\"\n}")
	g := s.serve()
	admin := g.as("key-of-admin")
	take := func(c *client, path, module, spec string) *reply {
		query := strings.TrimSuffix("?module="+strings.ReplaceAll(module, `"`, "%22"), "?module=")
		return c.post("acme/resources/"+path+"/tfstate"+query, `{"spec": `+spec+`, "tfstate": `+state+`}`)
	}
	const b = `module.it["b"]`

	take(g.as("key-of-writer"), "it/b", b, `{"name": "b"}`).fails(403, "forbidden")
	take(admin, "random_pet/b", b, `{}`).says("not a Terraform module")
	take(admin, "it/b", "module.it", `{"name": "b"}`).fails(422, "invalid").says(`has no resource in module.it; it has some in module.it[`)
	take(admin, "it/b", "", `{"name": "b"}`).fails(422, "invalid").says("random_pet.other: the module does not declare it")
	take(admin, "it/b", b, `{"name": "other"}`).fails(422, "invalid").says("random_pet.this: with this spec the module would replace it")
	take(admin, "pinned/b", b, `{}`).fails(422, "invalid").says("would replace it")
	take(admin, "pinned/a", `module.it["acme-a"]`, `{"note": "second"}`).fails(422, "invalid").says("would update it")
	admin.post("acme/resources/it/b/tfstate", `{"spec": {"name": "b"}}`).fails(422, "invalid").says("/tfstate")
	take(admin, "importing/b", b+"&dry_run=true", `{"name": "b"}`).is(200).says("its next write will import random_integer.n")
	admin.get("acme/resources").is(200).lists("/items", "/name")

	pet := readState(t, state, "").outputs["pet"]
	take(admin, "it/b", b, `{"name": "b"}`).is(201).has("/state/pet", pet).has("/revision", 1).lacks("/outdated").hides("marker")
	admin.get("acme/resources/it/b/parts").is(200).hides("marker")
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

func TestTakingOverIntoARegion(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.write("main.tf", `resource "random_pet" "this" {}`)
	w.tofu("init")
	w.tofu("apply", "-auto-approve")
	s := newSite(t, "providers: {random: {source: hashicorp/random, regions: [eu, us]}}\nblueprints: {it: {module: ./it}}")
	s.write("it/main.tf", w.read("main.tf"))
	g := s.serve()
	s.env = append(s.env, "TOFUGATE_URL="+g.url, "TOFUGATE_NAMESPACE=acme")
	if output, code := s.run("state", "import-tfstate", "it/far", filepath.Join(w.dir, "terraform.tfstate"), "--region", "us"); code != 0 {
		t.Fatal(output)
	}
	g.put("acme/resources/it/far", `{"region": "us", "spec": {}}`).is(200).has("/region", "us").has("/revision", 1)
	g.put("acme/resources/it/near", `{"spec": {}}`).is(201).has("/region", "eu")
	newWorkspace(t).checkExport(g.client, "acme").says("random = random.us")
}

// The id of a local_file is the hash of its content.
func TestTakingOverFilesThatAreAlike(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.write("main.tf", "resource \"local_file\" \"this\" {\ncount = 2\ncontent = \"same\"\nfilename = \""+t.TempDir()+"/${count.index}\"\n}")
	w.tofu("init")
	w.tofu("apply", "-auto-approve")
	g := servePlain(t, "providers: {local: {source: hashicorp/local}}\nblueprints: {it: {module: "+quote(w.dir)+"}}")
	g.post("acme/resources/it/one/tfstate", `{"spec": {}, "tfstate": `+w.read("terraform.tfstate")+`}`).is(201).lacks("/outdated")
}
