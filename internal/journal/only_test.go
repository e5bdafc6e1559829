package journal_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Nothing can be committed without naming a Transition, nor be given a store without naming its type.
func TestOnlyTheJournalCommits(t *testing.T) {
	const root = "../../"
	allowed := map[string][]string{
		"Transition": {"internal/journal"},
		"Change":     {"internal/journal"},
		"Replica":    {"internal/journal", "internal/server"},
		"Store":      {"internal/journal", "internal/server", "cmd/tofugate"},
		"Open":       {"internal/server"},
	}
	seen := map[string]bool{}
	err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			if spec.Name != nil && strings.HasSuffix(spec.Path.Value, `tofugate/store"`) {
				t.Errorf("%s imports the store under another name", path)
			}
		}
		for n := range ast.Preorder(file) {
			use, ok := n.(*ast.SelectorExpr)
			if !ok || allowed[use.Sel.Name] == nil {
				continue
			}
			if pkg, ok := use.X.(*ast.Ident); ok && pkg.Name == "store" {
				seen[use.Sel.Name] = true
				if !slices.Contains(allowed[use.Sel.Name], strings.TrimPrefix(filepath.Dir(path), root)) {
					t.Errorf("%s uses store.%s; go through the journal", path, use.Sel.Name)
				}
			}
		}
		return nil
	})
	if err != nil || len(seen) != len(allowed) {
		t.Fatalf("found uses of only %v, and the error %v", seen, err)
	}
}
