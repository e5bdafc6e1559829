package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/opentofu/tofudl/mockmirror"

	"github.com/tofugate/tofugate/internal/testenv"
)

var checkArgs = []string{"check", "--config", "tofugate.yaml"}

// plantRandom puts a program into a mirror in the site, as the random provider under a host.
func plantRandom(s *site, mirror, host, program string) {
	dir := filepath.Join(s.dir, mirror, host, "hashicorp", "random", testenv.Version("random"), runtime.GOOS+"_"+runtime.GOARCH)
	must(s.t, os.MkdirAll(dir, 0o700))
	must(s.t, os.Symlink(program, filepath.Join(dir, filepath.Base(testenv.Provider(s.t, "random")))))
}

func TestALockedProviderIsCheckedBeforeItRuns(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.write("main.tf", `resource "random_pet" "a" {}`)
	w.tofu("init")
	s := newSite(t, petsConfig+"install: {lock_file: lock.hcl}\n")
	lock := s.write("lock.hcl", w.read(".terraform.lock.hcl"))
	requireSuccess(s, checkArgs...)

	ran := filepath.Join(s.dir, "ran")
	impostor := s.write("impostor", fmt.Sprintf("#!/bin/sh\n: > %q\n", ran))
	must(t, os.Chmod(impostor, 0o700))
	plantRandom(s, "mirror", "registry.opentofu.org", impostor)
	s.env = append(s.env, "TOFUGATE_PLUGIN_DIRS=mirror")
	for _, command := range []string{"check", "install", "serve"} {
		requireRefusal(s, []string{command, "--config", "tofugate.yaml"}, "provider random: ", "has the hash h1:", lock+":4 has h1:")
	}
	if _, err := os.Stat(ran); !os.IsNotExist(err) {
		t.Errorf("the provider was run (%v)", err)
	}
}

// The data directory is as the first release left it, which filed each download under OpenTofu's registry.
func TestAStartWarnsOfWhatItDoesWithout(t *testing.T) {
	t.Parallel()
	s := newSite(t, strings.Replace(petsConfig, "hashicorp/", "registry.terraform.io/hashicorp/", 1), "TOFUGATE_PLUGIN_DIRS=")
	plantRandom(s, ".tofugate/install/providers", "registry.opentofu.org", testenv.Provider(t, "random"))
	inTheWay := s.write(".tofugate/schemas", "")
	const standsIn = "under registry.opentofu.org stands in"
	printed(t, requireSuccess(s, checkArgs...)).says("warning: provider random: ", standsIn)
	g := s.serve()
	g.put("acme/resources/random_pet/a", `{"spec": {}}`).is(201)
	printed(t, g.logs()).says(standsIn, "cannot cache a provider's schema", inTheWay)
}

func TestTofuComesFromTheConfigsMirror(t *testing.T) {
	t.Parallel()
	// The release is a script that runs the real tofu, which is too big to pack quickly.
	releases := mockmirror.NewFromBinary(t, fmt.Appendf(nil, "#!/bin/sh\nexec '%s' \"$@\"\n", testenv.Tool(t, "tofu")))
	_, env := mirrorRandom(t)
	config := fmt.Sprintf("install: {tofu_mirror: %q, tofu_key_file: key.asc}\n", strings.TrimSuffix(releases.APIURL(), "api.json"))
	s := newSite(t, petsConfig+config, append(env, "PATH=", "TOFUGATE_PLUGIN_DIRS=", "TOFUGATE_OFFLINE=")...)
	requireRefusal(s, checkArgs, "install.tofu_key_file", "no such file")
	s.write("key.asc", "")
	requireRefusal(s, checkArgs, "key.asc is empty")
	s.write("key.asc", releases.GPGKey())
	requireSuccess(s, checkArgs...)
}
