package e2e

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tofugate/tofugate/internal/testenv"
)

// sdkTour is what each example prints.
const sdkTour = `create: 2030-01-08T00:00:00Z
get: ready
update: 2030-01-15T00:00:00Z
patch: 2030-01-22T00:00:00Z from 2030-01-01T00:00:00Z
dry run: update
import: 2030-06-04T00:00:00Z
list: launch 21
list: review 3
202: creating
operation: succeeded
error: invalid /spec/days must be at most 365
delete: 204
`

const (
	goExample         = "../../examples/sdk-go"
	typeScriptExample = "../../examples/sdk-typescript"
	nodeTools         = "../testenv/node"
)

// runTool runs a program that must succeed, with nothing to download and nobody to report to.
func runTool(t *testing.T, dir string, env []string, command ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "GOPROXY=off", "GOWORK=off", "GOFLAGS=-buildvcs=false "+os.Getenv("GOFLAGS"), "CGO_ENABLED=0",
		"npm_config_update_notifier=false", "REDOCLY_TELEMETRY=off", "REDOCLY_SUPPRESS_UPDATE_NOTICE=true")
	cmd.Env = append(cmd.Env, env...)
	var output, errorOutput strings.Builder
	cmd.Stdout, cmd.Stderr = &output, &errorOutput
	if err := cmd.Run(); err != nil {
		t.Fatalf("%s: %v\n%.6000s%.6000s", command, err, &output, &errorOutput)
	}
	return output.String()
}

func TestGoSDKExample(t *testing.T) {
	t.Parallel()
	testenv.GoModules(t, goExample)
	s := exampleSite(t, "sdk-go")
	g := s.serve()
	s.write("gateway/openapi.json", g.get("/openapi.json").is(200).body)
	runTool(t, s.dir, nil, "go", "generate", "./...")
	if diff := cmp.Diff(sdkTour, runTool(t, s.dir, []string{"TOFUGATE_URL=" + g.url, "TOFUGATE_TOKEN="}, "go", "run", ".")); diff != "" {
		t.Error(diff)
	}
}

func TestSDKsCallAModuleWithItsTypes(t *testing.T) {
	t.Parallel()
	g := exampleSite(t, "quickstart").serve()
	described, env := g.get("/openapi.json?types=certificate").is(200).body, []string{"TOFUGATE_URL=" + g.url}

	testenv.GoModules(t, goExample)
	s := exampleSite(t, "sdk-go")
	s.write("gateway/openapi.json", described)
	s.write("main.go", readText(t, "testdata/sdk/module.go.txt"))
	runTool(t, s.dir, nil, "go", "generate", "./...")
	printed := runTool(t, s.dir, env, "go", "run", ".")

	s = typeScriptSite(t)
	s.write("openapi.json", described)
	s.write("main.ts", readText(t, "testdata/sdk/module.ts"))
	runTool(t, s.dir, nil, "npm", "run", "generate")
	printed += runTool(t, s.dir, env, "npm", "start", "--silent")
	if printed != strings.Repeat("a.example, NL 7\n", 2) {
		t.Error("the programs print ", printed)
	}
}

func typeScriptSite(t *testing.T) *site {
	modules := testenv.NodeModules(t, typeScriptExample)
	s := newSite(t, "")
	for _, name := range []string{"tofugate.yaml", "package.json", "tsconfig.json", "main.ts"} { // and no node_modules
		content, err := os.ReadFile(filepath.Join(typeScriptExample, name))
		must(t, err)
		s.write(name, string(content))
	}
	must(t, os.Symlink(modules, filepath.Join(s.dir, "node_modules")))
	return s
}

func TestTypeScriptSDKExample(t *testing.T) {
	t.Parallel()
	s := typeScriptSite(t)
	g := s.serve()
	s.write("openapi.json", g.get("/openapi.json").is(200).body)
	runTool(t, s.dir, nil, "npm", "run", "generate")
	printed := runTool(t, s.dir, []string{"TOFUGATE_URL=" + g.url, "TOFUGATE_TOKEN=example-token"}, "npm", "start", "--silent")
	if diff := cmp.Diff(sdkTour, printed); diff != "" {
		t.Error(diff)
	}
}

// wideConfig serves every type of six providers, and beside them names that generators trip over.
const wideConfig = `
auth:
  tokens: [{subject: example, sha256: %x}]
  grants: # nothing is ever sent to a backend
    - {subjects: [example], namespaces: ["*"], types: ["random_*"], allow: [write]}
    - {subjects: [example], namespaces: ["*"], types: ["*"], allow: [admin]}
providers:
  random: {source: hashicorp/random, resources: {"*": {}}}
  tls: {source: hashicorp/tls, resources: {"*": {}}, data: {"*": {}}}
  postgresql: {source: cyrilgdn/postgresql, resources: {"*": {}}, data: {"*": {}}}
  vault: {source: hashicorp/vault, config: {address: "http://127.0.0.1:1"}, resources: {"*": {}}, data: {"*": {}}}
  grafana: {source: grafana/grafana, resources: {"*": {}}, data: {"*": {}}}
  aws: {source: hashicorp/aws, resources: {"*": {}}}
  time:
    source: hashicorp/time
    resources: {time_offset: {as: a-b}, time_sleep: {as: a_b}, time_static: {as: 2fa}, time_rotating: {as: resource2}}
  test:
    path: ${env.TEST_PROVIDER}
    regions: [eu-1, eu_1]
    resources:
      test_dynamic: {as: problem}
      test_write_only: {as: client}
      test_identity: {as: operation}
      test_versioned: {as: type_spec}
      test_nested:
        as: resource
        attributes:
          single: {as: a_1}
          single_block: {as: a1}
          list: {as: a-1}
          value: {as: A1, enum: [x]}
      test_object:
        as: type
        attributes:
          name: {as: type, enum: [client, a-b, a_b, "1", ""]}
          value: {as: Type, enum: [client, resource]}
          owner: {as: func}
          tags.additional_properties: {max_length: 9}
          tags.get: {max_length: 9}
    data: {test_object: {as: data}, test_process: {as: type}}
`

var (
	awkwardTypes = []string{"resource", "resource2", "problem", "type", "type_spec", "client", "operation", "data", "a-b", "a_b", "2fa"}
	// The first four have the deepest and the most repetitive schemas of aws.
	awsSample = []string{
		"aws_quicksight_dashboard", "aws_wafv2_web_acl", "aws_medialive_channel", "aws_lexv2models_intent",
		"aws_s3_bucket", "aws_instance", "aws_iam_role", "aws_api_gateway_resource",
	}
)

func TestAGatewayWithThousandsOfTypes(t *testing.T) {
	t.Parallel()
	g := servePlain(t, fmt.Sprintf(wideConfig, sha256.Sum256([]byte("example-token"))))
	sample := strings.Join(slices.Concat(awkwardTypes, awsSample), ",")

	t.Run("the Go client compiles", func(t *testing.T) {
		t.Parallel()
		testenv.GoModules(t, goExample)
		names := []string{sample}
		for _, name := range g.in(t).as("example-token").get("/v1/types").is(200).each("/items", "/name") {
			if !strings.HasPrefix(name, "aws_") {
				names = append(names, name)
			}
		}
		s := exampleSite(t, "sdk-go")
		text := g.in(t).get("/openapi.json?types=" + strings.Join(names, ",")).is(200).body
		s.write("gateway/openapi.json", text)
		runTool(t, s.dir, nil, "go", "generate", "./...")
		// Vet type-checks as the compiler does, in a tenth of the time that machine code would take
		// for a million lines. It needs one analyzer named, or it runs them all.
		runTool(t, s.dir, nil, "go", "vet", "-atomic", "./gateway")

		generated, err := os.ReadFile(filepath.Join(s.dir, "gateway", "client.gen.go"))
		must(t, err)
		for _, name := range []string{
			"RandomPet", "TlsPrivateKey", "PostgresqlRole", "VaultPolicy", "GrafanaFolder", "AwsWafv2WebAcl",
			"Resource2", "Resource3", "Problem", "Type2", "AB", "AB2", "Type2fa",
		} {
			if !strings.Contains(string(generated), "\nfunc NewCreate"+name+"Request(") {
				t.Errorf("the client cannot create a %s", name)
			}
		}
		if strings.Contains(string(generated), "float32") {
			t.Error("the client has a float32")
		}
	})

	t.Run("Redocly passes", func(t *testing.T) {
		t.Parallel()
		redocly := filepath.Join(testenv.NodeModules(t, nodeTools), ".bin", "redocly")
		served := filepath.Join(t.TempDir(), "served.yaml")
		text := g.in(t).get("/openapi.yaml?types=random_password,tls_self_signed_cert,postgresql_role,vault_mount,grafana_folder," + sample).is(200).body
		must(t, os.WriteFile(served, []byte(text), 0o600))
		runTool(t, ".", nil, redocly, "lint", "--format=stylish", "--config=testdata/redocly.yaml", "../../openapi.yaml", served)
	})

	t.Run("a repeated block is defined once", func(t *testing.T) {
		t.Parallel()
		text := g.in(t).get("/openapi.json?types=aws_wafv2_web_acl").is(200).body
		var document struct {
			Components struct{ Schemas map[string]json.RawMessage }
		}
		must(t, json.Unmarshal([]byte(text), &document))
		if len(text) > 512<<10 {
			t.Errorf("the document has %d bytes", len(text))
		}
		for name := range document.Components.Schemas {
			if len(name) > 100 {
				t.Errorf("nobody can read the name %s", name)
			}
		}
	})

	t.Run("the browser creates a resource", func(t *testing.T) {
		t.Parallel()
		modules, chromium := testenv.NodeModules(t, nodeTools), testenv.Chromium(t)
		c := g.in(t)
		c.get("/docs/swagger-ui.css").is(200)
		c.get("/docs/index.html").fails(404, "not_found")
		protected := servePlain(t, randomProvider+callerTokens("a")+`  protect: [openapi]
  grants: [{subjects: [a], namespaces: ["*"], types: ["*"], allow: [write]}]`)
		// `go test -artifacts` keeps the screenshot.
		runTool(t, ".", []string{"NODE_PATH=" + modules},
			testenv.Node(t), "testdata/browser.cjs", chromium, g.url, filepath.Join(t.ArtifactDir(), "docs.png"), protected.url)
		c.as("example-token").get("acme/resources/random_pet/rex").is(200).has("/spec/length", 3)
	})
}
