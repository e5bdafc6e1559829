package tofu

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"os"
	"path/filepath"
	"sync"

	"google.golang.org/protobuf/proto"

	"github.com/tofugate/tofugate/tofu/internal/executable"
	"github.com/tofugate/tofugate/tofu/internal/wire"
)

// ReadSchema returns the schema of the provider binary at path, for
// [Options.Schema].
//
// If cache is not empty, it names a file in which the schema is kept, so that the
// next call for the same binary starts no process. The file may be shared, and
// deleted at any time. One that is stale or damaged is replaced, and one that
// cannot be written is done without: see [Schema.CacheError].
func ReadSchema(ctx context.Context, path, cache string) (*Schema, error) {
	return ReadSchemaWith(ctx, path, cache, Options{Env: []string{"CHECKPOINT_DISABLE=1"}})
}

// ReadSchemaWith is [ReadSchema], with the options for the process that it may start.
func ReadSchemaWith(ctx context.Context, path, cache string, opts Options) (*Schema, error) {
	opts.Schema = nil
	build, _ := executable.Read(path)
	if build.ID == "" { // A script, say: nothing would tell that it has changed.
		cache = ""
	}
	file := schemaFile{path: cache, build: build.ID}
	if schema, err := file.read(); err == nil {
		schema.build = build.ID
		return schema, nil
	}

	p, described, err := start(ctx, path, opts)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	if cache == "" || !p.schema.reusable {
		return p.schema, nil
	}
	p.schema.cacheErr = file.write(described)
	if packed, err := file.read(); err == nil { // whose types take no memory until they are used
		packed.build = build.ID
		return packed, nil
	}
	return p.schema, nil
}

// CacheError says why [ReadSchema] could not write the schema to its cache. It is nil if that did not fail.
func (s *Schema) CacheError() error { return s.cacheErr }

// schemaFile holds a sum, and then a packedSchema. The sum covers that and the
// binary's build id.
type schemaFile struct{ path, build string }

// schemaFileFormat must change with packedSchema, and whenever schemaDecoder comes
// to refuse what it once took.
const schemaFileFormat = "4"

func (f schemaFile) sum(content []byte) []byte {
	hash := sha256.New()
	hash.Write([]byte(schemaFileFormat + "\n" + f.build + "\n"))
	hash.Write(content)
	return hash.Sum(nil)
}

func (f schemaFile) read() (*Schema, error) {
	data, err := os.ReadFile(f.path)
	if err != nil {
		return nil, err
	}
	if len(data) < sha256.Size || !bytes.Equal(data[:sha256.Size], f.sum(data[sha256.Size:])) {
		return nil, errors.New("the cached schema is another binary's, or damaged")
	}
	var packed packedSchema
	if err := gob.NewDecoder(bytes.NewReader(data[sha256.Size:])).Decode(&packed); err != nil {
		return nil, err
	}
	return packed.unpack()
}

// write takes a description that is known to decode. It needs neither a lock nor a
// flush, since a torn file fails its sum.
func (f schemaFile) write(d description) error {
	packed, err := pack(d)
	var content bytes.Buffer
	if err := errors.Join(err, gob.NewEncoder(&content).Encode(packed), os.MkdirAll(filepath.Dir(f.path), 0o700)); err != nil {
		return err
	}
	return os.WriteFile(f.path, append(f.sum(content.Bytes()), content.Bytes()...), 0o600)
}

// packedSchema is a description in pieces of protobuf, so that a type can stay
// packed until it is used.
type packedSchema struct {
	Provider, Identities                      []byte // The two answers, less the types.
	Resources, DataSources, Ephemerals, Lists packedTypes
}

type packedTypes map[string]packedType

type packedType struct {
	Version     int64
	Description string
	Deprecated  bool
	Block       []byte
}

func pack(d description) (_ packedSchema, err error) {
	marshal := func(m proto.Message) []byte {
		data, failure := proto.Marshal(m)
		err = errors.Join(err, failure)
		return data
	}
	types := func(schemas map[string]*wire.Schema) packedTypes {
		packed := packedTypes{}
		for name, s := range schemas {
			packed[name] = packedType{s.GetVersion(), s.GetBlock().GetDescription(), s.GetBlock().GetDeprecated(), marshal(s.GetBlock())}
		}
		return packed
	}
	w := d.schemas
	packed := packedSchema{
		Provider: marshal(&wire.GetProviderSchema_Response{
			Provider: w.GetProvider(), ProviderMeta: w.GetProviderMeta(), ServerCapabilities: w.GetServerCapabilities(), Functions: w.GetFunctions(),
		}),
		Identities:  marshal(d.identities),
		Resources:   types(w.GetResourceSchemas()),
		DataSources: types(w.GetDataSourceSchemas()),
		Ephemerals:  types(w.GetEphemeralResourceSchemas()),
		Lists:       types(w.GetListResourceSchemas()),
	}
	return packed, err
}

func (p packedSchema) unpack() (*Schema, error) {
	d := newDescription()
	if err := errors.Join(proto.Unmarshal(p.Provider, d.schemas), proto.Unmarshal(p.Identities, d.identities)); err != nil {
		return nil, err
	}
	s, err := d.decode()
	if err != nil {
		return nil, err
	}
	s.Resources, s.DataSources, s.Ephemerals = p.Resources.unpack(), p.DataSources.unpack(), p.Ephemerals.unpack()
	s.Lists = p.Lists.unpack()
	return s, nil
}

func (p packedTypes) unpack() map[string]*Type {
	types := make(map[string]*Type, len(p))
	for name, t := range p {
		types[name] = &Type{Version: t.Version, Description: t.Description, Deprecated: t.Deprecated, Block: sync.OnceValue(t.block), build: t.block}
	}
	return types
}

func (t packedType) block() *Block {
	var w wire.Schema_Block
	damage := proto.Unmarshal(t.Block, &w)
	block, err := newSchemaDecoder().block(&w)
	if err := errors.Join(damage, err); err != nil {
		panic(err) // These very bytes decoded before they were written.
	}
	return block
}
