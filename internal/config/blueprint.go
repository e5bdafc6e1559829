package config

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tofugate/tofugate/internal/doc"
)

// Blueprint is one entry of `blueprints`: a document or a Terraform module that is served as a type.
type Blueprint struct {
	Name string
	Pos  doc.Pos
	File string // of a document

	Module  string // its source: the absolute path of a directory, or an address
	Version string
	Inputs  *Type // the rules for its variables
}

// Local reports a module that is a directory here, and so needs no fetching.
func (b Blueprint) Local() bool { return filepath.IsAbs(b.Module) }

// HasModules reports whether any blueprint is a Terraform module.
func (c *Config) HasModules() bool {
	return slices.ContainsFunc(c.Blueprints, func(b Blueprint) bool { return b.Module != "" })
}

// LocalSource reports whether a module's source is a path.
func LocalSource(source string) bool {
	first, _, _ := strings.Cut(source, "/")
	return first == "." || first == ".." || filepath.IsAbs(source)
}

func readBlueprint(v value) (Blueprint, bool) {
	if !ValidName(v.name) {
		v.faultf(v.key, "the blueprint name %q must %s", v.name, nameRule)
	}
	b := Blueprint{Name: v.name, Pos: v.key, Inputs: &Type{Name: v.name, Pos: v.key}}
	v.hasCredentials = false
	v.object(keys{
		"file":     into(&b.File, filePath),
		"module":   into(&b.Module, text),
		"version":  into(&b.Version, text),
		"inputs":   b.Inputs.readAttributes,
		"unlisted": b.Inputs.readUnlisted,
	})
	v.exactlyOne("file", "module")
	if LocalSource(b.Module) {
		b.Module = absolute(v.dir, b.Module)
	}
	switch {
	case v.count("file") > 0 && v.count("version", "inputs", "unlisted") > 0:
		v.failf("has a file, and only a module takes version, inputs or unlisted")
	case b.Local() && b.Version != "":
		v.failf("is a directory, and only a module from a registry takes a version")
	}
	return b, b.File != "" || b.Module != ""
}

// FaultsOf places an error in loading a blueprint. What has no file of its own is a fault of its entry.
func (c *Config) FaultsOf(b Blueprint, err error) Faults {
	faults, ok := errors.AsType[Faults](err)
	if !ok {
		faults = Faults{{Pos: b.Pos, Detail: err.Error()}}
	}
	for i := range faults {
		faults[i].File = cmp.Or(faults[i].File, c.File)
	}
	return faults
}
