package tenant

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/tofu"
)

func (f *fixture) wantFailure(namespace string, code problem.Code, cause string) {
	f.t.Helper()
	p := f.problemOf(f.t.Context(), namespace, code)
	if all := p.Error() + f.log.String(); strings.Contains(all, "hunter2") || strings.Contains(p.Detail, f.dir) || !strings.Contains(p.Error(), cause) {
		f.t.Errorf("%s: want %q and no secret, got %s", namespace, cause, all)
	}
}

func TestFileSource(t *testing.T) {
	t.Parallel()
	f := newFixture(t, fromFiles, surroundings{})
	f.write("yaml.json", "token: 0012\n")
	if _, got := f.call("yaml"); got != "0012" {
		t.Errorf("got %q", got)
	}
	for ns, tc := range map[string]struct {
		text  string
		code  problem.Code
		cause string
	}{
		"empty":   {"", problem.Unavailable, "empty"},
		"broken":  {`{"token": hunter2}`, problem.Unavailable, "line 1"},
		"scalar":  {"hunter2", problem.Unavailable, "must be an object"},
		"huge":    {"token: " + strings.Repeat("x", maxSecretBytes), problem.Unavailable, "1 MiB"},
		"lacking": {`{"password": "hunter2"}`, problem.ProviderError, `no field "token"`},
	} {
		f.write(ns+".json", tc.text)
		f.wantFailure(ns, tc.code, tc.cause)
	}
	f.wantFailure("./yaml", problem.NotFound, "does not exist")
}

func TestAMissingDirectoryIsNoMissingNamespace(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `credentials: {file: {path: "mounted/team-${ns}/secret.json"}}`, surroundings{})
	f.wantFailure("early", problem.Unavailable, "mounted, is not there")
	check(t, os.Mkdir(filepath.Join(f.dir, "mounted"), 0o700))
	f.wantFailure("absent", problem.NotFound, "does not exist")
}

// fromScripts runs the script NS.sh.
const fromScripts = `
credentials: {exec: {command: [sh, "${ns}.sh", "two words; $HOME"]}}
config: {label: "${secret.token}"}
`

func TestCommandSource(t *testing.T) {
	t.Setenv("DATABASE_URL", "the gateway's own")
	f := newFixture(t, fromScripts, surroundings{})
	f.write("good.sh", `echo "{\"token\": \"$1|$DATABASE_URL|$HOME\", \"expires_at\": null}"`)
	if _, got := f.call("good"); got != "two words; $HOME||"+f.opts.Home {
		t.Errorf("got %q", got)
	}
	f.write("absent.sh", "exit 44")
	f.wantFailure("absent", problem.NotFound, "does not exist")

	for ns, tc := range map[string]struct{ script, cause string }{
		"failing": {`echo '{"token": "hunter2"}'; echo hunter2 >&2; exit 1`, "exit status 1"},
		"silent":  {"", "empty"},
		"text":    {"echo token: hunter2", "line 1"},
		"endless": {"yes hunter2", "1 MiB"},
		"expired": {`echo '{"token": "hunter2", "expires_at": "2001-01-01T00:00:00Z"}'`, "in the past"},
		"undated": {`echo '{"token": "x", "expires_at": "hunter2"}'`, "must be a time"},
	} {
		f.write(ns+".sh", tc.script)
		f.wantFailure(ns, problem.Unavailable, tc.cause)
	}
}

func TestCommandTimeLimit(t *testing.T) {
	t.Parallel()
	f := newFixture(t, fromScripts, surroundings{timing: func(t *timing) { t.command = 50 * time.Millisecond }})
	f.write("a.sh", "sleep 600")
	f.wantFailure("a", problem.Unavailable, "did not finish within 50ms")
}

func TestCommandSecretExpires(t *testing.T) {
	t.Parallel()
	f := newFixture(t, fromScripts, surroundings{timing: func(t *timing) { t.retry = 10 * time.Millisecond }})
	// A secret that has expired by the time it is printed is refused, and is then issued again.
	start := func(ns string) (proc *tofu.Provider, expires time.Time) {
		eventually(t, ns+" has a process", func() bool {
			expires = time.Now().Add(2 * time.Second)
			f.write(ns+".sh", fmt.Sprintf(`echo '{"token": "old", "expires_at": %q}'`, expires.Format(time.RFC3339Nano)))
			loan, err := f.Borrow(t.Context(), f.key(ns))
			if err == nil {
				proc = loan.Process()
				loan.Release()
			}
			return err == nil
		})
		return proc, expires
	}
	proc, expires := start("a")
	f.write("a.sh", "exit 1")
	start("b")
	f.write("b.sh", `echo '{"token": "new"}'`)
	eventually(t, "b has a new secret", func() bool {
		_, label := f.call("b")
		return label == "new"
	})

	eventually(t, "a's secret is no longer lent", func() bool {
		loan, err := f.Borrow(t.Context(), f.key("a"))
		if err == nil {
			loan.Release()
		}
		return problem.Is(err, problem.Unavailable)
	})
	if time.Now().Before(expires) {
		t.Error("a stopped serving before its secret expired")
	}
	awaitExit(t, proc)
}

func TestCommandThatMintsBadCredentials(t *testing.T) {
	t.Parallel()
	f := newFixture(t, fromScripts, surroundings{})
	f.write("a.sh", `echo "{\"token\": \"$$\"}"`)
	for range 20 {
		f.refuse("a")
	}
	if f.starts() != 4 {
		t.Errorf("started %d processes, want 4", f.starts())
	}
}

func TestPassedVariables(t *testing.T) {
	for _, name := range []string{"FOR_COMMAND", "FOR_PROVIDER", "for_provider", "OVERRIDDEN", "UNLISTED"} {
		t.Setenv(name, "gateway")
	}
	f := newFixture(t, `
credentials: {exec: {command: [sh, a.sh], pass_env: [FOR_COMMAND]}}
config: {label: "${secret.token}"}
pass_env: [FOR_PROVIDER, OVERRIDDEN, NOT_SET]
env: {overridden: config}`, surroundings{})
	f.write("a.sh", `echo "{\"token\": \"$FOR_COMMAND|$FOR_PROVIDER|$UNLISTED\"}"`)
	loan := f.borrow("a")
	defer loan.Release()
	if got := labelOf(t, loan); got != "gateway||" {
		t.Errorf("the command saw %q", got)
	}
	state, err := report(t.Context(), loan)
	check(t, err)
	var got []string
	for name, value := range state.GetAttr("env").AsValueMap() {
		if text := value.AsString(); text == "gateway" || text == "config" || name == "NOT_SET" {
			got = append(got, name+"="+text)
		}
	}
	if slices.Sort(got); strings.Join(got, " ") != "FOR_PROVIDER=gateway for_provider=gateway overridden=config" {
		t.Errorf("the provider has %q", got)
	}
}
