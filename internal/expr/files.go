package expr

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

// Files are those that a module may read. A path may come from a caller, so it is for Files to refuse it.
type Files interface {
	// Abs makes a path absolute, and looks at no file.
	Abs(path string) string
	// Open opens a regular file. If there is nothing at the path, the error is fs.ErrNotExist.
	Open(path string) (io.ReadCloser, int64, error)
	// Glob lists the regular files that match a pattern, relative to dir.
	Glob(dir, pattern string) ([]string, error)
}

const (
	fileCost         = 4 << 10 // of looking at one
	maxTemplateDepth = 32
)

func (e *evaluator) fileFunction(name string) (function.Function, bool) {
	switch name {
	case "abspath":
		return textual(func(path string) (string, error) { return e.host.Files.Abs(path), nil }), true
	case "pathexpand":
		return textual(func(path string) (string, error) {
			if strings.HasPrefix(path, "~") {
				return "", errors.New("a module has no home directory here")
			}
			return path, nil
		}), true
	case "file":
		return textual(e.readFile), true
	case "filebase64":
		return textual(func(path string) (string, error) {
			content, err := e.readFile(path)
			return base64.StdEncoding.EncodeToString([]byte(content)), err
		}), true
	case "fileexists":
		return define(cty.Bool, e.fileExists, cty.String), true
	case "fileset":
		return define(cty.Set(cty.String), e.fileSet, cty.String, cty.String), true
	case "templatefile":
		return e.renderer(e.readFile), true
	case "templatestring":
		return e.renderer(func(source string) (string, error) { return source, nil }), true
	}
	hash, ofFile := strings.CutPrefix(name, "file")
	if d, ok := digests[hash]; ok && ofFile {
		const cheaper = 16 // than to keep it
		return textual(func(path string) (string, error) { return e.withFile(path, cheaper, d.of) }), true
	}
	return function.Function{}, false
}

// withFile charges for a file's size, divided by discount, before any of it is read.
func (e *evaluator) withFile(path string, discount int64, read func(io.Reader) (string, error)) (string, error) {
	if err := e.spend(fileCost); err != nil {
		return "", err
	}
	file, size, err := e.host.Files.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	if err := e.spend(int(min(size/discount, requestUnits))); err != nil {
		return "", err
	}
	return read(io.LimitReader(file, size))
}

func (e *evaluator) readFile(path string) (string, error) {
	return e.withFile(path, 1, func(r io.Reader) (string, error) {
		content, err := io.ReadAll(r)
		return string(content), err
	})
}

func (e *evaluator) fileExists(args []cty.Value) (cty.Value, error) {
	_, err := e.withFile(args[0].AsString(), requestUnits, func(io.Reader) (string, error) { return "", nil })
	if errors.Is(err, fs.ErrNotExist) {
		return cty.False, nil
	}
	return cty.True, err
}

func (e *evaluator) fileSet(args []cty.Value) (cty.Value, error) {
	// Each choice in braces, and each **, walks the directories again.
	pattern := args[1].AsString()
	walks := 1 << min(4*strings.Count(pattern, "**"), 30)
	for group := range strings.SplitSeq(pattern, "{") {
		walks = product(walks, 1+strings.Count(group, ","))
	}
	if err := e.spend(walks, fileCost); err != nil {
		return cty.NilVal, err
	}
	paths, err := e.host.Files.Glob(args[0].AsString(), pattern)
	if err != nil || len(paths) == 0 {
		return cty.SetValEmpty(cty.String), err
	}
	values := make([]cty.Value, len(paths))
	for i, path := range paths {
		values[i] = cty.StringVal(path)
	}
	return cty.SetVal(values), e.spend(len(paths), fileCost)
}

// renderer makes a function that evaluates a template with the variables of its second argument. The
// template may be a caller's, so it is parsed as one is, and its work counts as that of the call.
func (e *evaluator) renderer(sourceOf func(string) (string, error)) function.Function {
	return define(cty.DynamicPseudoType, func(args []cty.Value) (cty.Value, error) {
		if ty := args[1].Type(); !ty.IsMapType() && !ty.IsObjectType() {
			return cty.NilVal, errors.New("the variables must be a map")
		}
		if e.depth >= maxTemplateDepth {
			return cty.NilVal, fmt.Errorf("templates are nested more than %d deep", maxTemplateDepth)
		}
		source, err := sourceOf(args[0].AsString())
		if err != nil {
			return cty.NilVal, err
		}
		if err := e.spend(fileCost + product(len(source), 4*stepCost)); err != nil {
			return cty.NilVal, err
		}
		t, err := Parse(source)
		if err != nil {
			return cty.NilVal, inTemplate{err}
		}
		return e.render(t, args[1].AsValueMap())
	}, cty.String, cty.DynamicPseudoType)
}

func (e *evaluator) render(t *Template, scope Scope) (cty.Value, error) {
	if t.root == nil {
		return cty.StringVal(t.text), nil
	}
	inner := evaluator{meter: e.meter, host: e.host, scope: scope, depth: e.depth + 1}
	defer func() { e.meter = inner.meter }()
	v, err := inner.eval(t.root)
	if err != nil {
		return cty.NilVal, inTemplate{err}
	}
	return v, nil
}

// inTemplate keeps the place of an error in a template from being taken for that of the call.
type inTemplate struct{ error }

func (t inTemplate) Is(target error) bool { return errors.Is(t.error, target) }
