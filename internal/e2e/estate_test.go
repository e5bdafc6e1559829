package e2e

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

// estateCallers are root, who may do all; dev, who writes; ada and bob of the group dba, and nia of net, who
// write too; reader, who reads test_object alone; lead, who runs the namespaces team-*; and guest, with no grant.
func estateCallers() string {
	var tokens strings.Builder
	for _, caller := range [][2]string{{"root"}, {"dev"}, {"ada", "dba"}, {"bob", "dba"}, {"nia", "net"}, {"reader"}, {"lead"}, {"guest"}} {
		fmt.Fprintf(&tokens, "    - {subject: %s, groups: [%s], sha256: \"%x\"}\n", caller[0], caller[1], sha256.Sum256([]byte("key-of-"+caller[0])))
	}
	return "auth:\n  tokens:\n" + tokens.String() + `  grants:
    - {subjects: [root], namespaces: ["*"], types: ["*"], allow: [write, import, reveal, admin]}
    - {subjects: [dev], namespaces: ["*"], types: ["*"], allow: [write, import]}
    - {groups: [dba, net], namespaces: ["*"], types: ["*"], allow: [write]}
    - {subjects: [reader], namespaces: ["*"], types: [test_object], allow: [read]}
    - {subjects: [lead], namespaces: ["team-*"], types: ["*"], allow: [write, admin]}
`
}

// estatePair is a blueprint whose first part has a version in its value.
const estatePair = `
version: 1
inputs: {name: {type: string}, value: {type: string, default: ""}}
resources:
  first: {$type: test_object, name: "${input.name}.first", value: "v1${input.value}"}
`

func estateConfig(b *backend.Backend, more string) string {
	return estateCallers() + fmt.Sprintf(`
blueprints: {pair: {file: pair.yaml}}
providers:
  test:
    path: ${env.TEST_PROVIDER}
    config: {url: %q}
    resources:
      test_object: {import_id: "name:${spec.name}"}
      test_nested: {destroy_loses_data: true}
      test_write_only: {}
      test_listed: {attributes: {owner: {value: "${ns}"}}}
`, b.URL) + more
}

// estate is a gateway with estateConfig, as one test sees it: as dev, and in a namespace of its own.
type estate struct {
	*client
	gateway *gateway
	backend *backend.Backend
	ns      string
}

func newEstateSite(t *testing.T, b *backend.Backend, more string) *site {
	s := newSite(t, estateConfig(b, more))
	s.write("pair.yaml", estatePair)
	return s
}

func newEstate(t *testing.T, more string) estate {
	b := backend.New(t, backend.Options{})
	return estate{backend: b, ns: "acme"}.on(newEstateSite(t, b, more).serve())
}

// on is the same, through another replica or a successor.
func (e estate) on(g *gateway) estate {
	e.gateway, e.client = g, g.as("key-of-dev")
	return e
}

func (e estate) by(subject string) estate {
	e.client = e.as("key-of-" + subject)
	return e
}

// each runs tests side by side, each in the namespace that has its name.
func (e estate) each(t *testing.T, tests map[string]func(*testing.T, estate)) {
	for ns, test := range tests {
		sideBySide(t, ns, func(t *testing.T) { test(t, estate{e.in(t), e.gateway, e.backend, ns}) })
	}
}

func (e estate) at(path string) string { return e.ns + "/" + path }

// holds checks the backend's objects whose names start with the namespace's, each as REST=VALUE.
func (e estate) holds(want ...string) {
	e.t.Helper()
	if got := e.objects(); !slices.Equal(got, want) {
		e.t.Fatalf("the backend has %q, not %q", got, want)
	}
}

func (e estate) objects() (all []string) {
	for _, o := range e.backend.Objects() {
		if rest, ok := strings.CutPrefix(o.Name, e.ns+"."); ok {
			all = append(all, rest+"="+o.Value)
		}
	}
	slices.Sort(all)
	return all
}

// object is the backend's, by the rest of its name.
func (e estate) object(rest string) backend.Object {
	e.t.Helper()
	objects := e.backend.Objects()
	i := slices.IndexFunc(objects, func(o backend.Object) bool { return o.Name == e.ns+"."+rest })
	if i < 0 {
		e.t.Fatalf("the backend has no %s.%s", e.ns, rest)
	}
	return objects[i]
}

// tamper changes an object behind the gateway's back.
func (e estate) tamper(rest, value string) {
	e.t.Helper()
	o := e.object(rest)
	o.Value = value
	e.backend.Put(o)
}

// story is the namespace's events, each as its last word, its subject and its revision.
func (e estate) story() (lines []string) {
	e.t.Helper()
	page := e.get(e.at("events?limit=1000")).is(200)
	subjects, revisions := page.each("/items", "/subject"), page.each("/items", "/data/revision")
	for i, kind := range page.each("/items", "/type") {
		lines = append(lines, kind[strings.LastIndex(kind, ".")+1:]+" "+subjects[i]+" "+revisions[i])
	}
	return lines
}

func (e estate) told(want ...string) {
	e.t.Helper()
	if got := e.story(); !slices.Equal(got, want) {
		e.t.Fatalf("the events are\n%s\nand not\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func (e estate) awaitEvent(line string) {
	e.t.Helper()
	eventually(e.t, "there is the event "+line, func() bool { return slices.Contains(e.story(), line) })
}

// cli runs the command line as a caller, checks its exit code, and that it prints some texts.
func (e estate) cli(subject string, code int, args []string, texts ...string) string {
	e.t.Helper()
	cmd := e.gateway.site.command(args...)
	cmd.Env = append(cmd.Env, "TOFUGATE_URL="+e.url, "TOFUGATE_TOKEN=key-of-"+subject, "TOFUGATE_NAMESPACE="+e.ns)
	out, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		must(e.t, err)
	}
	missing := func(text string) bool { return !strings.Contains(string(out), text) }
	if cmd.ProcessState.ExitCode() != code || slices.ContainsFunc(texts, missing) {
		e.t.Fatalf("%q: want exit code %d and %q, not %v and\n%s", args, code, texts, err, out)
	}
	return string(out)
}

// written is one way to write the object NAMESPACE.NAME.first, whose value starts with v1.
type written struct {
	path, subject string
	made, changed string // the last words of its events
	consent       string // the query that allows a replacement
	template      string
}

var writtenKinds = map[string]written{
	"object": {
		"resources/test_object/x", "test_object/x", "created", "updated", "?allow_replace=true",
		`{"spec": {"name": "%s.first", "value": "v1%s"}%s}`,
	},
	"instance": {"resources/pair/x", "pair/x", "created", "updated", "?allow_replace=true", `{"spec": {"name": %q, "value": %q}%s}`},
	"stack": {
		"stacks/x", "stack/x", "applied", "applied", "?allow_destroy=true",
		`{"resources": {"first": {"$type": "test_object", "name": "%s.first", "value": "v1%s"}}%s}`,
	},
}

// write PUTs a kind. More is further keys of the body, each after a comma.
func (e estate) write(k written, query, name, value string, more ...string) *reply {
	e.t.Helper()
	return e.put(e.at(k.path+query), fmt.Sprintf(k.template, e.ns+"."+name, value, strings.Join(append([]string{""}, more...), ", ")))
}

// everyKind makes a test for each kind, in the namespace PREFIX-KIND.
func everyKind(tests map[string]func(*testing.T, estate), prefix string, test func(*testing.T, estate, written)) {
	for name, k := range writtenKinds {
		tests[prefix+"-"+name] = func(t *testing.T, e estate) { test(t, e, k) }
	}
}

// editStore runs SQL on a store in PostgreSQL, to make time pass.
func editStore(t *testing.T, url, sql string) {
	conn, err := pgx.Connect(t.Context(), url)
	must(t, err)
	defer conn.Close(context.Background())
	_, err = conn.Exec(t.Context(), sql)
	must(t, err)
}
