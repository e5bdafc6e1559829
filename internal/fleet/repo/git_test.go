package repo

import (
	"bytes"
	"io"
	"maps"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tofugate/tofugate/internal/config"
	"github.com/tofugate/tofugate/internal/testenv"
)

// shell runs commands of the real git in a directory, and returns what they print.
func shell(t *testing.T, dir, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=test", "GIT_COMMITTER_NAME=test", "EMAIL=test@localhost",
	}
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return strings.TrimSpace(string(output))
}

// newOrigin returns a directory that holds the repository `origin`.
func newOrigin(t *testing.T, format string) string {
	testenv.SkipIfShort(t, "needs git")
	dir := t.TempDir()
	shell(t, dir, `git init -q -b main --object-format=`+format+` origin; cd origin; git config uploadpack.allowFilter true
		mkdir layers other; echo a > a.yaml; echo b > layers/b.yaml; echo text > other/notes.txt; echo z > z.yaml
		git add .; git commit -qm first; git tag -am release v1; git commit -q --allow-empty -m second`)
	return dir
}

// requireRead checks that all the files were read, or if a refusal is given, that the error has that text.
func requireRead(t *testing.T, commit *Commit, err error, refusal string) {
	t.Helper()
	switch {
	case refusal != "" && (err == nil || !strings.Contains(err.Error(), refusal)):
		t.Errorf("want an error with %q, not %v and %v", refusal, err, commit)
	case refusal != "":
	case err != nil:
		t.Error(err)
	case !slices.Equal(slices.Sorted(maps.Keys(commit.Files)), []string{"a.yaml", "layers/b.yaml", "z.yaml"}):
		t.Errorf("got the files %q", commit.Files)
	}
}

func TestKindsOfDirectory(t *testing.T) {
	t.Parallel()
	const clone, extend = `git clone -q "file://$PWD/origin" repo `, `; git -C repo config core.repositoryFormatVersion 1; git -C repo config extensions.`
	for name, c := range map[string]struct{ format, script, refusal string }{
		"bare":           {"sha1", clone + "--bare", ""},
		"shallow":        {"sha1", clone + "--depth 1", ""},
		"borrowed":       {"sha1", "git clone -q --shared origin repo", ""},
		"worktreeConfig": {"sha1", clone + "; git -C repo config extensions.worktreeConfig true", ""},
		"linked":         {"sha1", "git -C origin config extensions.worktreeConfig true; git -C origin worktree add -q ../repo", ""},
		"relative link":  {"sha1", "mkdir repo; echo 'gitdir: ../origin/.git' > repo/.git", ""},
		"precious":       {"sha1", clone + extend + "preciousObjects true", ""},
		"explicit SHA-1": {"sha1", clone + extend + "objectFormat sha1", ""},
		"sparse":         {"sha1", clone + "--filter=blob:none --sparse; git -C repo sparse-checkout set layers", ""},
		"too sparse":     {"sha1", clone + "--filter=blob:none --sparse", "lacks the content of layers/b.yaml"},
		"lost directory": {"sha1", `mv origin repo; cd repo; rm -f .git/objects/$(git rev-parse HEAD:layers | sed 's|..|&/|')`, "lacks the content of layers;"},
		"SHA-256":        {"sha256", "mv origin repo", "--object-format=sha1"},
		// Only the setting is real here, since a git before 2.45 cannot make a reftable.
		"reftable": {"sha1", clone + extend + "refStorage reftable", "--ref-format=files"},
		"unknown":  {"sha1", clone + extend + "future true", "extensions.future"},
		"none":     {"sha1", "true", "is not the top of a git repository"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := newOrigin(t, c.format)
			shell(t, dir, c.script)
			commit, err := Local(filepath.Join(dir, "repo"), "", ".")
			requireRead(t, commit, err, c.refusal)
		})
	}
}

// serve stands in for Azure DevOps: it is git's own server, but refuses a fetch that does not ask for multi_ack.
func serve(t *testing.T, dir string) (url string) {
	backend := &cgi.Handler{
		Path: filepath.Join(shell(t, dir, "git --exec-path"), "git-http-backend"), Env: []string{"GIT_PROJECT_ROOT=" + dir, "GIT_HTTP_EXPORT_ALL=1"},
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil || r.Method == http.MethodPost && !bytes.Contains(body, []byte("multi_ack")) {
			http.Error(w, "multi_ack is required", http.StatusBadRequest)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		backend.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL + "/origin/.git"
}

func TestAServerThatNeedsMultiAck(t *testing.T) {
	t.Parallel()
	dir := newOrigin(t, "sha1")
	url := serve(t, dir)
	var known *Commit
	for _, ref := range []string{"", "v1", "main", shell(t, dir, "git -C origin rev-parse HEAD~1")} {
		want := shell(t, dir, `cd origin; git commit -q --allow-empty -m more; ref=`+ref+`; git rev-parse "${ref:-HEAD}^{commit}"`)
		commit, err := Fetch(t.Context(), &config.Fleet{Repo: url, Ref: ref}, known)
		if requireRead(t, commit, err, ""); err == nil && commit.Hash != want {
			t.Errorf("%q: got %s, not %s", ref, commit.Hash, want)
		}
		known = commit
	}
}

func TestAServerWithSHA256Objects(t *testing.T) {
	t.Parallel()
	dir := newOrigin(t, "sha256")
	url := serve(t, dir)
	for _, ref := range []string{"main", shell(t, dir, "git -C origin rev-parse HEAD")} {
		commit, err := Fetch(t.Context(), &config.Fleet{Repo: url, Ref: ref}, nil)
		requireRead(t, commit, err, "it has SHA-256 objects")
	}
}
