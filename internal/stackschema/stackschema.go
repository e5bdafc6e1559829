// Package stackschema describes a stack's document, with the served types in it, to other tools: as JSON
// Schema and as CUE. Both are written from the catalog's trees of fields. It knows no caller, and checks no
// document itself.
package stackschema

import (
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/packed"
	"github.com/tofugate/tofugate/internal/problem"
)

// Each glob is matched against every type, so they are bounded. Plain names are not.
const maxGlobs, maxGlobLen = 64, 128

// Schemas describes one catalog. It is safe for concurrent use.
//
// A type's part is written once, when it is first needed, and only its compressed text is kept. An answer
// is a list of those parts, so no run of requests costs more work or memory than the whole does once.
type Schemas struct {
	members   func() []*member
	jsonFrame func() jsonFrame

	building sync.Mutex // one part at a time, since the tree of a large type takes tens of megabytes
	deflater packed.Deflater
}

// mode is one of the ways in which a document declares a member.
type mode struct {
	key     string // which names the type in a declaration
	generic string // the definition in document.Schema that such a member fits
	title   string // the CUE definition that holds the types
	types   func(*catalog.Catalog) []*catalog.Type
}

var modes = []*mode{
	{"$type", "managed", "Resource", (*catalog.Catalog).Resources},
	{"$data", "data", "Data", (*catalog.Catalog).DataSources},
	{"$ephemeral", "ephemeral", "Ephemeral", (*catalog.Catalog).Ephemerals},
}

// member is a type that a stack may declare.
type member struct {
	name      string
	mode      *mode
	json, cue func() part
}

// id tells a resource type from a data source of the same name.
func (m *member) id() string { return m.mode.title + "." + m.name }

// part is a type's entry among those of its mode, and the definitions that the entry refers to.
type part struct{ entry, definitions packed.Piece }

// writer makes the two texts of a part.
type writer func(m *member, root *catalog.Field) (entry, definitions []byte)

// New does no work until a schema is asked for.
func New(c *catalog.Catalog) *Schemas {
	s := new(Schemas)
	s.members = sync.OnceValue(func() (members []*member) {
		for _, mode := range modes {
			for _, t := range mode.types(c) {
				if t.Blueprint == nil { // which cannot be a member of a stack
					m := &member{name: t.As, mode: mode}
					m.json, m.cue = s.newPart(m, t, writeJSON), s.newPart(m, t, writeCUE)
					members = append(members, m)
				}
			}
		}
		return members
	})
	s.jsonFrame = sync.OnceValue(func() jsonFrame { return newJSONFrame(s.members()) })
	return s
}

func (s *Schemas) newPart(m *member, t *catalog.Type, write writer) func() part {
	return sync.OnceValue(func() part {
		s.building.Lock()
		defer s.building.Unlock()
		entry, definitions := write(m, t.Glance().Root())
		return part{entry: packed.Plain(entry), definitions: s.deflater.Piece(definitions)}
	})
}

// Everything is the filter for one who may know of every type.
func Everything(string) bool { return true }

// choose returns the visible members that match some name or glob, or all of them if patterns is nil. A pattern
// that matches none is an error, which says nothing of those that are not visible.
func (s *Schemas) choose(patterns []string, visible func(name string) bool) ([]*member, error) {
	members := slices.DeleteFunc(slices.Clone(s.members()), func(m *member) bool { return !visible(m.name) })
	if patterns == nil {
		return members, nil
	}
	var names []string
	chosen := map[string]bool{}
	for _, m := range members {
		names, chosen[m.name] = append(names, m.name), false
	}
	globs := 0
	for _, pattern := range patterns {
		if _, served := chosen[pattern]; served {
			chosen[pattern] = true
			continue
		}
		if !strings.ContainsAny(pattern, "*?[") {
			return nil, problem.New(problem.NotFound, "there is no type %.80q that a stack can use%s", pattern, problem.Suggest(pattern, names))
		}
		if globs++; globs > maxGlobs || len(pattern) > maxGlobLen {
			return nil, problem.New(problem.Malformed, "types takes at most %d globs, each of at most %d bytes", maxGlobs, maxGlobLen)
		}
		if err := markMatches(pattern, chosen); err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(members, func(m *member) bool { return !chosen[m.name] }), nil
}

func markMatches(glob string, chosen map[string]bool) error {
	found := false
	for name := range chosen {
		matches, err := path.Match(glob, name)
		if err != nil {
			return problem.New(problem.Malformed, "%q is not a glob", glob)
		}
		if matches {
			chosen[name], found = true, true
		}
	}
	if !found {
		return problem.New(problem.NotFound, "no type that a stack can use matches %q", glob)
	}
	return nil
}

func plain(text string) packed.Piece { return packed.Plain([]byte(text)) }
