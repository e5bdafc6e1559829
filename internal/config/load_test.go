package config

import (
	"crypto/sha256"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/tofugate/tofugate/internal/auth"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/expr"
	"github.com/tofugate/tofugate/rules"
	"github.com/tofugate/tofugate/vault"
)

type env map[string]string

func (e env) options() Options {
	return Options{Getenv: func(name string) (string, bool) {
		value, ok := e[name]
		return value, ok
	}}
}

func mustParse(t *testing.T, text string, e env) *Config {
	t.Helper()
	c, err := Parse([]byte("version: 1\n"+text), "/etc/gate/c.yaml", e.options())
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// provider parses the lines of one provider's entry. The first of them is on line 5.
func provider(t *testing.T, entry string, e env) *Provider {
	t.Helper()
	entry = strings.ReplaceAll(strings.TrimPrefix(entry, "\n"), "\n", "\n    ")
	return mustParse(t, "providers:\n  p:\n    source: a/b\n    "+entry, e).Providers[0]
}

func parseTemplate(t *testing.T, source string) *expr.Template {
	t.Helper()
	template, err := expr.Parse(source)
	if err != nil {
		t.Fatal(err)
	}
	return template
}

// byMeaning compares configs without their positions.
var byMeaning = cmp.Options{
	cmpopts.IgnoreUnexported(Provider{}, Type{}, Attribute{}),
	cmpopts.IgnoreTypes(doc.Pos{}),
	cmpopts.IgnoreFields(Config{}, "Digest"),
	cmp.Comparer(func(a, b *expr.Template) bool { return a == b || a != nil && b != nil && a.String() == b.String() }),
	cmp.Comparer(func(a, b *regexp.Regexp) bool { return a == b || a != nil && b != nil && a.String() == b.String() }),
}

func TestEveryKey(t *testing.T) {
	t.Parallel()
	got, err := Load("testdata/full.yaml", env{"DATABASE_URL": "postgres://db/gate", "PROXY_TOKEN": "t0ken"}.options())
	if err != nil {
		t.Fatal(err)
	}
	dir, _ := filepath.Abs("testdata")
	in := func(name string) string { return filepath.Join(dir, name) }
	rule := func(source string) *Template { return &Template{Template: parseTemplate(t, source)} }
	path := func(name string) rules.Path { return rules.Path{{Name: name}} }
	want := &Config{
		File: "testdata/full.yaml", Dir: dir, Listen: ":8443", DataDir: "/var/lib/gate", Wait: 5 * time.Second,
		TLS:    &TLS{in("tls.crt"), in("tls.key")},
		Limits: Limits{Body: 1 << 20, Operations: 8, Streams: 4, Buffered: 2_000_000, Rate: 1.5, Burst: 2},
		Quotas: []Quota{{Namespaces: []string{"team-*"}, Types: []string{"folder"}, Max: 3}}, Sandbox: SandboxAuto, Protect: []string{"metrics"},
		Store: Store{
			URL: "postgres://db/gate", VaultTransit: "transit/new", OldKeyFiles: []string{in("old.key")},
			OldVaultTransit: "transit/old", Lease: 3 * time.Second, Retention: 36 * time.Hour, Revisions: 5,
		},
		Install: Install{
			Dirs: []string{in("plugins")}, Offline: true, LockFile: in(".terraform.lock.hcl"),
			TofuMirror: "https://example.com/tofu", TofuKeyFile: in("tofu.asc"),
		},
		Auth: &auth.Config{
			Tokens: []auth.Token{{Subject: "billing", SHA256: sha256.Sum256([]byte("abc")), Groups: []string{"apps"}}},
			OIDC:   []auth.OIDC{{Issuer: "https://id.example.com", Audience: "gate", SubjectClaim: "email", GroupsClaim: "roles"}},
			Grants: []auth.Grant{{
				Subjects: []string{"billing"}, Groups: []string{"sre"}, Namespaces: []string{"acme-*"},
				Types: []string{"*"}, Allow: []auth.Verb{auth.Write, auth.Import},
			}},
		},
		Vault: &vault.Config{
			Address: "https://vault.example.com", Namespace: "platform", CAFile: in("ca.pem"),
			AppRole: &vault.AppRole{Mount: "apps", RoleID: "gate", SecretIDFile: in("secret-id")},
		},
		Providers: []*Provider{{
			Name: "grafana", Source: "grafana/grafana", Version: "4.30", Regions: []string{"eu", "us"},
			Credentials: &Credentials{
				Vault: parseTemplate(t, "secret/${ns}/${region}"), VaultData: doc.NewMap().Add("ttl", doc.Text("1h")), Public: []string{"org_id"},
			},
			Config:  &doc.Node{Kind: doc.Map, Fields: []doc.Field{{Key: "url", Value: doc.Text("${secret.url}")}}},
			Env:     map[string]*expr.Template{"PROXY": parseTemplate(t, "t0ken"), "RETRIES": parseTemplate(t, "0")},
			Secrets: []string{"t0ken"},
			Timeout: time.Minute, ProfileName: "none",
			Sandbox: Sandbox{Read: []*Template{rule("ca.pem")}, Write: []*Template{rule("/srv/${ns}")}, Ports: []uint16{443}},
			Pool:    Pool{Parallelism: 4, Idle: time.Minute, MaxAge: 48 * time.Hour, MaxMemory: 512 << 20, MaxProcesses: 3},
			Resources: []*Type{{
				Name: "grafana_folder", As: "folder", UnlistedHidden: true, Hidden: true, SharedIDs: true, DestroyLosesData: true,
				Attributes: []*Attribute{
					{Path: path("title"), As: "name", Description: "Shown in menus", Checks: rules.Checks{
						Pattern: regexp.MustCompile("^[A-Z]"), Enum: []string{"A", "1.10"}, MinLength: new(1), MaxLength: new(64),
					}},
					{Path: path("uid"), Default: doc.Text("${ns}-${name}"), Immutable: true, Reason: "dashboards link to it"},
					{Path: path("org_id"), Value: doc.Text("${secret.org_id}"), Hidden: true},
					{Path: path("parent_folder_uid"), Immutable: true},
					{Path: path("url")},
				},
				ImportID: rule("${spec.org_id}:${spec.uid}"), GoneWhen: rule(`${state.title == ""}`), SerializeBy: rule("${ns}"),
				Unique: []Unique{{Attribute: path("uid"), Namespace: true, Region: true, Within: []rules.Path{path("org_id"), path("region")}}},
			}},
			Data: []*Type{{Name: "grafana_*"}},
			Errors: []rules.ErrorRule{
				{
					Match: regexp.MustCompile("status 412"), Code: "already_exists", Status: 409, Detail: "taken", Line: 63,
					On: []rules.Phase{rules.Create}, Types: []string{"grafana_f*"}, Examples: []string{"(status 412)"},
				},
				{Match: regexp.MustCompile("quota"), Code: "over_quota", Status: 402, Retryable: true, Uncertain: true, Line: 69},
			},
		}, {
			Name: "local", Path: in("bin/provider"), Config: &doc.Node{Kind: doc.Map}, Timeout: 20 * time.Minute,
			Credentials: &Credentials{
				Exec: []*expr.Template{parseTemplate(t, "get-creds"), parseTemplate(t, "${ns}")}, PassEnv: []string{"DATABASE_URL=postgres://db/gate"},
			},
			PassEnv: []string{"PROXY_TOKEN=t0ken"}, Secrets: []string{"t0ken"},
			Pool: Pool{Parallelism: 16, Idle: 10 * time.Minute, MaxAge: time.Hour, MaxMemory: 1 << 30, MaxProcesses: 20},
		}},
	}
	if diff := cmp.Diff(want, got, byMeaning); diff != "" {
		t.Error(diff)
	}
}

func TestDefaults(t *testing.T) {
	t.Parallel()
	want := &Config{
		File: "/etc/gate/c.yaml", Dir: "/etc/gate", Listen: "127.0.0.1:8080", DataDir: "/etc/gate/.tofugate", Wait: 55 * time.Second,
		Limits:  Limits{Body: 8 << 20, Operations: 256, Streams: 1024, Buffered: 64 << 20},
		Store:   Store{Lease: 10 * time.Second, Retention: 720 * time.Hour, Revisions: 20},
		Install: Install{Dirs: []string{"/etc/gate/own", "/a", "/b"}, Offline: true},
	}
	got := mustParse(t, "tls:\ninstall: {dirs: [own]}", env{"TOFUGATE_OFFLINE": "1", "TOFUGATE_PLUGIN_DIRS": "/a::/b"})
	if diff := cmp.Diff(want, got, byMeaning); diff != "" {
		t.Error(diff)
	}
}

// Each line of the file that is at fault says so in a comment: `# want: text of the fault`.
func TestEveryFaultIsReportedAtItsLine(t *testing.T) {
	t.Parallel()
	data, err := os.ReadFile("testdata/faults.yaml")
	if err != nil {
		t.Fatal(err)
	}
	c, err := Parse(data, "faults.yaml", env{"EMPTY": ""}.options())
	faults, _ := errors.AsType[Faults](err)
	got := map[int][]string{}
	for _, f := range faults {
		got[f.Pos.Line] = append(got[f.Pos.Line], f.Detail)
	}
	for i, line := range strings.Split(string(data), "\n") {
		wants, details := strings.Split(line, " # want: ")[1:], got[i+1]
		ok := len(wants) == len(details)
		for _, want := range wants {
			ok = ok && strings.Contains(strings.Join(details, "\n"), want)
		}
		if !ok {
			t.Errorf("line %d: got %q, want %q", i+1, details, wants)
		}
	}
	if _, served := c.Providers[1].Resource("b_fine"); !served {
		t.Error("what is not at fault was lost")
	}
}

func TestFaultTexts(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"version: 1\nwiat: 1s\nlisten: x": "c:2:1: unknown key \"wiat\" in the config; did you mean \"wait\"?\nc:3:9: listen must be host:port, such as 127.0.0.1:8080",
		"version: 1\nwait: 1s\nwait: 2s":  "c:3:1: ",
		"":                                "c:",
		"[]":                              "c:1:1: the config must be a map",
		"version: 1\nlimits: {rate: 50}":  "c:2:16: rate must be a whole number of requests in a second",
		"version: 1\nlimits: {burst: 5}":  "c:2:1: limits has burst, which means nothing without rate",
		"version: 1\nsandbox: true":       "c:2:10: sandbox cannot be \"true\"; the choices are required, auto, off",
		"version: 1\nquotas: [{max: 1}]":  "c:2:10: quotas[0] needs namespaces",
		"wait: 1s":                        "c:1:1: the config needs version",
		"version: 1\nauth: {}":            "c:2:1: auth needs tokens or oidc",
		"version: 1\nauth: off":           "c:2:7: auth must be `none`",
		"version: 1\nstore: {url: 'postgres://db'}":        "c:2:1: store needs key_file or vault_transit",
		"version: 1\nvault: {address: http://v, auth: {}}": "c:2:28: auth needs exactly one of token_file, approle, kubernetes",
	} {
		if c, err := Parse([]byte(text), "c", env{}.options()); c == nil || err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q:\n got %v\nwant %s", text, err, want)
		}
	}
	if _, err := Load("absent.yaml", Options{}); err == nil || !strings.HasPrefix(err.Error(), "absent.yaml: cannot read the config: ") {
		t.Errorf("a missing file gives %v", err)
	}
}

func TestParseDuration(t *testing.T) {
	t.Parallel()
	const bad = -1
	for text, want := range map[string]time.Duration{
		"0": 0, "90s": 90 * time.Second, "30d": 720 * time.Hour, "1.5d": 36 * time.Hour, "1d30m": 24*time.Hour + 30*time.Minute,
		"10": bad, "d": bad, "-1s": bad, "-1d": bad, "1d-1h": bad, "1h1d": bad, "1d1d": bad, "999999d": bad,
	} {
		if got, ok := ParseDuration(text); ok != (want != bad) || ok && got != want {
			t.Errorf("ParseDuration(%q) = %v, %v", text, got, ok)
		}
	}
}

func TestCheckListen(t *testing.T) {
	t.Parallel()
	for listen, loopback := range map[string]bool{
		"127.0.0.1:0": true, "[::1]:80": true, "localhost:80": true,
		":80": false, "0.0.0.0:80": false, "[::]:80": false, "192.0.2.1:80": false, "localhost.example.com:80": false,
	} {
		if err := (&Config{Listen: listen}).CheckListen(); (err == nil) != loopback {
			t.Errorf("%s without auth: %v", listen, err)
		}
		none := mustParse(t, "auth: none\nlisten: '"+listen+"'", nil)
		if err := errors.Join(none.CheckListen(), (&Config{Listen: listen, Auth: &auth.Config{}}).CheckListen()); err != nil {
			t.Errorf("%s with auth: %v", listen, err)
		}
	}
	if (&Config{Listen: "8080", AuthNone: true}).CheckListen() == nil {
		t.Error("a bare port was accepted")
	}
}

func TestDev(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	binary := filepath.Join(dir, "terraform-provider-google-beta_v1.2.3_x5")
	if err := errors.Join(os.WriteFile(binary, nil, 0o600), os.WriteFile(filepath.Join(dir, "time"), nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	c, err := Dev([]string{"grafana/grafana", "time", "random@3.9.0", "./" + filepath.Base(binary)}, dir, env{"TOFUGATE_OFFLINE": "1"}.options())
	if err != nil || !c.Install.Offline || c.Dir != dir {
		t.Fatalf("%+v, %v", c, err)
	}
	var got [][4]string
	for _, p := range c.Providers {
		got = append(got, [4]string{p.Name, p.Source, p.Version, p.Path})
		_, resource := p.Resource("any_type")
		if _, data := p.DataSource("any_type"); !resource || !data {
			t.Errorf("%s does not serve everything", p.Name)
		}
	}
	want := [][4]string{{"grafana", "grafana/grafana"}, {"time", "hashicorp/time"}, {"random", "hashicorp/random", "3.9.0"}, {"google-beta", "", "", binary}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	for _, sources := range [][]string{nil, {""}, {"random@"}, {"./bin/absent"}, {"/absent"}, {"a/b/c/d"}, {"random", "other/random"}} {
		if _, err := Dev(sources, dir, env{}.options()); err == nil {
			t.Errorf("Dev(%q) gave no error", sources)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, file := range []string{"testdata/full.yaml", "testdata/faults.yaml"} {
		data, err := os.ReadFile(file)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(data, false)
	}
	f.Add([]byte(`{version: 1, providers: {a: {path: "${env.A}", resources: {"*": {attributes: {a: {value: ["${env.B}"]}}}}}}}`), true)
	const marker = "${\"(the value of a variable"
	f.Fuzz(func(t *testing.T, data []byte, lenient bool) {
		c, err := Parse(data, "c", Options{Lenient: lenient, Getenv: func(name string) (string, bool) { return marker, len(name)%2 == 0 }})
		if faults, _ := errors.AsType[Faults](err); err != nil {
			if strings.Count(err.Error(), "\n") != len(faults)-1 || strings.Contains(err.Error(), "value of a variable") {
				t.Fatalf("%d faults:\n%v", len(faults), err)
			}
		}
		// `check` goes on with a config that is at fault.
		for _, p := range c.Providers {
			p = p.WithProfile(p.Name)
			_ = p.CheckExamples()
			for _, entry := range p.Resources {
				if _, served := p.Resource(entry.Name); !served {
					t.Fatalf("%q is not served", entry.Name)
				}
			}
		}
	})
}
