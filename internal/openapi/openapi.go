// Package openapi makes the served OpenAPI document: the root openapi.yaml, with typed paths and
// schemas for each served type. It knows no caller and no namespace.
package openapi

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/tofugate/tofugate"
	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/packed"
	"github.com/tofugate/tofugate/internal/problem"
)

// Document describes one catalog. It is safe for concurrent use.
//
// Anyone may ask for it, in any selection of types. So each type's part is written once, when it is
// first needed, and a selection is only a list of those parts: no run of requests costs more work
// or memory than the whole document does once. Nothing but its compressed text is kept of a part.
type Document struct {
	types  []*catalog.Type
	frames [2]func() packed.Text // by Format
	parts  func() []part         // the root's, then one for each type

	building sync.Mutex // one part at a time, since the trees of a large one take tens of megabytes
	deflater packed.Deflater
}

// part gives a share of the document, by Format.
type part [2]func() rendered

// rendered holds entries for each section that types add to.
type rendered struct{ tags, paths, schemas packed.Piece }

// New does no work until the document is asked for. The base path is the config's, and may be empty.
func New(c *catalog.Catalog, basePath string) *Document {
	d := &Document{types: slices.Concat(c.Resources(), c.DataSources()), frames: newFrames(cmp.Or(basePath, "/"))}
	d.parts = sync.OnceValue(func() []part {
		parts := []part{d.newPart(func() sections {
			return sections{root().Get("tags"), root().Get("paths"), root().At("/components/schemas")}
		})}
		names := reserveNames(root(), d.types)
		for _, t := range d.types {
			parts = append(parts, d.newPart(func() sections { return describe(t, names) }))
		}
		return parts
	})
	return d
}

// root is openapi.yaml.
var root = sync.OnceValue(func() *doc.Node {
	n, err := doc.Parse([]byte(tofugate.OpenAPI()), doc.YAML)
	if err != nil {
		panic(fmt.Errorf("openapi.yaml: %w", err))
	}
	return n
})

// sections are the entries that a part adds.
type sections struct{ tags, paths, schemas *doc.Node }

func (d *Document) newPart(build func() sections) (p part) {
	for _, format := range []Format{JSON, YAML} {
		p[format] = sync.OnceValue(func() rendered {
			d.building.Lock()
			defer d.building.Unlock()
			s := build()
			return rendered{
				tags:    packed.Plain(format.entries(s.tags, 1)),
				paths:   d.deflater.Piece(format.entries(s.paths, 1)),
				schemas: d.deflater.Piece(format.entries(s.schemas, 2)),
			}
		})
	}
	return p
}

// Types lists the resource types, and then the data sources.
func (d *Document) Types() []*catalog.Type { return d.types }

// Text returns the document with typed paths for the resource types and data sources that have these
// names, or for all if names is nil.
func (d *Document) Text(format Format, names []string) (packed.Text, error) {
	served, wanted := map[string]bool{}, map[string]bool{}
	var known []string
	for _, t := range d.types {
		served[t.As], known = true, append(known, t.As)
	}
	for _, name := range names {
		if !served[name] {
			return nil, problem.New(problem.NotFound, "there is no type %.80q%s", name, problem.Suggest(name, known))
		}
		wanted[name] = true
	}
	var tags, paths, schemas packed.Text
	for i, p := range d.parts() {
		if i == 0 || names == nil || wanted[d.types[i-1].As] {
			r := p[format]()
			tags, paths, schemas = append(tags, r.tags), append(paths, r.paths), append(schemas, r.schemas)
		}
	}
	frame := d.frames[format]()
	return slices.Concat(frame[0:1], format.join(tags), frame[1:2], format.join(paths), frame[2:3], format.join(schemas), frame[3:]), nil
}
