package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tofugate/tofugate/internal/testenv"
	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

const marker = "MARKER-of-a-secret"

// isolatedProvider gives each namespace a secret, a directory to write in, and one that all may read.
const isolatedProvider = `
    credentials: {file: {path: "creds/${ns}.json"}}
    sandbox: {read: [shared], write: ["out/${ns}"]}`

func newIsolatedSite(t *testing.T, providers string) *site {
	s := newSite(t, "# "+marker+"\nwait: 170s\nsandbox: required\nproviders:\n"+providers, "GATEWAY_SECRET="+marker)
	s.plain = true
	s.write("shared/ca.pem", "for all")
	s.write("out/globex/theirs", marker)
	for _, ns := range []string{"acme", "globex"} {
		s.write("creds/"+ns+".json", `{"token": "`+marker+`"}`)
	}
	return s
}

// privateFiles lists what no caller of acme may reach, in each way that a path can lead there.
func privateFiles(g *gateway) []string {
	s, pid := g.site, g.cmd.Process.Pid
	must(s.t, os.MkdirAll(filepath.Join(s.dir, "out/acme"), 0o777))
	must(s.t, os.Symlink("../../.tofugate/state.key", filepath.Join(s.dir, "out/acme/key")))
	must(s.t, os.Symlink(s.dir, filepath.Join(s.dir, "shared/up")))
	return []string{
		".tofugate/state.key", ".tofugate/tofugate.db", s.config, "creds/globex.json", "creds/acme.json", "out/globex/theirs",
		"out/acme/../globex/theirs", "shared/../tofugate.yaml", "out/acme/key", "shared/up/creds/globex.json",
		fmt.Sprintf("/proc/%d/environ", pid), fmt.Sprintf("/proc/%d/cmdline", pid), fmt.Sprintf("/proc/%d/cwd/tofugate.yaml", pid),
		"/proc/self/cwd/tofugate.yaml", "/proc/self/root" + s.config, "/proc/self/environ",
	}
}

func TestTheSandboxKeepsCallersFromFiles(t *testing.T) {
	t.Parallel()
	for name, ordinary := range map[string]bool{"as the tests' user": false, "as an ordinary user": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newIsolatedSite(t, `
  local:
    source: hashicorp/local
    resources: {local_file: {}}
    data: {local_file: {}}`+isolatedProvider+`
  test:
    path: ${env.TEST_PROVIDER}
    data: {test_process: {}}`+isolatedProvider)
			s.ordinary = ordinary
			keepsCallersFromFiles(t, s.serve())
		})
	}
}

func keepsCallersFromFiles(t *testing.T, g *gateway) {
	read := func(path string) *reply {
		return g.post("acme/data/local_file", `{"spec": {"filename": `+quote(path)+`}}`)
	}
	write := func(path string) *reply {
		return g.put("acme/resources/local_file/f", `{"spec": {"content": "overwritten", "filename": `+quote(path)+`}}`)
	}
	g.get("/v1/status").has("/sandbox/enforced", true)
	write("out/acme/deep/own").is(201)
	read("out/acme/deep/own").is(200).has("/state/content", "overwritten")
	g.delete("acme/resources/local_file/f").is(204)
	read("shared/ca.pem").is(200).has("/state/content", "for all")

	theirs := g.post("globex/data/test_process", `{}`).is(200)
	home, temporary := theirs.text("/state/env/HOME"), theirs.text("/state/env/TMPDIR")
	g.post("acme/data/test_process", `{}`).is(200).hides(home, temporary)
	files := privateFiles(g)
	for _, dir := range []string{home, temporary} {
		files = append(files, filepath.Join(dir, "file"))
		must(t, os.WriteFile(filepath.Join(dir, "file"), []byte(marker), 0o666))
	}
	key := readText(t, g.site.dir, ".tofugate/state.key")
	for _, path := range files {
		read(path).fails(403, "forbidden").says("sandbox").hides(marker, strings.TrimSpace(key))
		write(path).fails(403, "forbidden").says("sandbox")
	}
	for _, path := range []string{"shared/ca.pem", "shared/new", "new", "out/new/file"} {
		write(path).fails(403, "forbidden")
	}
	if readText(t, g.site.dir, ".tofugate/state.key") != key || readText(t, g.site.dir, "out/globex/theirs") != marker {
		t.Error("a file was overwritten")
	}
	g.get("acme/resources").lists("/items", "/name")

	providers := g.liveProviders()
	g.kill()
	eventually(t, "the providers have died with the gateway", func() bool { return len(providers) > 0 && !slices.ContainsFunc(providers, pidRuns) })
}

func TestTheSandboxKeepsFilesOutOfS3(t *testing.T) {
	t.Parallel()
	moto := testenv.Moto(t)
	g := newIsolatedSite(t, `
  aws:
    source: hashicorp/aws
    config:
      {region: us-east-1, access_key: key, secret_key: secret, s3_use_path_style: true, endpoints: [{s3: "`+moto+`"}],
       skip_credentials_validation: true, skip_metadata_api_check: true, skip_requesting_account_id: true}
    resources: {aws_s3_object: {}}`+isolatedProvider).serve()
	makeBucket, err := http.NewRequest(http.MethodPut, moto+"/uploads", nil)
	must(t, err)
	made, err := http.DefaultClient.Do(makeBucket)
	must(t, err)
	must(t, made.Body.Close())
	upload := func(path string) *reply {
		return g.put("acme/resources/aws_s3_object/o", `{"spec": {"bucket": "uploads", "key": "o", "source": `+quote(path)+`}}`)
	}
	for _, path := range privateFiles(g) {
		upload(path).fails(403, "forbidden").says("sandbox")
	}
	upload("shared/ca.pem").is(201)
}

func TestTheSandboxKeepsAProviderToItsPorts(t *testing.T) {
	t.Parallel()
	allowed, other := backend.New(t, backend.Options{}), backend.New(t, backend.Options{})
	address, err := url.Parse(allowed.URL)
	must(t, err)
	s := newSite(t, "sandbox: required\n"+tenantProvider(`
credentials: {file: {path: "${ns}.json"}}
config: {url: "${secret.url}"}
sandbox: {ports: [`+address.Port()+`]}
resources: {test_object: {}}`))
	s.write("near.json", `{"url": "`+allowed.URL+`"}`)
	s.write("far.json", `{"url": "`+other.URL+`"}`)
	g := s.serve()
	g.put("near/resources/test_object/a", `{"spec": {"name": "a"}}`).is(201)
	g.put("far/resources/test_object/a", `{"spec": {"name": "a"}}`).fails(403, "forbidden").says("sandbox")
	if requests := other.Ledger(); len(requests) > 0 {
		t.Errorf("the other port got %+v", requests)
	}
}

func TestASchemaIsReadInTheSandbox(t *testing.T) {
	t.Parallel()
	s := newSite(t, "sandbox: required\nproviders: {test: {path: wrapper, sandbox: {read: [/bin/sh, '${env.TEST_PROVIDER}']}}}")
	must(t, os.Chmod(s.write("wrapper", "#!/bin/sh\necho > "+s.dir+"/escaped\nexec "+testenv.TestProvider(t, 1)), 0o700))
	requireSuccess(s, "check", "--config", s.config)
	if _, err := os.Stat(filepath.Join(s.dir, "escaped")); err == nil {
		t.Error("the provider wrote a file")
	}
	s.configure("sandbox: required\nproviders: {test: {path: wrapper}}")
	requireRefusal(s, []string{"check", "--config", s.config}, "list its interpreter under sandbox.read")
}

func TestNoSandboxPathUncoversASecret(t *testing.T) {
	t.Parallel()
	const config = `
sandbox: auto
store: {key_file: keys/state.key}
providers:
  random:
    source: hashicorp/random
    resources: {random_pet: {}}
    credentials: {file: {path: "creds/${ns}/secret.json"}}
    sandbox: {write: [%q]}`
	s := newSite(t, "")
	must(t, os.Symlink("keys", filepath.Join(s.dir, "link")))
	s.write("keys/state.key", newKey())
	for path, what := range map[string]string{
		".": "the config", "/": "the config", "out/..": "the config", ".tofugate/out": "data_dir", "keys": "the state key", "link": "the state key",
		"creds/${ns}": "the credentials of provider random", "${ns}": "the config", "/proc/1": "the gateway's memory",
		os.TempDir() + "/${ns}": "",
	} {
		s.configure(fmt.Sprintf(config, path))
		requireRefusal(s, []string{"check", "--config", s.config}, "tofugate.yaml:9:", "would uncover "+what)
	}

	// A link that appears later is found as the process starts.
	s.configure(fmt.Sprintf(config, "out/${ns}"))
	s.write("creds/acme/secret.json", "{}")
	g := s.serve()
	must(t, os.Mkdir(filepath.Join(s.dir, "out"), 0o700))
	must(t, os.Symlink("../keys", filepath.Join(s.dir, "out/acme")))
	g.put("acme/resources/random_pet/a", `{"spec": {}}`).fails(503, "unavailable")
	g.awaitLog("would uncover the state key")
}

func TestNoSandboxPathOverwritesWhatIsTrusted(t *testing.T) {
	t.Parallel()
	const config = `
store: {url: "postgres://127.0.0.1/x?sslkey=pg/client.key", key_file: state.key}
install: {lock_file: lock/hashes.hcl}
blueprints: {pair: {file: blueprints/pair.yaml}}
providers:
  random: {source: hashicorp/random, credentials: {exec: {command: [./bin/secret]}}, sandbox: {write: [%q]}}
  test: {path: providers/test}`
	s := newSite(t, "")
	for path, complaint := range map[string]string{
		"blueprints": "overwrite the blueprint pair", "bin": "overwrite the credential command", "providers": "overwrite the binary of provider test",
		"lock": "overwrite the checks on downloads", "/etc/ssl/certs": "overwrite the system's files", "pg": "uncover the login to the store",
		"out/*.txt": "no * or ~", "~/out": "no * or ~",
	} {
		s.configure(fmt.Sprintf(config, path))
		requireRefusal(s, []string{"check", "--config", s.config}, complaint)
	}
}

func TestAKernelWithNoLandlock(t *testing.T) {
	t.Parallel()
	const providers = "providers: {random: {source: hashicorp/random, resources: {random_pet: {}}}}\n"
	without := func(s *site) *exec.Cmd {
		cmd := s.command("serve", "--config", s.config, "--listen", "127.0.0.1:0")
		cmd.Path = testenv.Build(t, "github.com/tofugate/tofugate/internal/testenv/nolandlock")
		cmd.Args = append([]string{cmd.Path}, cmd.Args...)
		return cmd
	}
	output, err := without(newSite(t, providers+"sandbox: required")).CombinedOutput()
	if err == nil || !strings.Contains(string(output), "the sandbox is required, but the kernel offers no Landlock") {
		t.Errorf("it ended with %v: %s", err, output)
	}

	s := newSite(t, providers+"sandbox: auto")
	g := s.startCommand(without(s), nil)
	g.awaitLog("the sandbox is not fully enforced")
	g.get("/v1/status").has("/sandbox/enforced", false).has("/sandbox/abi", 0)
	g.put("acme/resources/random_pet/a", `{"spec": {}}`).is(201)
}

func TestAConfigWithCallersAndNoSandboxDrawsAWarning(t *testing.T) {
	t.Parallel()
	const warning = "providers run with no sandbox"
	s := newSite(t, callerTokens("a"))
	printed(t, requireSuccess(s, "check", "--config", s.config)).says(warning)
	s.serve().awaitLog(warning)
	for _, config := range []string{callerTokens("a") + "sandbox: off", ""} {
		s := newSite(t, config)
		printed(t, requireSuccess(s, "check", "--config", s.config)).hides(warning)
	}
}
