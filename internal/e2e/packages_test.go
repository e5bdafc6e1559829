package e2e

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/tofugate/tofugate/internal/testenv"
)

// The release's own config makes the packages. A script stands in for the compiler, and copies the test's binary.
func TestPackages(t *testing.T) {
	t.Parallel()
	s := newSite(t, "", fmt.Sprintf("ADMIN_TOKEN_SHA256=%x", sha256.Sum256([]byte("key-of-admin"))))
	s.plain = true
	compiler := s.write("go", "#!/bin/sh\nwhile [ \"$1\" != -o ]; do shift; done\ncp "+s.command().Path+" \"$2\"\n")
	must(t, os.Chmod(compiler, 0o755))
	config := s.write("goreleaser.yaml", strings.NewReplacer(
		"goos: [linux, darwin]", "goos: [linux]\n    tool: "+compiler, "[amd64, arm64]", "["+runtime.GOARCH+"]",
		"formats: [deb, rpm]", "formats: [deb, rpm]\n    deb: {compression: none}", "formats: [tar.gz]", "formats: [binary]",
	).Replace(readCheckout(t, ".goreleaser.yaml"))+"dist: "+s.dir+"/dist\n")
	runTool(t, checkout, nil, testenv.Tool(t, "goreleaser"), "release", "--snapshot", "--config", config)

	built := func(extension string) string {
		found, _ := filepath.Glob(s.dir + "/dist/*." + extension)
		if len(found) != 1 {
			t.Fatalf("the packages are %q", found)
		}
		return found[0]
	}
	rpm := readText(t, built("rpm"))
	if !strings.HasPrefix(rpm, "\xed\xab\xee\xdb") || !strings.Contains(rpm, "tofugate.service\x00") || !strings.Contains(rpm, "useradd") {
		t.Error("the rpm lacks its magic number, its unit or its script")
	}
	runTool(t, s.dir, nil, testenv.Tool(t, "dpkg-deb"), "--raw-extract", built("deb"), "root")
	for name, want := range map[string]string{
		"DEBIAN/conffiles": "/etc/tofugate/tofugate.yaml", "DEBIAN/postinst": "useradd", "usr/share/doc/tofugate/NOTICE": "Mozilla",
		"usr/share/doc/tofugate/docs/configuration.md": "data_dir",
		"usr/lib/systemd/system/tofugate.service":      "ExecStart=/usr/bin/tofugate serve --config /etc/tofugate/tofugate.yaml",
	} {
		if !strings.Contains(readText(t, filepath.Join(s.dir, "root", name)), want) {
			t.Errorf("%s lacks %q", name, want)
		}
	}
	if printed := runTool(t, s.dir, nil, s.dir+"/root/usr/bin/tofugate", "version"); !strings.HasPrefix(printed, "tofugate ") {
		t.Errorf("the binary prints %q", printed)
	}
	s.configure(strings.NewReplacer("/var/lib/tofugate", "data", ":8080", fmt.Sprint(":", testenv.FreePort(t))).
		Replace(readText(t, s.dir+"/root/etc/tofugate/tofugate.yaml")))
	g := s.serve()
	g.get("/v1/whoami").fails(401, "unauthenticated")
	g.as("key-of-admin").get("/v1/status").is(200)
}
