package e2e

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/tofugate/tofugate/internal/testenv"
)

var moduleScripts = flag.String("modules.scripts", "testdata/modules", "the `directory` of the scripts for TestModulesAgreeWithTofu")

// TestModulesAgreeWithTofu gives the same module and inputs to tofu and to a gateway. Each script is a txtar
// archive. Its files are those of the module, and its lines are:
//
//	copy DIR          takes the module's files from a directory
//	aws               gives each side a moto of its own
//	generated NAME…   names more attributes whose values are made up at each create
//	apply SPEC        applies; actions, addresses, states, sensitivity, outputs and failed checks must agree
//	refuse SPEC TEXT  applies; both must fail, and the gateway must say the text
//	version DIR       lays the files below DIR over the module's; an empty one deletes its like
//	takeover          has the gateway take over tofu's state, after which a PUT must change nothing
//	export            has tofu plan the gateway's export, which must show no change
//	destroy
func TestModulesAgreeWithTofu(t *testing.T) {
	t.Parallel()
	scripts, err := filepath.Glob(filepath.Join(*moduleScripts, "*.txtar"))
	if err != nil || len(scripts) == 0 {
		t.Fatal("there are no scripts", err)
	}
	for _, script := range scripts {
		t.Run(strings.TrimSuffix(filepath.Base(script), ".txtar"), func(t *testing.T) {
			t.Parallel()
			archive, err := txtar.ParseFile(script)
			must(t, err)
			newTwins(t, archive).play(string(archive.Comment))
		})
	}
}

// twins is one module, under tofu and under a gateway.
type twins struct {
	t         *testing.T
	archive   *txtar.Archive
	site      *site
	gateway   *gateway // nil until it is needed, and after the module has changed
	workspace workspace
	providers string
	moto      map[string]string // by namespace
	generated []string
	pairs     []string // each value that tofu has generated, and then the gateway's like
	spec      string
}

const twinPath = "acme/resources/it/one"

func newTwins(t *testing.T, archive *txtar.Archive) *twins {
	w := &twins{t: t, archive: archive, site: newSite(t, ""), workspace: newWorkspace(t), generated: []string{"id"}, moto: map[string]string{}}
	w.site.plain = true
	w.providers = "  random: {source: hashicorp/random}\n  null: {source: hashicorp/null}\n  time: {source: hashicorp/time}\n"
	w.lay("")
	return w
}

// lay writes the archive's files below a prefix. Those of a later version start with @.
func (w *twins) lay(prefix string) {
	for _, file := range w.archive.Files {
		if name, ok := strings.CutPrefix(file.Name, prefix); ok && !strings.HasPrefix(name, "@") {
			for _, path := range []string{w.site.write("it/"+name, string(file.Data)), w.workspace.write(name, string(file.Data))} {
				if len(bytes.TrimSpace(file.Data)) == 0 {
					must(w.t, os.Remove(path))
				}
			}
		}
	}
	if w.gateway != nil {
		w.gateway.stop()
		w.gateway = nil
	}
}

func (w *twins) play(script string) {
	for line := range strings.Lines(script) {
		verb, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		w.t.Log(strings.TrimSpace(line))
		switch verb {
		case "", "#":
		case "copy":
			must(w.t, os.CopyFS(filepath.Join(w.site.dir, "it"), os.DirFS(rest)))
			must(w.t, os.CopyFS(w.workspace.dir, os.DirFS(rest)))
		case "aws":
			w.useAWS()
		case "generated":
			w.generated = append(w.generated, strings.Fields(rest)...)
		case "version":
			w.lay(rest + "/")
		case "apply":
			w.apply(rest)
		case "refuse":
			end := strings.LastIndex(rest, "} ") + 1
			w.refuse(rest[:end], rest[end+1:])
		case "takeover":
			w.takeOver()
		case "export":
			w.export()
		case "destroy":
			w.destroy()
		default:
			w.t.Fatal("there is no such line")
		}
	}
}

// motoProvider is the config's entry for aws, whose namespaces each have an endpoint. That is its proxy too,
// since for some calls it puts the account before the host.
const motoProvider = `  aws:
    source: hashicorp/aws
    credentials: {file: {path: "credentials/${ns}.json"}}
    config: {region: eu-west-1, access_key: "${secret.access_key}", secret_key: "${secret.secret_key}"}
    env: {AWS_ENDPOINT_URL: "${secret.endpoint}", HTTP_PROXY: "${secret.endpoint}"}
`

func motoEnv(endpoint string) []string {
	return []string{"AWS_ENDPOINT_URL=" + endpoint, "HTTP_PROXY=" + endpoint, "AWS_REGION=eu-west-1", "AWS_ACCESS_KEY_ID=key", "AWS_SECRET_ACCESS_KEY=secret"}
}

func (w *twins) useAWS() {
	for _, namespace := range []string{"acme", "tofu"} {
		w.moto[namespace] = testenv.Moto(w.t)
		giveMotoCredentials(w.site, namespace, w.moto[namespace])
	}
	w.providers += motoProvider
	w.workspace.env = append(w.workspace.env, motoEnv(w.moto["tofu"])...)
}

func (w *twins) serving() *gateway {
	if w.gateway == nil {
		w.site.configure("wait: 170s\nproviders:\n" + w.providers + "blueprints: {it: {module: ./it}}\n")
		w.gateway = w.site.serve()
		w.workspace.tofu("init")
	}
	return w.gateway
}

func bodyOf(spec string) string { return `{"spec": ` + spec + `}` }

// run applies a spec with tofu, and returns its actions as the gateway words them, and its failed checks.
func (w *twins) run(spec string, flags ...string) (actions, failing []string, err error) {
	w.workspace.write("terraform.tfvars.json", spec)
	output, err := w.workspace.try("apply", append([]string{"-auto-approve", "-json"}, flags...)...)
	for line := range strings.Lines(output) {
		var event struct {
			Type   string
			Change struct {
				Action    string
				Resource  struct{ Addr string }
				Previous  struct{ Addr string } `json:"previous_resource"`
				Importing any
			}
			Diagnostic struct{ Summary, Detail string }
		}
		must(w.t, json.Unmarshal([]byte(line), &event))
		if strings.HasPrefix(event.Diagnostic.Summary, "Check block assertion failed") {
			failing = append(failing, event.Diagnostic.Detail)
		}
		if c := event.Change; event.Type == "planned_change" && !strings.Contains(c.Resource.Addr, ".scoped") {
			if c.Action == "delete" && c.Previous.Addr != "" { // the gateway does not move what it deletes
				c.Resource.Addr = c.Previous.Addr
			} else if c.Previous.Addr != "" {
				actions = append(actions, "move "+c.Previous.Addr+" to "+c.Resource.Addr)
			}
			if c.Importing != nil {
				actions = append(actions, "import "+c.Resource.Addr)
			}
			if !slices.Contains([]string{"move", "import", "noop", "open"}, c.Action) {
				actions = append(actions, strings.Replace(c.Action, "remove", "forget", 1)+" "+c.Resource.Addr)
			}
		}
	}
	slices.Sort(actions)
	return actions, failing, err
}

func actionsOf(dryRun *reply) (actions []string) {
	if why := dryRun.is(200).text("/change/why"); why != "no part changes" {
		actions = strings.Split(why, ", ")
	}
	slices.Sort(actions)
	return actions
}

func (w *twins) same(what string, theirs, ours any) {
	w.t.Helper()
	if diff := cmp.Diff(theirs, ours); diff != "" {
		w.t.Fatalf("the %s differ (-tofu +gateway):\n%s", what, diff)
	}
}

func (w *twins) apply(spec string) {
	g := w.serving()
	planned := actionsOf(g.put(twinPath+"?dry_run=true", bodyOf(spec)))
	actions, failing, err := w.run(spec)
	must(w.t, err)
	w.same("actions", actions, planned)
	answer := g.put(twinPath+"?allow_replace=true&allow_data_loss=true&reveal=true", bodyOf(spec))
	if answer.status != 201 {
		answer.is(200)
	}
	warnings := slices.DeleteFunc(answer.each("/warnings", ""), func(text string) bool { return !strings.HasPrefix(text, "check.") })
	if answer.says(failing...); len(warnings) != len(slices.Compact(failing)) {
		w.t.Fatalf("want the failed checks %q in %s", failing, answer)
	}
	w.spec = spec
	w.compareStates(answer)
}

func (w *twins) refuse(spec, text string) {
	if answer := w.serving().put(twinPath+"?allow_replace=true", bodyOf(spec)).says(text); answer.status/100 != 4 {
		w.t.Fatal("want a refusal from ", answer)
	}
	if _, _, err := w.run(spec); err == nil {
		w.t.Fatal("tofu takes it")
	}
}

func (w *twins) takeOver() {
	g, path := w.serving(), "tofu/resources/it/taken"
	taken := g.post(path+"/tfstate?reveal=true", `{"spec": `+w.spec+`, "tfstate": `+w.workspace.read("terraform.tfstate")+`}`).is(201).lacks("/outdated")
	w.same("outputs", readState(w.t, w.workspace.read("terraform.tfstate"), "").outputs, outputsOf(taken))
	g.put(path+"?dry_run=true", bodyOf(w.spec)).is(200).has("/change/action", "none")
	g.delete(path + "?forget=true").is(204)
}

func (w *twins) export() {
	g, other := w.serving(), newWorkspace(w.t, motoEnv(w.moto["acme"])...)
	other.env = append(other.env, "TF_VAR_aws_access_key=key", "TF_VAR_aws_secret_key=secret")
	other.write("main.tf", g.get(twinPath+"/export").is(200).body)
	other.write("terraform.tfstate", g.get(twinPath+"/tfstate").is(200).body)
	other.tofu("init")
	// It reads the data source of a check block in every apply.
	if output, err := other.try("plan", "-detailed-exitcode"); !strings.Contains(output, "Plan: 0 to add, 0 to change, 0 to destroy.") {
		must(w.t, err)
	}
}

func (w *twins) destroy() {
	g := w.serving()
	actions, _, err := w.run(w.spec, "-destroy")
	must(w.t, err)
	w.same("actions", actions, actionsOf(g.delete(twinPath+"?dry_run=true")))
	g.delete(twinPath).is(204)
	g.get(twinPath).is(404)
}

// knownState is what the comparison takes from a state file.
type knownState struct {
	addresses []string                  // with those of data sources
	objects   map[string]map[string]any // by address
	sensitive map[string][]string       // the paths of each
	outputs   map[string]any
	secret    []string // the outputs that are
}

func readState(t *testing.T, text, prefix string) knownState {
	var file struct {
		Outputs map[string]struct {
			Value     any
			Sensitive bool
		}
		Resources []struct {
			Module, Mode, Type, Name string
			Instances                []struct {
				Key        any `json:"index_key"`
				Attributes map[string]any
				Sensitive  []json.RawMessage `json:"sensitive_attributes"`
			}
		}
	}
	must(t, json.Unmarshal([]byte(text), &file))
	s := knownState{objects: map[string]map[string]any{}, sensitive: map[string][]string{}, outputs: map[string]any{}}
	for name, output := range file.Outputs {
		if s.outputs[name] = output.Value; output.Sensitive {
			s.secret = append(s.secret, "/state/"+name)
		}
	}
	for _, r := range file.Resources {
		for _, in := range r.Instances {
			address := strings.TrimPrefix(r.Module+"."+strings.TrimPrefix(r.Mode+".", "managed.")+r.Type+"."+r.Name, ".")
			if key, ok := in.Key.(string); ok {
				address += "[" + strconv.Quote(key) + "]"
			} else if in.Key != nil {
				address += fmt.Sprintf("[%v]", in.Key)
			}
			if address = strings.TrimPrefix(address, prefix); r.Name != "scoped" && r.Mode != "ephemeral" {
				s.addresses = append(s.addresses, address)
			}
			if r.Mode == "managed" {
				s.objects[address] = in.Attributes
			}
			for _, path := range in.Sensitive {
				s.sensitive[address] = append(s.sensitive[address], strings.Join(strings.Fields(string(path)), ""))
			}
		}
	}
	slices.Sort(s.addresses)
	return s
}

func outputsOf(r *reply) (outputs map[string]any) {
	must(r.t, json.Unmarshal(r.at("/state").AppendJSON(nil), &outputs))
	maps.DeleteFunc(outputs, func(_ string, v any) bool { return v == nil }) // as tofu does
	return outputs
}

func (w *twins) compareStates(answer *reply) {
	g := w.serving()
	theirs := readState(w.t, w.workspace.read("terraform.tfstate"), "")
	ours := readState(w.t, g.get(twinPath+"/tfstate").is(200).body, "module.it_one.")
	parts := g.get(twinPath + "/parts?limit=1000").is(200)
	w.same("addresses", theirs.addresses, append([]string(nil), slices.Sorted(slices.Values(parts.each("/items", "/address")))...))

	for address, object := range theirs.objects {
		for _, name := range w.generated {
			if made, ok := object[name].(string); ok && len(made) > 7 && ours.objects[address][name] != nil {
				w.pairs = append(w.pairs, strings.Trim(quote(made), `"`), strings.Trim(quote(ours.objects[address][name]), `"`))
			}
		}
	}
	translated := readState(w.t, strings.NewReplacer(w.pairs...).Replace(w.workspace.read("terraform.tfstate")), "")
	for _, objects := range []map[string]map[string]any{translated.objects, ours.objects} {
		for _, object := range objects {
			for _, v := range object { // the order of a set of generated values is made up too
				if items, ok := v.([]any); ok && len(items) > 0 && slices.Contains(w.pairs, fmt.Sprint(items[0])) {
					slices.SortFunc(items, func(a, b any) int { return strings.Compare(quote(a), quote(b)) })
				}
			}
		}
	}
	w.same("states", translated.objects, ours.objects)
	w.same("outputs", translated.outputs, outputsOf(answer))

	redacted := g.get(twinPath).is(200).each("/redacted", "")
	for _, pointer := range theirs.secret {
		if !slices.Contains(redacted, pointer) {
			w.t.Fatalf("the gateway shows %s", pointer)
		}
	}
	for i, address := range parts.each("/items", "/address") {
		for _, path := range theirs.sensitive[address] {
			name := strings.Split(path, `"`)[7] // of [{"type":"get_attr","value":"NAME"}…
			hidden := parts.at(fmt.Sprintf("/items/%d/redacted", i)).AppendJSON(nil)
			if theirs.objects[address][name] != nil && !bytes.Contains(hidden, []byte(`"/state/`+name)) {
				w.t.Fatalf("the gateway shows %s of %s", name, address)
			}
		}
	}
}
