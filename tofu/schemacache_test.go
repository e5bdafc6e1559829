package tofu_test

import (
	"bytes"
	"crypto/sha256"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/testenv"
	"github.com/tofugate/tofugate/tofu"
	"github.com/tofugate/tofugate/tofu/internal/executable"
)

// schemaRig is a provider's file that a test may swap, and a cache for its schema.
type schemaRig struct {
	*testing.T
	binary, cache string
}

func newSchemaRig(t *testing.T, from string) schemaRig {
	r := schemaRig{t, filepath.Join(t.TempDir(), "provider"), filepath.Join(t.TempDir(), "schemas", "provider")}
	r.must(os.Symlink(from, r.binary))
	return r
}

func (r schemaRig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r schemaRig) swap(to string) {
	r.must(os.Remove(r.binary))
	r.must(os.Symlink(to, r.binary))
}

// gives requires the schema that a process of the other binary reports.
func (r schemaRig) gives(binary string) {
	r.Helper()
	got, err := tofu.ReadSchema(r.Context(), r.binary, r.cache)
	r.must(err)
	want := startProvider(r, binary, tofu.Options{}).Schema()
	blocks := cmp.Transformer("call", func(block func() *tofu.Block) *tofu.Block { return block() })
	if diff := cmp.Diff(want, got, cmp.Comparer(cty.Type.Equals), blocks, cmpopts.IgnoreUnexported(tofu.Block{}, tofu.Schema{}, tofu.Type{})); diff != "" {
		r.Fatal(diff)
	}
}

func TestACachedSchemaNeedsNoProcess(t *testing.T) {
	t.Parallel()
	// Protocol 5 keeps write-only flags in fields that are unknown to 6.
	for _, original := range []string{testenv.Provider(t, "tls"), testenv.TestProvider(t, 1)} {
		program, err := os.ReadFile(original)
		r := newSchemaRig(t, filepath.Join(t.TempDir(), "copy"))
		r.must(err)
		r.must(os.WriteFile(r.binary, program, 0o700))
		r.gives(original)
		r.must(os.Chmod(r.binary, 0o600))
		r.gives(original)
		if _, err := tofu.ReadSchema(t.Context(), r.binary, ""); err == nil {
			t.Error("the binary still runs, so the test shows nothing")
		}
	}
}

func TestACachedSchemaFromBeforeListsIsNotServed(t *testing.T) {
	t.Parallel()
	original := testenv.TestProvider(t, 1)
	r := newSchemaRig(t, original)
	r.gives(original)
	build, err := executable.Read(original)
	r.must(err)
	file, err := os.ReadFile(r.cache)
	r.must(err)

	// A type that is renamed in the file shows whether the schema came from there.
	content := bytes.ReplaceAll(file[sha256.Size:], []byte("test_object"), []byte("test_OBJECT"))
	for format, served := range map[string]bool{"3": false, "4": true} {
		sum := sha256.Sum256(append([]byte(format+"\n"+build.ID+"\n"), content...))
		r.must(os.WriteFile(r.cache, append(sum[:], content...), 0o600))
		schema, err := tofu.ReadSchema(t.Context(), r.binary, r.cache)
		r.must(err)
		if got := schema.Resources["test_OBJECT"] != nil; got != served || schema.Lists["test_listed"] == nil {
			t.Errorf("format %s: served = %t, with the lists %v", format, got, schema.Lists)
		}
	}
}

func TestATypeIsDescribedWithoutItsBlock(t *testing.T) {
	t.Parallel()
	r := newSchemaRig(t, testenv.Provider(t, "null"))
	for _, from := range []string{"a process", "the cache"} {
		schema, err := tofu.ReadSchema(t.Context(), r.binary, r.cache)
		r.must(err)
		current, old := schema.Resources["null_resource"], schema.DataSources["null_data_source"]
		if !strings.Contains(current.Description, "null_resource") || current.Deprecated || !old.Deprecated {
			t.Errorf("from %s, got %+v and %+v", from, current, old)
		}
	}
}

func TestASchemaIsNotUsedWithAnotherBinary(t *testing.T) {
	t.Parallel()
	first, second := testenv.TestProvider(t, 1), testenv.TestProvider(t, 2)
	r := newSchemaRig(t, first)
	for _, from := range []string{"a process", "the cache"} {
		schema, err := tofu.ReadSchema(t.Context(), r.binary, r.cache)
		r.must(err)
		r.swap(second)
		if _, err := tofu.Start(t.Context(), r.binary, tofu.Options{Schema: schema}); err == nil || !strings.Contains(err.Error(), "has been replaced") {
			t.Errorf("with a schema from %s, got %v", from, err)
		}
		r.swap(first)
		startProvider(t, r.binary, tofu.Options{Schema: schema})
	}
}

func TestTheSchemaCacheIsNeverWrong(t *testing.T) {
	t.Parallel()
	first, second := testenv.TestProvider(t, 1), testenv.TestProvider(t, 2)

	t.Run("another binary", func(t *testing.T) {
		r := newSchemaRig(t, first)
		r.gives(first)
		r.swap(second)
		r.gives(second)
	})

	t.Run("binaries with no build id, of one size and age", func(t *testing.T) {
		testenv.SkipIfShort(t, "links two more providers")
		build := func(version string) string {
			program := testenv.Build(t, "../internal/testprovider", "-ldflags=-s -w -buildid=fixed -X main.version="+version)
			if err := os.Chtimes(program, time.Unix(1, 0), time.Unix(1, 0)); err != nil {
				t.Fatal(err)
			}
			return program
		}
		r := newSchemaRig(t, build("1"))
		r.gives(first)
		r.swap(build("2"))
		r.gives(second)
	})

	t.Run("a script that runs another binary", func(t *testing.T) {
		inner, script := newSchemaRig(t, first), filepath.Join(t.TempDir(), "script")
		r := newSchemaRig(t, script)
		r.must(os.WriteFile(script, []byte("#!/bin/sh\nexec "+strconv.Quote(inner.binary)+"\n"), 0o700))
		r.gives(first)
		inner.swap(second)
		r.gives(second)
	})

	t.Run("a damaged file", func(t *testing.T) {
		r := newSchemaRig(t, first)
		r.gives(first)
		whole, err := os.ReadFile(r.cache)
		r.must(err)
		renamed := bytes.ReplaceAll(whole, []byte("test_object"), []byte("test_OBJECT"))
		for _, damaged := range [][]byte{nil, whole[:10], whole[:len(whole)/2], renamed} {
			r.must(os.WriteFile(r.cache, damaged, 0o600))
			r.gives(first)
		}
	})

	t.Run("no place to write", func(t *testing.T) {
		r := newSchemaRig(t, first)
		r.cache = filepath.Join(first, "cache")
		r.gives(first)
	})
}
