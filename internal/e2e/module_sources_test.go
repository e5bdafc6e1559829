package e2e

import (
	"archive/zip"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/tofugate/tofugate/internal/testenv"
)

// moduleRegistry stands in for a registry. It has two versions of acme/word/any, and returns the CLI's settings for it.
func moduleRegistry(t *testing.T) (*httptest.Server, string) {
	routes := http.NewServeMux()
	routes.HandleFunc("/acme/word/any/versions", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"modules": [{"versions": [{"version": "1.2.0"}, {"version": "2.0.0"}]}]}`)
	})
	routes.HandleFunc("/acme/word/any/{version}/download", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-Terraform-Get", "./module.zip")
		w.WriteHeader(http.StatusNoContent)
	})
	routes.HandleFunc("/acme/word/any/{version}/module.zip", func(w http.ResponseWriter, r *http.Request) {
		archive := zip.NewWriter(w)
		_ = archive.AddFS(fstest.MapFS{ // the CLI reports a broken one
			"word.txt":      {Data: []byte("v" + r.PathValue("version")), Mode: 0o644},
			"main.tf":       {Data: []byte("module \"inner\" { source = \"./inner\" }\noutput \"word\" { value = module.inner.word }"), Mode: 0o644},
			"inner":         {Mode: fs.ModeDir | 0o755},
			"inner/main.tf": {Data: []byte(`output "word" { value = file("${path.module}/../word.txt") }`), Mode: 0o644},
		})
		_ = archive.Close()
	})
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	return server, fmt.Sprintf("host \"registry.example\" {\nservices = { \"modules.v1\" = %q }\n}\n", server.URL+"/")
}

func TestInstalledModulesAreServedOffline(t *testing.T) {
	t.Parallel()
	registry, settings := moduleRegistry(t)
	r := newRepository(t, t.TempDir())
	r.commit("modules/loud/main.tf", `
module "word" {
  source  = "registry.example/acme/word/any"
  version = "~> 1.0"
}
output "word" { value = upper(module.word.word) }`)
	r.git("tag", "v1")
	r.commit("modules/loud/main.tf", `output "word" { value = "a later commit" }`)

	s := newSite(t, `
install: {dirs: [mirror]}
blueprints:
  word: {module: registry.example/acme/word/any, version: 2.0.0}
  mine: {module: ./mine}
`)
	s.write("mine/main.tf", fmt.Sprintf("module \"loud\" { source = \"git::file://%s//modules/loud?ref=v1\" }\noutput \"word\" { value = module.loud.word }", r.dir))
	s.printsAndExits(1, "check", "tofugate.yaml:4:3: cannot get the module", "mine/main.tf:1:26: module loud", "downloads are off")

	online := *s
	online.env = []string{
		"TOFUGATE_OFFLINE=0", "TF_CLI_CONFIG_FILE=" + s.write("cli.tfrc", settings),
		"PATH=" + filepath.Dir(testenv.Tool(t, "tofu")) + string(os.PathListSeparator) + os.Getenv("PATH"),
	}
	online.printsAndExits(0, "install --dir mirror", "word: ", "mine: ")
	dev := online.start("dev", "registry.example/acme/word/any@1.2.0", "--listen", "127.0.0.1:0", "--data-dir", "dev")
	dev.put("acme/resources/word/one", `{"spec": {}}`).is(201).has("/state/word", "v1.2.0")
	registry.Close()
	must(t, os.RemoveAll(r.dir))

	g := s.serve()
	g.put("acme/resources/word/one", `{"spec": {}}`).is(201).has("/state/word", "v2.0.0")
	g.put("acme/resources/mine/one", `{"spec": {}}`).is(201).has("/state/word", "V1.2.0")
	g.get("acme/resources/word/one/export").is(200).says(`"registry.example/acme/word/any"`, `version = "2.0.0"`)
}

func TestDevServesAModuleAndFollowsItsEdits(t *testing.T) {
	t.Parallel()
	s := newSite(t, "")
	const main = "resource \"random_pet\" \"this\" {}\nmodule \"inner\" { source = \"./inner\" }\noutput \"word\" { value = module.inner.word }\n"
	s.write("modules/Pet Shop/main.tf", main)
	s.write("modules/Pet Shop/inner/main.tf", `output "word" { value = "first" }`)
	g := s.start("dev", "modules/Pet Shop", "--listen", "127.0.0.1:0")
	const path = "dev/resources/pet_shop/one"
	g.get("/v1/types").lists("/items", "/name", "pet_shop")
	g.put(path, `{"spec": {}}`).is(201).has("/state/word", "first")

	for _, edit := range [][3]string{
		{"inner/main.tf", `output "word" { value = "edited" }`, "edited"},
		{"inner/more.tf", `resource "time_static" "of_another_provider" {}`, "edited"},
		{"override.tf", `output "word" { value = "added" }`, "added"},
	} {
		s.write("modules/Pet Shop/"+edit[0], edit[1])
		eventually(t, "the instance is outdated", func() bool { return strings.Contains(g.get(path).body, `"outdated":true`) })
		g.patch(path, `{}`).is(200).has("/state/word", edit[2]).lacks("/outdated")
	}
	s.write("modules/Pet Shop/main.tf", main+"output {")
	eventually(t, "the edit is refused", func() bool { return strings.Contains(g.get("/v1/status").body, "main.tf:4") })
	g.patch(path, `{}`).is(200)
}
