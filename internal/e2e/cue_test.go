package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tofugate/tofugate/internal/testenv"
)

// cueDir is a directory with a gateway's definitions in it, for the real cue to read.
type cueDir struct {
	t   *testing.T
	dir string
}

func newCueDir(t *testing.T, g *gateway) cueDir {
	d := cueDir{t, t.TempDir()}
	if out, code := g.site.run("cue", "--url", g.url, "--token", "owner", "-o", filepath.Join(d.dir, "tofugate.cue")); code != 0 {
		t.Fatalf("tofugate cue exits with %d:\n%s", code, out)
	}
	return d
}

// run gives cue the definitions and one more file of their package.
func (d cueDir) run(source string, args ...string) (string, error) {
	must(d.t, os.WriteFile(filepath.Join(d.dir, "main.cue"), []byte("package stack\n"+source), 0o600))
	cmd := exec.Command(testenv.Tool(d.t, "cue"), append(args, "tofugate.cue", "main.cue")...)
	cmd.Dir, cmd.Env = d.dir, []string{"HOME=" + d.dir}
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func cueVets(t *testing.T, g *gateway) {
	d := newCueDir(t, g)
	for name, member := range soundMembers {
		if out, err := d.run("#Stack & "+oneMember(member), "vet", "-c"); err != nil {
			t.Errorf("%s: %s", name, out)
		}
	}
	for name, faulty := range faultyMembers {
		if out, err := d.run("#Stack & "+oneMember(faulty.member), "vet", "-c"); err == nil || !strings.Contains(out, faulty.key) {
			t.Errorf("%s: it ends with %v, and prints %s", name, err, out)
		}
	}
	for source, want := range map[string]string{
		`a: #Resource.random_pet & {lengthy: 2}`:                             "a.lengthy: field not allowed",
		`a: #Resource.random_pet & {length: "2"}`:                            "mismatched types string and number",
		`a: #Resource.test_nested & {list_block: [{valeu: "v"}]}`:            "a.list_block.0.valeu: field not allowed",
		`a: #Resource.test_nested & {list_blok: []}`:                         "a.list_blok: field not allowed",
		`a: #Resource.random_integer & {min: 1}`:                             "a.max: field is required",
		`a: #Resource.random_pet & {$lifecycle: prevent_destroy: "yes"}`:     "mismatched types string and bool",
		`a: #Resource.random_pet & {prefix: {$literal: "a", $json: "b"}}`:    "field not allowed",
		`a: #Data.tls_public_key & {$import: "a"}`:                           "a.$import: field not allowed",
		`a: #Ephemeral.random_password & {length: 8, $from: "b"}`:            "a.$from: field not allowed",
		"#Pair: {pet: #Resource.random_pet}\n" + `a: #Pair & {$from: "old"}`: "a.$from: field not allowed",
		`#Stack & {resource: {}}`:                                            "resource: field not allowed",
		`#Stack & {resources: input: #Resource.random_pet}`:                  "resources.input: field not allowed",
	} {
		if out, err := d.run(source, "vet", "-c"); err == nil || !strings.Contains(out, want) {
			t.Errorf("%s ends with %v, and prints %s", source, err, out)
		}
	}
}

// cueEstate has a member at each kind of address.
const cueEstate = `
#Site: {
	#Group
	_host: string
	key: #Resource.tls_private_key & {algorithm: "ED25519"}
	pin: #Resource.random_integer & {min: 1000, max: 9999, seed: _host}
}

#Stack & {
	refresh: "1h"
	resources: {
		port: #Resource.random_integer & {min: 20000, max: 29999, seed: "web"}
		shop: #Site & {_host: "shop.example"}
		shards: {
			for region in ["north", "south-west"] {
				(region): #Resource.random_pet & {prefix: region}
			}
		}
		workers: [for size in [1, 2] {#Resource.random_pet & {length: size}}]
		public: #Data.tls_public_key & {private_key_pem: "${shop.key.private_key_pem}"}
		adopted: #Resource.random_integer & {min: 1, max: 10, $import: "5,1,10"}
	}
	outputs: {port: "${port.result}", adopted: "${adopted.result}", algorithm: "${public.algorithm}"}
}
`

func cueApplies(t *testing.T, g *gateway) {
	d, owner := newCueDir(t, g), g.as("owner").in(t)
	const stack = "acme/stacks/estate"
	apply := func(source string) *reply {
		document, err := d.run(source, "export")
		if err != nil {
			t.Fatalf("cue export: %s", document)
		}
		return owner.put(stack, document).has("/outputs/port", 26720).has("/outputs/adopted", 5).has("/outputs/algorithm", "ED25519")
	}
	holds := func(want ...string) {
		t.Helper()
		want = append(want, "adopted", "public", "shards.north", `shards."south-west"`, "workers[0]", "workers[1]")
		got := owner.get(stack+"/resources").is(200).each("/items", "/address")
		if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
			t.Errorf("the addresses are %q, not %q", got, want)
		}
	}
	apply(cueEstate).has("/summary/import", 1)
	holds("port", "shop.key", "shop.pin")

	renamed := strings.NewReplacer(
		"port: #Resource.random_integer & {", `listen: #Resource.random_integer & {$from: "port", `, "${port.", "${listen.",
		"shop: #Site & {", `store: #Site & {$from: "shop", `, "${shop.", "${store.",
	)
	apply(renamed.Replace(cueEstate)).has("/summary/move", 3).has("/summary/create", 0).has("/summary/delete", 0)
	holds("listen", "store.key", "store.pin")
}

// The web ACL repeats its blocks thousands of times, and the other types are there for their number.
func TestCUEDefinesEveryAWSType(t *testing.T) {
	t.Parallel()
	s := newSite(t, `providers: {aws: {source: hashicorp/aws, resources: {"*": {}}, data: {"*": {}}, ephemeral: {"*": {}}}}`)
	s.plain = true
	d := cueDir{t, s.dir}
	if out, code := s.run("cue", "--config", s.config, "-o", "tofugate.cue"); code != 0 {
		t.Fatalf("tofugate cue exits with %d:\n%s", code, out)
	}
	if size := len(readText(t, filepath.Join(s.dir, "tofugate.cue"))); size > 8<<20 {
		t.Errorf("the definitions have %d bytes", size)
	}
	const source = `
_quiet: {cloudwatch_metrics_enabled: false, metric_name: "m", sampled_requests_enabled: false}
#Stack & {resources: {
	me: #Data.aws_caller_identity
	logs: #Resource.aws_s3_bucket & {bucket: "logs-${me.account_id}", tags: team: "web"}
	acl: #Resource.aws_wafv2_web_acl & {
		name: "web", scope: "REGIONAL", default_action: allow: {}, visibility_config: _quiet
		rule: [{
			name: "abroad", priority: 1, action: block: {}, visibility_config: _quiet
			statement: not_statement: statement: [{geo_match_statement: {country_codes: ["NL"]}}]
		}]
	}
}}
`
	if out, err := d.run(source, "vet", "-c"); err != nil {
		t.Errorf("cue vet: %s", out)
	}
	out, err := d.run(strings.Replace(source, `country_codes: ["NL"]`, "", 1), "vet", "-c")
	if err == nil || !strings.Contains(out, "country_codes: field is required") {
		t.Errorf("without a required attribute, cue vet ends with %v, and prints %s", err, out)
	}
}
