package engine

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/journal"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/internal/tenant"
	"github.com/tofugate/tofugate/store"
	"github.com/tofugate/tofugate/tofu"
)

// site is where one object is.
type site struct {
	typ    *catalog.Type
	key    store.Key
	region string
	known  bool // it has a record, so a secret that has gone is no 404
}

func (s site) tenant() tenant.Key {
	return tenant.Key{Provider: s.typ.Provider, Namespace: s.key.Namespace, Region: s.region}
}

// siteOf finds where a record's object is, or says why it cannot be reached.
func siteOf(t *catalog.Type, r *record.Record) (site, error) {
	if err := Stranded(t, r); err != nil {
		return site{}, err
	}
	return recordedSite(t, r), nil
}

func recordedSite(t *catalog.Type, r *record.Record) site {
	return site{typ: t, key: r.Key, region: cmp.Or(r.Region, t.Provider.DefaultRegion()), known: true}
}

// Stranded says why a record cannot be written as the type t, which is nil if it is not served.
func Stranded(t *catalog.Type, r *record.Record) error {
	if t == nil {
		return record.NotServed("the type %s is no longer served", strings.TrimPrefix(r.Type, catalog.BlueprintPrefix))
	}
	switch err := r.Writable(); {
	case err != nil || t.Provider == nil:
		return err
	case !t.Provider.Succeeds(r.Source):
		return record.NotServed("this record was written by the provider %s, and %s now comes from %s, whose config does not name that one under `from`",
			r.Source, t.As, t.Provider.Binary.Source)
	case r.Region != "" && !t.Provider.HasRegion(r.Region):
		return record.NotServed("the region %s is no longer served", r.Region)
	case r.Raw != nil && r.Raw.SchemaVersion > t.Schema.Version:
		return record.NotServed("a newer version of the provider wrote this record")
	}
	return nil
}

// Current reports whether a record's object was last seen by the very provider that now serves it.
func Current(t *catalog.Type, r *record.Record) bool {
	return Stranded(t, r) == nil && r.Raw != nil && r.Raw.Build == t.Provider.Build && r.Source == t.Provider.Binary.Source
}

// seen returns a record that holds an object of the site's type, as it has just been read.
func (s site) seen(r *record.Record, object tofu.Object) (*record.Record, error) {
	t := s.typ
	state := tofu.State{SchemaVersion: t.Schema.Version, Private: object.Private}
	// The record's state is the attributes, unless some must be stored with their types.
	if dynamic := t.Schema.Block().ImpliedType().HasDynamicTypes(); dynamic || object.Identity != nil {
		var err error
		if state, err = t.Provider.Schema.Encode(t.Name, object); err != nil {
			return nil, fmt.Errorf("encoding the provider's state: %w", err)
		}
		if !dynamic {
			state.Attributes = nil
		}
	}
	raw := &record.RawState{State: state, Build: t.Provider.Build}
	return r.Seen(objectID(object), t.StoreState(object.Value, r.Secret), raw, journal.Now()), nil
}
