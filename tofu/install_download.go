package tofu

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/hashicorp/terraform-exec/tfexec"
	"github.com/opentofu/tofudl"
	"github.com/opentofu/tofudl/branding"
)

// download has the CLI install the provider in a directory of its own, and copies it into the cache.
func (i *Installer) download(ctx context.Context, want wantedProvider) (mirrorPackage, error) {
	cache, err := i.cache()
	if err != nil {
		return mirrorPackage{}, err
	}
	cli, err := i.cli(ctx, cache)
	if err != nil {
		return mirrorPackage{}, err
	}
	work, err := cache.workDir()
	if err != nil {
		return mirrorPackage{}, err
	}
	defer os.RemoveAll(work)
	if err := runInit(ctx, cli, work, want); err != nil {
		return mirrorPackage{}, fmt.Errorf("%s init: %w", cli, err)
	}
	installed, err := searchMirrors(want, filepath.Join(work, ".terraform", "providers"))
	if err != nil {
		return mirrorPackage{}, err
	}
	got, ok := want.choose(installed)
	if !ok {
		return mirrorPackage{}, fmt.Errorf("%s init installed no version that fits, for %s", cli, mirrorPlatform)
	}
	if err := want.lock.check(got, "the download"); err != nil {
		return mirrorPackage{}, err
	}

	// A copy, since the CLI may only have linked to a mirror or to its own cache.
	dir := want.placeIn(cache.providers(), got)
	err = cache.ensure(dir, func(staged string) error { return copyProviderPackage(staged, os.DirFS(got.path)) })
	return got.copiedTo(dir), err
}

func runInit(ctx context.Context, cli, dir string, want wantedProvider) error {
	requirement := map[string]string{"source": want.sourceWithHost()}
	if len(want.constraint) > 0 {
		requirement["version"] = want.constraint.String()
	}
	tf, err := cliIn(cli, dir, map[string]any{"terraform": map[string]any{"required_providers": map[string]any{"wanted": requirement}}})
	if err != nil {
		return err
	}
	return tf.Init(ctx, tfexec.Backend(false))
}

// initEnvironment is the user's, which holds their proxies, mirrors and registry
// tokens, less what would change where or how the CLI installs.
func initEnvironment() map[string]string {
	env := map[string]string{}
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	// The CLI runs in another directory.
	for _, name := range []string{"TF_CLI_CONFIG_FILE", "SSL_CERT_FILE"} {
		if path, err := filepath.Abs(env[name]); err == nil && env[name] != "" {
			env[name] = path
		}
	}
	delete(env, "TF_DATA_DIR")
	env["CHECKPOINT_DISABLE"] = "1"
	return tfexec.CleanEnv(env)
}

// cli returns the path of tofu or terraform. Failing both, it downloads the newest
// stable tofu, once, and checks its signature.
func (i *Installer) cli(ctx context.Context, cache installCache) (string, error) {
	for _, name := range []string{"tofu", "terraform"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	dir := cache.path("cli", mirrorPlatform)
	err := cache.ensure(dir, func(staged string) error {
		// Given no client, tofudl changes the TLS settings of http.DefaultTransport.
		options := []tofudl.ConfigOpt{tofudl.ConfigHTTPClient(http.DefaultClient), tofudl.ConfigGPGKey(i.TofuKey)}
		if mirror := strings.TrimSuffix(i.TofuMirror, "/"); mirror != "" {
			options = append(options, tofudl.ConfigAPIURL(mirror+"/api.json"),
				tofudl.ConfigDownloadMirrorURLTemplate(fmt.Sprintf("{{%q}}/v{{.Version}}/{{.Artifact}}", mirror)))
		}
		downloader, err := tofudl.New(options...)
		if err != nil {
			return err
		}
		binary, err := downloader.Download(ctx, tofudl.DownloadOptMinimumStability(tofudl.StabilityStable))
		if err != nil {
			return err
		}
		return installFile(filepath.Join(staged, branding.PlatformBinaryName), 0o755, bytes.NewReader(binary))
	})
	if err != nil {
		return "", fmt.Errorf("neither tofu nor terraform is on PATH, and downloading tofu failed: %w", err)
	}
	return filepath.Join(dir, branding.PlatformBinaryName), nil
}
