package e2e

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

// checkModules runs `check` on one module for each text, whose first line is a comment. Each may call ../child.
func checkModules(t *testing.T, cases [][2]string) (output string, code int) {
	s := newSite(t, "")
	var entries []string
	config := `
providers:
  random: {source: hashicorp/random}
  test: {path: "${env.TEST_PROVIDER}", resources: {test_object: {attributes: {owner: {hidden: true}}}}}
blueprints:
`
	s.write("child/main.tf", "variable \"size\" {}\noutput \"size\" { value = var.size }\n")
	for i, c := range cases {
		entries = append(entries, fmt.Sprintf("  m%d: {module: ./m%d}\n", i, i))
		s.write(fmt.Sprintf("m%d/main.tf", i), "# a comment\n"+strings.ReplaceAll(c[0], "; ", "\n"))
	}
	s.configure(config + strings.Join(entries, ""))
	output, code = s.run("check", "--config", s.config)
	for i, c := range cases {
		line, text, _ := strings.Cut(c[1], " ")
		found := false
		for printed := range strings.Lines(output) {
			found = found || strings.Contains(printed, fmt.Sprintf("/m%d/main.tf:%s:", i, line)) && strings.Contains(printed, text)
		}
		if !found {
			t.Errorf("%s: want line %s in:\n%s", c[0], c[1], output)
		}
	}
	return output, code
}

func TestCheckNamesWhatItRefusesInAModule(t *testing.T) {
	t.Parallel()
	const pet, child = `resource "random_pet" "a" {; `, `module "c" {; source = "../child"; `
	_, code := checkModules(t, [][2]string{
		{pet + `provisioner "local-exec" {}; }`, "3 a provisioner block is not supported"},
		{pet + `connection {}; }`, "3 a connection block is not supported"},
		{`removed {; from = random_pet.a; provisioner "local-exec" {}; }`, "4 a provisioner block is not supported"},
		{`provider "random" { seed = 1 }`, "2 a provider block with settings"},
		{`provider "random" { alias = "b" }`, "2 aliases are not supported"},
		{pet + `provider = random.b; }`, "3 aliases are not supported"},
		{child + `size = 1; providers = { random = random.b }; }`, "5 aliases are not supported"},
		{`terraform {; required_providers {; random = { configuration_aliases = [random.b] }; }; }`, "4 configuration_aliases"},
		{`terraform {; required_providers {; random = { version = "< 2" }; }; }; ` + pet + `}`, "4 wants hashicorp/random < 2"},
		{`terraform { required_version = "< 1" }`, "2 required_version"},
		{`terraform { experiments = [x] }`, "2 experiments is not supported"},
		{`terraform {; encryption {}; }`, "3 encryption block is not supported"},
		{`action "a" "b" {}`, "2 action block is not supported"},
		{`resource "aws_vpc" "a" {}`, "2 needs the provider hashicorp/aws"},
		{`resource "random_pets" "a" {}`, `2 did you mean "random_pet"`},
		{`data "terraform_remote_state" "a" {}`, "2 terraform_remote_state is not supported"},
		{`resource "random_pet" "é" {}`, "2 ASCII"},
		{pet + `}; ` + pet + `}`, "4 declared at main.tf:2 too"},
		{pet + `lengt = 1; }`, `3 did you mean "length"`},
		{pet + `keepers {}; }`, "3 is an argument"},
		{`resource "test_object" "a" {; name = "a"; rule = []; }`, "4 is a block"},
		{`resource "test_object" "a" {; name = "a"; dynamic "rule" { for_each = [] }; }`, "4 one content block"},
		{`resource "test_object" "a" {; name = "a"; rule "first" {}; }`, "4 a rule block takes 0 label(s), not 1"},
		{`resource "test_nested" "a" {; lifecycle { ignore_changes = [set_block[0].value] }; }`, "3 not supported inside a set"},
		{`resource "random_integer" "a" { min = 1 }`, "2 requires max"},
		{pet + `count = 1; for_each = {}; }`, "4 cannot go together"},
		{pet + `length = count.index; }`, "3 only in a block with count"},
		{pet + `prefix = self.id; }`, "3 only in a postcondition"},
		{pet + `lifecycle { destroy = false }; }`, "3 destroy is not supported"},
		{pet + `lifecycle { prevent_destroy = local.a }; }`, "3 written out"},
		{pet + `lifecycle { ignore_changes = [nothing] }; }`, "3 has no attribute nothing"},
		{pet + `lifecycle { replace_triggered_by = [var.a] }; }`, "3 takes the resources"},
		{pet + `}; output "o" { value = random_pet.a.name }`, "4 has no attribute name"},
		{`resource "test_object" "a" { name = "a" }; output "o" { value = test_object.a.owner }`, "3 hide owner"},
		{`locals { a = var.none }`, "2 var.none is not declared"},
		{`locals { a = lengt([]) }`, `2 did you mean "length"`},
		{`locals { a = provider::random::none() }`, "2 unknown function"},
		{`locals { a = module.c.size }; ` + child + `size = local.a; }`, "2 a cycle: local.a -> module.c.output.size"},
		{child + `}`, "2 requires the argument size"},
		{child + `size = 1; sise = 1; }`, "5 has no variable sise"},
		{child + `size = 1; }; locals { a = module.c.none }`, "6 has no output none"},
		{`module "c" { source = var.source }`, "2 written out"},
		{`module "c" { source = "./" }`, "2 cannot call itself"},
		{`module "c" { source = "./none" }`, "2 cannot read the module"},
		{`variable "a" {; type = number; default = "x"; }`, "4 does not fit its type"},
		{`moved {; from = random_pet.a; to = module.b; }`, "2 both be resources"},
		{pet + `}; removed { from = random_pet.a }`, "4 still declared"},
		{`import {; to = random_pet.a; id = "a"; }`, "3 that is declared"},
		{pet + `}; import {; to = random_pet.a; identity = {}; }`, "6 identity is not supported"},
		{`output "o" {`, "2 Unclosed"},
	})
	if code != 1 {
		t.Errorf("check exits with %d", code)
	}
}

func TestCheckWarnsOfWhatItIgnoresInAModule(t *testing.T) {
	t.Parallel()
	output, code := checkModules(t, [][2]string{
		{`terraform {; backend "s3" {}; }`, "3 the backend block is ignored"},
		{`terraform {; cloud {}; }`, "3 the cloud block is ignored"},
		{`terraform {; provider_meta "random" {}; }; provider "random" {}`, "3 the provider_meta block is ignored"},
		{`output "o" {; value = 1; ephemeral = true; }`, "2 no part of the state"},
		{`moved {; from = random_pet.a; to = random_id.a; }`, "2 cannot change a type"},
	})
	if code != 0 {
		t.Error(output)
	}
}

func TestAModuleNeedsOneProviderOfEachSource(t *testing.T) {
	t.Parallel()
	s := newSite(t, `
providers:
  prod: {source: hashicorp/random}
  staging: {source: hashicorp/random, resources: {random_id: {}}}
blueprints: {it: {module: ./it}}`)
	s.write("it/main.tf", `resource "random_pet" "a" {}`)
	s.printsAndExits(1, "check", "main.tf:1:1: random_pet could come from the provider prod or staging")
}

func TestAModuleAsWindowsSavesIt(t *testing.T) {
	t.Parallel()
	const text = "# é\r\noutput \"word\" {\r\n  value = \"é\"\r\n}\r\n"
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	must(t, err)
	s := newSite(t, "blueprints: {marked: {module: ./marked}, wide: {module: ./wide}}")
	s.write("marked/main.tf", "\uFEFF"+text)
	s.write("marked/more.tf.json", "\uFEFF{}")
	s.write("marked/._main.tf", "what macOS leaves")
	s.write("wide/main.tf", wide)
	g := s.serve()
	for _, name := range []string{"marked", "wide"} {
		g.put("acme/resources/"+name+"/one", `{"spec": {}}`).is(201).has("/state/word", "é")
	}
}
