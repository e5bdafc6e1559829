package testenv

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Node returns the path of Node.js.
func Node(t testing.TB) string {
	t.Helper()
	SkipIfShort(t, "needs node")
	path, err := exec.LookPath("node")
	if err != nil {
		missing(t, "node", "put Node.js 20.19 or later and npm on PATH, and run `make tools`")
	}
	return path
}

// NodeModules returns the node_modules that `make tools` installed for a directory's package-lock.json.
func NodeModules(t testing.TB, dir string) string {
	t.Helper()
	Node(t)
	wanted, err := os.ReadFile(filepath.Join(dir, "package-lock.json"))
	check(t, err)
	cache := filepath.Join(cacheDir, "npm", filepath.Base(dir))
	if installed, err := os.ReadFile(filepath.Join(cache, "installed.json")); err != nil || !bytes.Equal(installed, wanted) {
		missing(t, "what npm installs for "+filepath.Base(dir), "run `make tools` with npm on PATH")
	}
	return filepath.Join(cache, "node_modules")
}

// GoModules makes sure that the module in a directory builds with no download.
func GoModules(t testing.TB, dir string) {
	t.Helper()
	SkipIfShort(t, "needs the modules of "+filepath.Base(dir))
	cmd := exec.Command("go", "mod", "download")
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOPROXY=off")
	if cmd.Run() != nil {
		missing(t, "a Go module that "+filepath.Base(dir)+" requires", "run `make tools`")
	}
}

// Chromium returns the path of a browser that can run headless.
func Chromium(t testing.TB) string {
	t.Helper()
	SkipIfShort(t, "needs chromium")
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	missing(t, "chromium", "put it on PATH; on Debian, `apt-get install chromium`")
	return ""
}
