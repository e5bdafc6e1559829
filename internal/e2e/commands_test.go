package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tofugate/tofugate/internal/testenv"
)

const petsConfig = "providers: {random: {source: hashicorp/random, resources: {random_pet: {}}}}\n"

// requireRefusal runs a command that must fail, and say why.
func requireRefusal(s *site, args []string, texts ...string) {
	s.t.Helper()
	output, code := s.run(args...)
	for _, text := range texts {
		if code != 1 || !strings.Contains(output, text) {
			s.t.Errorf("want %q and exit code 1 from %q, not %d and:\n%s", text, args, code, output)
		}
	}
}

func TestServeFlagsWinOverTheConfig(t *testing.T) {
	t.Parallel()
	s := newSite(t, petsConfig+"listen: 0.0.0.0:0\ndata_dir: configured\nlimits: {body: 1KiB}\n")
	const pet = "acme/resources/random_pet/a"
	elsewhere := filepath.Join(t.TempDir(), "with space", "and?mark")
	g := s.serve("--data-dir", elsewhere)
	g.put(pet, `{"spec": {}}`).is(201)
	g.put(pet, `{"spec": {}}`+strings.Repeat(" ", 1024)).fails(413, "too_large")
	if _, err := os.Stat(filepath.Join(s.dir, "configured")); !os.IsNotExist(err) || filesHolding(t, elsewhere, "random_pet") == nil {
		t.Errorf("the records are not in %s alone (%v)", elsewhere, err)
	}

	// The config's paths start at its file, wherever the command is run.
	s.dir = t.TempDir()
	s.serve().get(pet).fails(404, "not_found")
	_, err := os.Stat(filepath.Join(filepath.Dir(s.config), "configured"))
	must(t, err)
}

func TestServeRefusesToStart(t *testing.T) {
	t.Parallel()
	s := newSite(t, petsConfig)
	first := s.serve()
	with := func(flags ...string) []string { return append([]string{"serve", "--config", s.config}, flags...) }
	taken := strings.TrimPrefix(first.url, "http://")

	requireRefusal(s, with("--listen", "127.0.0.1:0"), "another tofugate", filepath.Join(s.dir, ".tofugate"))
	requireRefusal(s, with("--listen", taken, "--data-dir", "other"), taken, "address already in use")
	requireRefusal(s, with("--listen", "0.0.0.0:0"), "add `auth`")
	requireRefusal(s, with("--listen", "8080"), "host:port")
	requireRefusal(s, []string{"serve"}, `"config"`)
	requireRefusal(s, []string{"serve", "--config", "absent.yaml"}, "absent.yaml", "no such file")
	s.configure("providers:\n  random: {source: hashicorp/random, version: 0.0.1, resources: {random_pet: {}}}\n")
	requireRefusal(s, with("--listen", "127.0.0.1:0"),
		"tofugate.yaml:2:", "hashicorp/random 0.0.1", "downloads are off", testenv.Mirror(t), "found "+testenv.Version("random"))

	first.put("acme/resources/random_pet/a", `{"spec": {}}`).is(201)
}

func TestDevPrintsALineThatWorks(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "curl")
	for name, c := range map[string]struct {
		sources []string
		answer  string
	}{
		"addresses": {[]string{"hashicorp/random", "tls@" + testenv.Version("tls")}, `"status":"ready"`},
		"a binary":  {[]string{testenv.Provider(t, "local")}, `"local_file"`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := &site{t: t, dir: t.TempDir()}
			g := s.start(append([]string{"dev", "--listen", "127.0.0.1:0"}, c.sources...)...)
			line := regexp.MustCompile(`(?m)^  curl .*$`)
			eventually(t, "it prints a curl line", func() bool { return line.MatchString(g.logs()) })
			cmd := exec.CommandContext(t.Context(), "sh", "-c", line.FindString(g.logs()))
			cmd.Env = []string{"PATH=" + os.Getenv("PATH")}
			if output, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(output), c.answer) {
				t.Errorf("%s gave %s (%v)", cmd, output, err)
			}
		})
	}
	s := &site{t: t, dir: t.TempDir()}
	requireRefusal(s, []string{"dev", "acme/absent"}, "acme/absent", "downloads are off")
	requireRefusal(s, []string{"dev", "./absent"}, "no module's directory or provider's binary at ./absent")
}

func TestCheckReportsEveryFaultWithItsLine(t *testing.T) {
	t.Parallel()
	// Each comment is part of what must be said about its line.
	const config = `version: 1
lisen: 127.0.0.1:0                      # did you mean "listen"
wait: soon                              # must be a duration
providers:
  random:
    source: hashicorp/random
    config: {seed: 1}                   # seed
    resources:
      random_strng: {}                  # did you mean "random_string"
      random_pet:
        attributes:
          lenfth: {maximum: 3}          # did you mean "length"
          prefix: {default: "${nss}"}   # did you mean "ns"
          separator: {pattern: "("}     # pattern
          length: {default: long}       # number
    errors:
      - match: taken                    # does not match
        code: already_exists
        examples: [in use]
  absent:                               # downloads are off
    source: acme/absent
    resources: {"*": {}}
`
	s := newSite(t, config)
	output, code := s.run("check", "--config", "tofugate.yaml")
	for i, line := range strings.Split(config, "\n") {
		_, want, faulty := strings.Cut(line, "# ")
		if regexp.MustCompile(fmt.Sprintf(`(?m)^tofugate\.yaml:%d:.*%s`, i+1, regexp.QuoteMeta(want))).MatchString(output) != faulty {
			t.Errorf("line %d is misjudged: %s", i+1, line)
		}
	}
	if code != 1 || t.Failed() {
		t.Errorf("check exited with %d:\n%s", code, output)
	}

	// A valid config passes without its credentials, and nothing is written.
	s.configure(petsConfig + "store: {url: '${env.DATABASE_URL}', key_file: absent.key}\n")
	output, code = s.run("check", "--config", "tofugate.yaml")
	if want := "not set, so not checked: DATABASE_URL\ntofugate.yaml is valid: 1 resource type, 0 data sources\n"; output != want || code != 0 {
		t.Errorf("check exited with %d:\n%s", code, output)
	}
	if entries, err := os.ReadDir(s.dir); len(entries) != 1 {
		t.Errorf("check left %v (%v)", entries, err)
	}
}

func TestVersion(t *testing.T) {
	t.Parallel()
	s := &site{t: t, dir: t.TempDir()}
	for _, arg := range []string{"version", "--version"} {
		if output, code := s.run(arg); code != 0 || !regexp.MustCompile(`^tofugate \S+ go1\.\S+ \w+/\w+\n$`).MatchString(output) {
			t.Errorf("%s exited with %d: %s", arg, code, output)
		}
	}
}
