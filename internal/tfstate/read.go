package tfstate

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/internal/stack"
	"github.com/tofugate/tofugate/internal/stack/document"
	"github.com/tofugate/tofugate/tofu"
)

// Read lists the instances of a state file. Aliases gives the region for each provider alias. What is
// wrong with an instance is in its Faults, so that all causes can be reported together.
func Read(tree *doc.Node, aliases map[string]string) ([]*stack.Foreign, error) {
	f, err := decode(tree)
	if err != nil {
		return nil, err
	}
	return f.objects(tree, func(r resource, in instance) *stack.Foreign { return r.readForStack(in, aliases) })
}

// ReadModule is Read for the objects of one module, or with "" of the root, at the addresses that they have in it.
// The tree stands at /tfstate in a body, and may be nil.
func ReadModule(tree *doc.Node, module, region string) ([]*stack.Foreign, error) {
	f, err := decode(tree)
	if err != nil {
		fault := problem.From(err).Faults[0]
		fault.Pointer = "/tfstate" + fault.Pointer
		return nil, problem.Of(problem.Invalid, fault)
	}
	var modules []string
	all, err := f.objects(tree, func(r resource, in instance) *stack.Foreign {
		modules = append(modules, r.Module)
		return r.readForModule(in, module, region)
	})
	if err == nil && len(all) == 0 {
		detail := "has no resource in " + cmp.Or(doc.Clip(module, 200), "it")
		if modules = slices.DeleteFunc(record.Union(modules), func(name string) bool { return name == "" }); len(modules) > 0 {
			detail += "; it has some in " + doc.Clip(problem.Some(modules), 1000)
		}
		return nil, problem.Of(problem.Invalid, problem.Fault{Pointer: "/tfstate", Detail: detail})
	}
	for _, foreign := range all {
		foreign.Pointer = "/tfstate" + foreign.Pointer
	}
	return all, err
}

// objects lists the instances, less those for which read gives nil.
func (f *file) objects(tree *doc.Node, read func(resource, instance) *stack.Foreign) ([]*stack.Foreign, error) {
	var all []*stack.Foreign
	declared := map[string][]document.Address{} // by the address that dependencies use, which has no keys
	dependencies := map[*stack.Foreign][]string{}
	for i, r := range f.Resources {
		for j, in := range r.Instances {
			foreign := read(r, in)
			if foreign == nil {
				continue
			}
			foreign.Pointer = fmt.Sprintf("/resources/%d/instances/%d", i, j)
			if n := tree.At(foreign.Pointer); n != nil {
				foreign.Pos = n.Pos
			}
			name := instanceKey.ReplaceAllString(r.address(), "")
			all, declared[name], dependencies[foreign] = append(all, foreign), append(declared[name], foreign.Address), in.Dependencies
			if len(all) > document.MaxNodes {
				return nil, problem.New(problem.TooLarge, "the state has more than %d instances", document.MaxNodes)
			}
		}
	}
	const maxEdges = 1_000_000
	edges := 0
	for _, foreign := range all {
		for _, name := range dependencies[foreign] {
			foreign.DependsOn = append(foreign.DependsOn, declared[name]...)
			if edges += len(declared[name]); edges > maxEdges {
				return nil, problem.New(problem.TooLarge, "the state has more than %d dependencies between its instances", maxEdges)
			}
		}
	}
	return all, nil
}

func decode(tree *doc.Node) (*file, error) {
	invalid := func(pointer, detail string) error {
		return problem.Of(problem.Invalid, problem.Fault{Pointer: pointer, Detail: detail})
	}
	if tree.Get("encrypted_data") != nil {
		return nil, invalid("/encrypted_data", "the state is encrypted; send what `tofu state pull` prints")
	}
	if version := tree.Get("version"); version.IsNull() || version.Text != "4" {
		return nil, invalid("/version", "must be 4: send a state file of Terraform 0.12 or later, as `tofu state pull` prints it")
	}
	f := new(file)
	err := json.Unmarshal(tree.AppendJSON(nil), f)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return nil, invalid("", "this is not a state file: "+mismatch.Field+" cannot be a JSON "+strings.Fields(mismatch.Value)[0])
	} else if err != nil {
		return nil, invalid("", "this is not a state file: the private data of an instance is not base64")
	}
	return f, nil
}

const quoted = `"(?:[^"\\]|\\.)*"`

var (
	instanceKey  = regexp.MustCompile(`\[(\d+|` + quoted + `)\]`)
	moduleStep   = regexp.MustCompile(`^\.?module\.([^.\[\]]+)(?:\[(\d+|` + quoted + `)\])?`)
	providerForm = regexp.MustCompile(`(?:^|\.)provider(?:\["([^"]+)"\]|\.[\w-]+)(?:\.(.+))?$`)
)

// address is the resource's in Terraform.
func (r resource) address() string {
	address := r.Type + "." + r.Name
	if r.Mode == "data" {
		address = "data." + address
	}
	return strings.TrimPrefix(r.Module+"."+address, ".")
}

func (r resource) readForStack(in instance, aliases map[string]string) *stack.Foreign {
	address, ok := r.addressOf(in)
	f, alias := r.read(in, address, ok)
	if f.Region, ok = aliases[alias]; alias != "" && !ok {
		f.Faults = append(f.Faults, fmt.Sprintf("its provider has the alias %[1]s; say which region that is, with alias=%[1]s=REGION", alias))
	}
	return f
}

// readForModule leaves out what is outside the module, and data sources, which its plan reads anew.
func (r resource) readForModule(in instance, module, region string) *stack.Foreign {
	label, inside := strings.CutPrefix(r.address(), strings.TrimPrefix(module+".", "."))
	if !inside || r.Mode == "data" {
		return nil
	}
	var key string
	if json.Unmarshal(in.IndexKey, &key) == nil && string(in.IndexKey) != "null" {
		label += "[" + strconv.Quote(key) + "]"
	} else if in.IndexKey != nil && string(in.IndexKey) != "null" {
		label += "[" + string(in.IndexKey) + "]"
	}
	address, err := document.ParseAddress(label)
	f, _ := r.read(in, address, err == nil)
	f.Label, f.Region = label, region
	return f
}

// read gives an instance an address, if that is ok. It returns the alias of its provider too.
func (r resource) read(in instance, address document.Address, ok bool) (f *stack.Foreign, alias string) {
	f = &stack.Foreign{
		Name: r.address(), Data: r.Mode == "data", Type: r.Type, Tainted: in.Status == tainted, Sensitive: sensitive(in),
		State: tofu.State{
			Attributes: in.Attributes, SchemaVersion: in.SchemaVersion, Private: in.Private,
			Identity: in.Identity, IdentityVersion: in.IdentityVersion,
		},
	}
	fault := func(format string, args ...any) { f.Faults = append(f.Faults, fmt.Sprintf(format, args...)) }
	if in.IndexKey != nil {
		f.Name += "[" + string(in.IndexKey) + "]"
	}
	f.Address = address
	if !ok {
		fault("its address cannot be read")
	}
	switch {
	case r.Mode != "managed" && r.Mode != "data":
		fault("its mode must be managed or data")
	case in.Deposed != "":
		f.Address = document.Address{} // its successor has that
		fault("it is a deposed object; run `tofu apply` to destroy it first")
	case in.AttributesFlat != nil:
		fault("its attributes are in the format of Terraform 0.11; run `tofu apply -refresh-only` first")
	case len(in.Attributes) == 0 || in.Attributes[0] != '{':
		fault("it has no attributes")
	}
	provider := providerForm.FindStringSubmatch(cmp.Or(in.Provider, r.Provider))
	if provider == nil {
		fault("its provider cannot be read")
		return f, ""
	}
	source, _ := tofu.NormalizeSource(provider[1]) // one that is no address stays as it is, and matches no provider
	f.Source = cmp.Or(source, provider[1])
	return f, provider[2]
}

// addressOf keeps Terraform's names. An instance's key joins its name, as in logs_0 and logs_eu.
func (r resource) addressOf(in instance) (address document.Address, ok bool) {
	for rest := r.Module; rest != ""; {
		step := moduleStep.FindStringSubmatch(rest)
		if step == nil {
			return document.Address{}, false
		}
		address, rest = address.Child("module").Child(keyed(step[1], step[2])), rest[len(step[0]):]
	}
	if r.Mode == "data" {
		address = address.Child("data")
	}
	address = address.Child(r.Type).Child(keyed(r.Name, string(in.IndexKey)))
	again, err := document.ParseAddress(address.String())
	return address, r.Type != "" && r.Name != "" && err == nil && again == address
}

func keyed(name, key string) string {
	if key == "" || key == "null" {
		return name
	}
	if text, err := strconv.Unquote(key); err == nil {
		key = text
	}
	return name + "_" + key
}

// sensitive lists the paths that Terraform holds to be sensitive.
func sensitive(in instance) (paths [][]string) {
	for _, steps := range in.SensitiveAttributes {
		var path []string
		for _, s := range steps {
			var name string
			var key typedKey
			if json.Unmarshal(s.Value, &name) != nil && json.Unmarshal(s.Value, &key) == nil {
				name = fmt.Sprint(key.Value)
			}
			path = append(path, name)
		}
		paths = append(paths, path)
	}
	return paths
}
