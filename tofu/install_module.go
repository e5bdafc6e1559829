package tofu

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/terraform-exec/tfexec"
)

// A Module is a Terraform module that has been fetched, with all that it calls.
type Module struct {
	// Dirs gives the directory of each module by the names of the calls that lead to it, such as
	// "db.password". That of the module itself is under "".
	Dirs map[string]string
	// Root holds them all, each with the rest of the package that it came in.
	Root string
}

const (
	// modulesDir is where a mirror or the cache keeps modules. The dot hides it from a search for providers.
	modulesDir = ".modules"
	wantedCall = "wanted"
)

// FindModule returns a module from Dirs or CacheDir, or else has `tofu get` fetch it. The source is
// any that a module block takes but a local path, and the version a constraint or empty. What has
// been fetched for the two is kept for good, so a branch or a constraint does not move on by itself.
func (i *Installer) FindModule(ctx context.Context, source, version string) (Module, error) {
	root, err := i.findModule(ctx, source, version)
	if err != nil {
		return Module{}, err
	}
	return readManifest(root)
}

// InstallModule finds a module as [Installer.FindModule] does, and copies it into the mirror at dir,
// which is searched too. An empty dir means that it stays where it is found.
func (i *Installer) InstallModule(ctx context.Context, source, version, dir string) (Module, error) {
	if dir == "" {
		return i.FindModule(ctx, source, version)
	}
	place, err := filepath.Abs(filepath.Join(dir, moduleName(source, version)))
	if err != nil {
		return Module{}, err
	}
	err = publish(place, stageBeside(place), func(staged string) error {
		found, err := i.findModule(ctx, source, version)
		if err != nil {
			return err
		}
		return os.CopyFS(staged, os.DirFS(found))
	})
	if err != nil {
		return Module{}, err
	}
	return readManifest(place)
}

func moduleName(source, version string) string {
	sum := sha256.Sum256([]byte(source + "\n" + version))
	return filepath.Join(modulesDir, fmt.Sprintf("%x", sum[:12]))
}

func (i *Installer) findModule(ctx context.Context, source, version string) (string, error) {
	cache, err := i.cache()
	if err != nil {
		return "", err
	}
	name := moduleName(source, version)
	for _, dir := range append(slices.Clip(i.Dirs), string(cache)) {
		if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
			return filepath.Abs(filepath.Join(dir, name))
		}
	}
	if i.Offline {
		return "", errors.New("it is not installed, and downloads are off")
	}
	cli, err := i.cli(ctx, cache)
	if err != nil {
		return "", err
	}
	return cache.path(name), cache.ensure(cache.path(name), func(staged string) error { return runGet(ctx, cli, staged, source, version) })
}

func runGet(ctx context.Context, cli, dir, source, version string) error {
	call := map[string]string{"source": source}
	if version != "" {
		call["version"] = version
	}
	tf, err := cliIn(cli, dir, map[string]any{"module": map[string]any{wantedCall: call}})
	if err != nil {
		return err
	}
	return tf.Get(ctx)
}

// cliIn prepares to run the CLI on a root module that it writes into dir.
func cliIn(cli, dir string, root map[string]any) (*tfexec.Terraform, error) {
	text, err := json.Marshal(root)
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(dir, "main.tf.json"), text, 0o644); err != nil {
		return nil, err
	}
	tf, err := tfexec.NewTerraform(dir, cli)
	if err != nil {
		return nil, err
	}
	return tf, tf.SetEnv(initEnvironment())
}

// readManifest reads where the CLI has put each module.
func readManifest(root string) (Module, error) {
	m := Module{Dirs: map[string]string{}, Root: filepath.Join(root, ".terraform", "modules")}
	data, err := os.ReadFile(filepath.Join(m.Root, "modules.json"))
	if err != nil {
		return m, err
	}
	var manifest struct{ Modules []struct{ Key, Dir string } }
	if err := json.Unmarshal(data, &manifest); err != nil {
		return m, fmt.Errorf("the manifest in %s: %w", m.Root, err)
	}
	for _, entry := range manifest.Modules {
		if key, ok := strings.CutPrefix(entry.Key, wantedCall); ok {
			m.Dirs[strings.TrimPrefix(key, ".")] = filepath.Join(root, entry.Dir)
		}
	}
	return m, nil
}

// Satisfies reports whether a version meets a constraint such as "~> 3.9", as the CLIs read that.
func Satisfies(have, constraint string) (bool, error) {
	want, err := parseVersionConstraint(constraint)
	if err != nil {
		return false, fmt.Errorf("%q is not a version constraint", constraint)
	}
	v, err := version.NewVersion(have)
	return err == nil && want.Check(v.Core()), err
}
