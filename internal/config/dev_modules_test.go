package config

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/fstest"
)

func TestDevTellsModulesFromProviders(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"random", "modules/My DB"} {
		if err := os.MkdirAll(filepath.Join(dir, name), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(dir, name, "main.tofu"), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.CopyFS(dir, fstest.MapFS{"modules/any/random": {Data: []byte("a binary")}}); err != nil {
		t.Fatal(err)
	}
	for source, want := range map[string][2]string{ // the type's name, and the version
		"./random":                                             {"random"},
		"modules/My DB/":                                       {"my_db"},
		"acme/s3-bucket/aws@5.0.0":                             {"s3-bucket", "5.0.0"},
		"example.com/acme/iam/aws":                             {"iam"},
		"acme/iam/aws//modules/role@6.0.0":                     {"role", "6.0.0"},
		"github.com/acme/terraform-aws-vpc":                    {"vpc"},
		"git::https://example.com/network.git?ref=release/1.2": {"network"},
		"git@example.com:acme/all.git//modules/queue":          {"queue"},

		"modules/any/random": {}, "random": {}, "hashicorp/random@3.9.0": {}, "example.com/acme/random": {}, "localhost/local/test": {},
	} {
		cfg, err := Dev([]string{source}, dir, Options{Getenv: func(string) (string, bool) { return "", false }})
		var got [2]string
		for _, b := range cfg.Blueprints {
			got = [2]string{b.Name, b.Version}
		}
		if err != nil || got != want {
			t.Errorf("%s gives %q, not %q: %v", source, got, want, err)
		}
	}
}

func TestAModulesProvidersGetTheEnvironmentUnderDev(t *testing.T) {
	cfg := &Config{Providers: []*Provider{{Name: "random"}}}
	cfg.Require(map[string][]string{"hashicorp/random": {"1.0.0"}, "hashicorp/aws": {">= 5", "", "< 7", ">= 5"}},
		[]string{"AWS_SECRET_ACCESS_KEY=marker", "TF_LOG=trace", "TOFUGATE_TOKEN=token"})
	if aws := cfg.Providers[1]; len(cfg.Providers) != 2 || aws.Version != "< 7, >= 5" ||
		!slices.Equal(aws.PassEnv, []string{"AWS_SECRET_ACCESS_KEY=marker"}) || !slices.Equal(aws.Secrets, []string{"marker"}) {
		t.Errorf("it gives %+v", aws)
	}
}
