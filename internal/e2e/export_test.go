package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/tofugate/tofugate/internal/testenv"
	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

// requireNoChange holds the files in the workspace to what an export promises.
func (w workspace) requireNoChange() {
	w.t.Helper()
	w.tofu("init")
	w.tofu("validate")
	w.tofu("plan", "-detailed-exitcode", "-input=false")
}

// checkExport exports what is at a path, a namespace or a stack, and requires both CLIs to find it valid
// and to plan no change. Env sets its variables. It returns the answer that held main.tf.
func checkExport(t *testing.T, c *client, path string, env ...string) *reply {
	t.Helper()
	newWorkspaceOf(t, "terraform", env...).checkExport(c, path)
	return newWorkspace(t, env...).checkExport(c, path)
}

// checkExport is the function of that name, for the workspace's CLI alone.
func (w workspace) checkExport(c *client, path string) *reply {
	w.t.Helper()
	config := c.get(path + "/export").is(200)
	w.write("main.tf", config.body)
	w.write("terraform.tfstate", c.get(path+"/tfstate").is(200).body)
	w.requireNoChange()
	return config
}

func TestExport(t *testing.T) {
	t.Parallel()
	b := backend.New(t, backend.Options{})
	s := newSite(t, callerTokens("root", "admin", "revealer")+`  grants:
    - {subjects: [root], namespaces: ["*"], types: ["*"], allow: [write, import, reveal, admin]}
    - {subjects: [admin], namespaces: ["*"], types: ["*"], allow: [write, admin]}
    - {subjects: [revealer], namespaces: ["*"], types: ["*"], allow: [write, reveal]}
blueprints: {pair: {file: pair.yaml}}
`+tenantProvider(fmt.Sprintf(`
regions: [eu, us]
credentials: {file: {path: secret.json}}
config: {url: %q, token: "${secret.token}", label: "${ns}-${region}"}
resources:
  "*": {}
  test_object:
    as: object
    attributes:
      name: {as: title}
      value: {default: "made for ${name}"}
      owner: {value: "${ns}", hidden: true}
      tags.team: {value: "${ns}"}
data: {test_object: {}}`, b.URL))+`  random: {source: hashicorp/random, resources: {"*": {}}}`)
	s.write("secret.json", `{"token": "the-backend-token"}`)
	s.write("pair.yaml", `
inputs: {top: {type: number}}
resources:
  n: {$type: random_integer, min: 1, max: "${input.top}"}
  thing: {$type: object, title: "${name}-${n.result}"}
outputs: {n: "${n.result}"}`)
	g := s.serve()
	variables := []string{"TF_VAR_test_token=x", "TF_VAR_test_us_token=x"}

	t.Run("stack", func(t *testing.T) {
		t.Parallel()
		c := g.in(t).as("key-of-root")
		c.put("acme/stacks/all?input=word=a-secret-word", `
inputs: {word: {type: string, sensitive: true}, size: {type: number, default: 3}}
locals: {base: "port-${port.result}", constant: {list: [1, 2]}}
modules:
  twice:
    inputs: {n: {type: number}}
    resources: {pet: {$type: random_pet, prefix: "n${input.n * 2}"}}
    outputs: {name: "${pet.id}"}
resources:
  port: {$type: random_integer, min: 1, max: 9999, $lifecycle: {prevent_destroy: true, ignore_changes: [keepers.x]}}
  password: {$type: random_password, length: "${input.size + local.constant.list[1]}", keepers: {word: "${input.word}", plain: 1.10}}
  zones: {$for_each: [eu, us], $type: object, $region: "${each.key}", title: "${each.key}-${local.base}", secret: "${password.result}"}
  doubled: {$module: twice, n: "${port.result}"}
  quoting:
    $type: object
    $depends_on: [password]
    title: "say \"${upper(zones.eu.title)}\"\n\\ $${not} %{ if port.result > 0 }yes%{ endif }"
    value: {$json: {pet: "${doubled.name}", ids: "${[for z in [zones.eu.id, zones.us.id] : z]}"}}
    tags: {"a b": {$literal: "${kept}"}}
    rule: [{name: web, port: "${port.result}"}]
  found: {$data: test_object, name: "${zones.eu.title}"}
  nested:
    $type: test_nested
    value: "${found.id}"
    strings: [b, "${doubled.name}"]
    numbers: [3, 1]
    object: {name: only}
    map: {k: {value: v, secret: hidden}}
    single_block: {value: one, list_block: [{key: deep}]}
    set_block: [{value: z}, {value: "${local.base}"}]
  dynamic: {$type: test_dynamic, input: {list: [1, "two", true], port: "${port.result}"}}
  literal: {$type: object, title: literal, secret: written-out}
  harmless: {$type: object, title: harmless, secret: "${doubled.name}"}
outputs: {url: "http://localhost:${port.result}", password: "${password.result}", both: {ids: ["${zones.eu.id}", fixed]}}
`).is(201)
		checkExport(t, c, "acme/stacks/all", variables...).hides("the-backend-token", "title").says(
			`provider = test.us`, `secret = random_password.password.result`, `"eu-${local.base}"`, `upper(test_object.zones_eu.name)`,
			`port = random_integer.port.result`, "rule {", `sensitive("a-secret-word")`, `depends_on = [random_password.password]`,
			"prevent_destroy = true", `keepers["x"]`, `"http://localhost:${random_integer.port.result}"`)
		c.get("acme/operations?limit=1").has("/items/0/kind", "reveal")
		for _, route := range []string{"acme/stacks/all/export", "acme/stacks/all/tfstate", "acme/export", "acme/tfstate"} {
			g.in(t).as("key-of-admin").get(route).fails(403, "forbidden")
			g.in(t).as("key-of-revealer").get(route).fails(403, "forbidden")
		}
		c.get("acme/stacks/none/export").fails(404, "not_found")
	})

	t.Run("write-only", func(t *testing.T) { // The pinned Terraform is older than ephemeral variables.
		t.Parallel()
		c := g.in(t).as("key-of-root")
		c.put("initech/stacks/login", `resources: {login: {$type: test_write_only, password_wo: never-stored, password_version: 1}}`).is(201)
		newWorkspace(t, variables...).checkExport(c, "initech/stacks/login").hides("never-stored").says(`var.test_write_only_login_password_wo`)
	})

	t.Run("namespace", func(t *testing.T) {
		t.Parallel()
		c := g.in(t).as("key-of-root")
		c.put("globex/resources/object/1st", `{"region": "us", "spec": {"title": "first", "secret": "s"}}`).is(201)
		c.put("globex/resources/random_pet/pet", `{"spec": {}, "refs": {"/prefix": "object/1st.title"}}`).is(201)
		c.put("globex/resources/object/plain", `{"spec": {"title": "plain"}, "refs": {"/secret": "object/1st.title"}}`).is(201)
		c.put("globex/resources/object/secret", `{"spec": {"title": "secret"}, "refs": {"/secret": "object/1st.secret"}}`).is(201)
		c.put("globex/resources/pair/two", `{"spec": {"top": 9}}`).is(201)
		c.put("globex/stacks/apart", `resources: {apart: {$type: random_pet}}`).is(201)

		w := newWorkspace(t, variables...)
		cli := &site{t: t, dir: w.dir, env: []string{"TOFUGATE_URL=" + g.url, "TOFUGATE_TOKEN=key-of-root"}}
		if output, code := cli.run("export", "-n", "globex"); code != 0 {
			t.Fatal(output)
		}
		w.requireNoChange()
		newWorkspaceOf(t, "terraform", variables...).checkExport(c, "globex")
		printed(t, w.read("main.tf")).says(`prefix = test_object._1st.name`, `"two-${random_integer.pair_two_n.result}"`).hides("apart")
		if output, code := cli.run("export", "-n", "globex"); code != 1 || !strings.Contains(output, "in the way") {
			t.Errorf("a second export overwrote the first: %s", output)
		}

		b.Inject(backend.Fault{Method: "POST", Name: "lost", Reset: true})
		c.put("globex/resources/object/lost", `{"spec": {"title": "lost"}}`).is(502)
		c.get("globex/export").fails(409, "not_served").says("object/lost")
	})
}

func TestAnExportKeepsTheHostOfASource(t *testing.T) {
	t.Parallel()
	sources := map[string]string{
		"random": "registry.terraform.io/hashicorp/random", "time": "registry.opentofu.org/hashicorp/time", "null": "example.com/acme/null",
	}
	lines := []string{"providers:"}
	for name, source := range sources {
		lines = append(lines, fmt.Sprintf("  %q: {source: %s, path: %q, resources: {'*': {}}}", name, source, testenv.Provider(t, name)))
	}
	g := servePlain(t, strings.Join(lines, "\n"))
	g.put("acme/stacks/all", `resources: {a: {$type: random_pet}, b: {$type: time_static}, c: {$type: null_resource}}`).is(201)
	for cli := range defaultRegistries {
		w := newWorkspaceOf(t, cli)
		for name, source := range sources {
			if !strings.HasPrefix(source, defaultRegistries[cli]) {
				w.mirror(source, testenv.Version(name), testenv.Provider(t, name))
			}
		}
		w.checkExport(g.client, "acme/stacks/all").says(slices.Collect(maps.Values(sources))...)
	}

	// On the way in, a private registry is told from the public ones, and those are not told apart.
	state := g.get("acme/stacks/all/tfstate").is(200).body
	g.post("globex/stacks/all/tfstate", strings.Replace(state, "example.com", "registry.terraform.io", 1)).fails(422, "invalid").says("example.com/acme/null")
	g.delete("acme/stacks/all?forget=true")
	respelt := strings.NewReplacer("example.com", "Example.com:443", "registry.terraform.io", "registry.opentofu.org")
	g.post("globex/stacks/all/tfstate", respelt.Replace(state)).is(201)
}
