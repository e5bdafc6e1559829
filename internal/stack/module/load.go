package module

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tofugate/tofugate/internal/config"
	"github.com/tofugate/tofugate/tofu"
)

// maxModules bounds the calls of a module, at all depths.
const maxModules = 1000

// Fetch finds a module by any source but a path.
type Fetch func(source, version string) (tofu.Module, error)

// Source is a module's text, with that of all that it calls.
type Source struct {
	address, version, digest string

	root     *directory
	packages []string // the directories that its functions may read
	dirs     []string // of all its modules
	around   string   // the directory that holds those that are local, if it is
	warnings config.Faults
}

// directory is the text of one module, at one place among the calls.
type directory struct {
	path     string
	name     string                // for messages to callers, who must not learn the path
	declared map[string]*declared  // by address, such as var.size or aws_vpc.main
	order    []*declared           // as the files have them
	unnamed  map[string]hcl.Blocks // by type
	called   map[string]*directory
	required map[string]*requirement // by local name
}

// declared is a block that has a name, or one local value.
type declared struct {
	*hcl.Block
	address string
	body    body
	value   hcl.Expression // of a local
}

var (
	topKinds = kinds{
		"terraform": 0, "provider": 1, "variable": 1, "locals": 0, "output": 1, "module": 1, "resource": 2, "data": 2, "ephemeral": 2,
		"moved": 0, "removed": 0, "import": 0, "check": 1,
	}
	prefixes = map[string]string{
		"variable": "var.", "output": "output.", "module": "module.", "resource": "", "data": "data.", "ephemeral": "ephemeral.", "check": "check.",
	}
	identifier = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_-]*$`)
	configFile = regexp.MustCompile(`^([^.].*)\.(tf|tofu)(\.json)?$`)
)

type loader struct {
	findings
	source *Source
	fetch  Fetch
	files  map[string]hcl.Body
	digest hash.Hash
	count  int
}

// origin says where a directory came from.
type origin struct {
	name    string
	fetched *tofu.Module // nil for one that was not
	key     string       // in fetched.Dirs
	above   []string     // the directories of its callers
}

// Load reads the module at a source, which is the absolute path of a directory or else for fetch.
func Load(source, version string, fetch Fetch) (*Source, error) {
	l := &loader{source: &Source{address: source, version: version}, fetch: fetch, files: map[string]hcl.Body{}, digest: sha256.New()}
	path, from, err := l.find(source, version, "", origin{})
	if err == nil {
		l.source.root, err = l.directory(path, from)
	}
	if err != nil {
		return nil, err
	}
	if l.faults != nil {
		return nil, l.faults
	}
	l.source.digest, l.source.warnings = hex.EncodeToString(l.digest.Sum(nil)), l.warnings
	return l.source, nil
}

// find returns the directory for a source that is called from another.
func (l *loader) find(source, version, caller string, from origin) (string, origin, error) {
	if filepath.IsAbs(source) {
		from.fetched = nil
		return source, from, nil
	}
	if config.LocalSource(source) {
		return filepath.Join(caller, source), from, nil
	}
	if from.fetched == nil {
		fetched, err := l.fetch(source, version)
		if _, statErr := os.Stat(filepath.Join(caller, source)); err != nil && statErr == nil {
			err = fmt.Errorf("%w; for the directory, write ./%s", err, source)
		}
		if err != nil {
			return "", from, fmt.Errorf("cannot get the module %s: %w", source, err)
		}
		from.fetched, from.key = &fetched, ""
	}
	path, ok := from.fetched.Dirs[from.key]
	if !ok {
		return "", from, fmt.Errorf("the module %s did not come with the one that calls it", source)
	}
	return path, from, nil
}

func (l *loader) directory(path string, from origin) (*directory, error) {
	if l.count++; l.count > maxModules {
		return nil, fmt.Errorf("there are more than %d calls of modules", maxModules)
	}
	if slices.Contains(from.above, path) {
		return nil, errors.New("a module cannot call itself")
	}
	names, err := Files(path)
	if err != nil {
		return nil, err
	}
	if len(names) == 0 {
		return nil, fmt.Errorf("%s has no .tf or .tofu file", path)
	}
	l.notePackage(path, from)
	d := &directory{
		path: path, name: from.name, declared: map[string]*declared{}, unnamed: map[string]hcl.Blocks{},
		called: map[string]*directory{}, required: map[string]*requirement{},
	}
	for _, name := range names {
		l.file(d, name)
	}
	for _, block := range d.order {
		if block.Type == "module" {
			l.call(d, block, from)
		}
	}
	return d, nil
}

// notePackage lets functions read a local module's directory, or all that a fetched one came with.
func (l *loader) notePackage(path string, from origin) {
	whole := path
	if from.fetched != nil {
		inside, _ := filepath.Rel(from.fetched.Root, path) // both are absolute
		first, _, _ := strings.Cut(inside, string(filepath.Separator))
		whole = filepath.Join(from.fetched.Root, first)
	}
	if from.fetched == nil && filepath.IsAbs(l.source.address) {
		l.source.around = around(cmp.Or(l.source.around, path), path)
	}
	if !slices.Contains(l.source.dirs, path) {
		l.source.dirs, l.source.packages = append(l.source.dirs, path), append(l.source.packages, whole)
	}
}

// around returns the innermost directory that holds both a directory and a path.
func around(dir, path string) string {
	if _, holds := below(dir, path); holds || dir == filepath.Dir(dir) {
		return dir
	}
	return around(filepath.Dir(dir), path)
}

// exported is the source by which Terraform can call the module. To that, an absolute path is a package which
// no call may leave, so it must hold all the local modules.
func (s *Source) exported() string {
	if s.around == "" || s.around == s.address {
		return s.address
	}
	names, _ := below(s.around, s.address)
	return s.around + "//" + strings.Join(names, "/")
}

func (l *loader) call(d *directory, block *declared, from origin) {
	name, c := block.Labels[0], l.read(block.body, nil)
	x := c.need("source", block.Block)
	source, version := l.textOf(x, "source"), c.text("version")
	if source == "" {
		return
	}
	if config.LocalSource(source) && version != "" {
		l.fault(block.DefRange, "module %s is a directory, and only a module from a registry takes a version", name)
	}
	from.name, from.key = from.name+"module."+name+"/", strings.TrimPrefix(from.key+"."+name, ".")
	from.above = append(slices.Clip(from.above), d.path)
	path, from, err := l.find(source, version, d.path, from)
	if err == nil {
		d.called[name], err = l.directory(path, from)
	}
	if err != nil {
		l.fault(x.Range(), "module %s: %v", name, err)
	}
}

// Files lists the files that make a module of a directory, the overrides last. As in OpenTofu, x.tofu hides x.tf.
func Files(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, fmt.Errorf("cannot read the module %s: %w", dir, errors.Unwrap(err))
	}
	all := map[string]bool{}
	for _, entry := range entries {
		all[entry.Name()] = !entry.IsDir()
	}
	var plain, overrides []string
	for _, name := range slices.Sorted(maps.Keys(all)) {
		switch match := configFile.FindStringSubmatch(name); {
		case match == nil || !all[name] || match[2] == "tf" && all[match[1]+".tofu"+match[3]]:
		case isOverride(name):
			overrides = append(overrides, name)
		default:
			plain = append(plain, name)
		}
	}
	return append(plain, overrides...), nil
}

func isOverride(file string) bool {
	return strings.HasSuffix("_"+configFile.FindStringSubmatch(file)[1], "_override")
}

func (l *loader) file(d *directory, name string) {
	parsed := l.parse(filepath.Join(d.path, name), d.name+name)
	if parsed == nil {
		return
	}
	c, overrides := l.read(body{parsed}, topKinds), isOverride(name)
	for _, kind := range slices.Sorted(maps.Keys(topKinds)) {
		for _, block := range c.takeBlocks(kind) {
			prefix, named := prefixes[kind]
			switch {
			case named:
				l.declare(d, &declared{Block: block, address: prefix + strings.Join(block.Labels, "."), body: body{block.Body}}, overrides)
			case kind == "locals":
				l.locals(d, block, overrides)
			case kind == "terraform":
				l.settings(d, block, overrides)
			case kind == "provider":
				l.provider(block)
			case overrides:
				l.fault(block.DefRange, "an override file cannot have a %s block", kind)
			default:
				d.unnamed[kind] = append(d.unnamed[kind], block)
			}
		}
	}
	c.refuseRest("a module")
}

// parse returns nil for a file that is at fault.
func (l *loader) parse(path, name string) hcl.Body {
	if parsed, ok := l.files[path]; ok {
		return parsed
	}
	l.files[path] = nil
	text, err := os.ReadFile(path)
	if err == nil {
		text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	}
	if err != nil {
		l.fault(hcl.Range{Filename: path}, "cannot read the file: %v", err)
		return nil
	}
	fmt.Fprintf(l.digest, "%s %d\n%s", name, len(text), text)
	parse := hclsyntax.ParseConfig
	if strings.HasSuffix(path, ".json") {
		parse = hcljson.ParseWithStartPos
	}
	if file, diagnostics := parse(text, path, hcl.InitialPos); l.accept(diagnostics) {
		l.files[path] = file.Body
	}
	return l.files[path]
}

func (l *loader) locals(d *directory, block *hcl.Block, overrides bool) {
	attributes, diagnostics := block.Body.JustAttributes()
	l.accept(diagnostics)
	for _, name := range slices.Sorted(maps.Keys(attributes)) {
		a := attributes[name]
		local := &hcl.Block{Type: "local", Labels: []string{name}, DefRange: a.NameRange}
		l.declare(d, &declared{Block: local, address: "local." + name, value: a.Expr}, overrides)
	}
}

func (l *loader) declare(d *directory, block *declared, overrides bool) {
	switch first := d.declared[block.address]; {
	case slices.ContainsFunc(block.Labels, func(label string) bool { return !identifier.MatchString(label) }):
		l.fault(block.DefRange, "the name %q is not supported: it must be of ASCII letters, digits, _ and -, and not start with a digit", block.address)
	case overrides && first == nil:
		l.fault(block.DefRange, "there is no %s to override", block.address)
	case overrides:
		first.body, first.value = append(first.body, block.body...), block.value
	case first != nil:
		l.fault(block.DefRange, "%s is declared at %s:%d too", block.address, filepath.Base(first.DefRange.Filename), first.DefRange.Start.Line)
	default:
		d.declared[block.address], d.order = block, append(d.order, block)
	}
}
