package e2e

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/testenv"
	"github.com/tofugate/tofugate/tofu"
)

const (
	benchResources = "/v1/namespaces/acme/resources/"
	randomProvider = "providers:\n  random: {source: hashicorp/random, resources: {random_integer: {}}}\n"
	integerSpec    = `{"spec": {"min": 1, "max": 1000000}}`
	manyCallers    = 16
)

// subject is a gateway that is being measured. It runs as in production: it checks a token, and
// logs each request to a file.
type subject struct {
	bench
	site    *site
	cmd     *exec.Cmd
	address string
	startup time.Duration // until it was ready
	idle    int64         // its resident memory then
	callers []*connection
	made    atomic.Int64
	stop    func()
}

func (b bench) newSite(config string, env ...string) *site {
	return newSite(b, "wait: 10m\n"+callerTokens("bench")+
		`  grants: [{subjects: [bench], namespaces: ["*"], types: ["*"], allow: [write, admin, reveal]}]`+"\n"+config, env...)
}

// serveRandom starts a gateway for random_integer on an empty store. The caller stops it.
func (b bench) serveRandom() *subject { return b.serve(b.newSite(b.newStore() + randomProvider)) }

func (b bench) serve(s *site) *subject {
	g := &subject{bench: b, site: s, address: fmt.Sprint("127.0.0.1:", testenv.FreePort(b))}
	log, err := os.Create(filepath.Join(s.dir, "log"))
	must(b, err)
	defer log.Close()
	g.cmd = s.command("serve", "--config", s.config, "--listen", g.address)
	g.cmd.Path = cmp.Or(b.program, g.cmd.Path)
	g.cmd.Stderr = log

	start := time.Now()
	must(b, testenv.StartTied(g.cmd))
	g.stop = sync.OnceFunc(func() {
		for _, c := range g.callers {
			_ = c.Close()
		}
		_ = g.cmd.Process.Signal(syscall.SIGTERM) // it may have exited
		if err := g.cmd.Wait(); err != nil {
			b.Errorf("the gateway ended with %v", err)
		}
	})
	b.Cleanup(g.stop)
	for ; !g.ready(); time.Sleep(2 * time.Millisecond) {
		if time.Since(start) > patience {
			text, _ := os.ReadFile(log.Name())
			b.Fatalf("the gateway did not become ready:\n%s", text)
		}
	}
	g.startup, g.idle = time.Since(start), memory(g.cmd.Process.Pid, "VmRSS")
	g.connect(manyCallers)
	return g
}

func (g *subject) ready() bool {
	c, err := dial(g.address)
	if err != nil {
		return false
	}
	defer c.Close()
	return c.send(http.MethodGet, "/readyz", "", http.StatusOK) == nil
}

// connect gives the gateway new callers. It closes a connection that stays silent, so a workload
// that has paused needs them.
func (g *subject) connect(callers int) {
	for _, c := range g.callers {
		_ = c.Close()
	}
	g.callers = nil
	for range callers {
		eventually(g, "a caller is connected", func() bool { // on a starved machine, the first silence may be too long too
			c, err := dial(g.address)
			must(g, err)
			if err = c.send(http.MethodGet, "/healthz", "", http.StatusOK); err != nil {
				_ = c.Close()
				return false
			}
			g.callers = append(g.callers, c)
			return true
		})
	}
}

// recordName scatters the names, as callers' own do, so that an index does not only grow at its end.
func recordName(number int) string { return fmt.Sprintf("r%08x", uint32(number)*2654435761) }

// create makes a random_integer.
func (g *subject) create(caller, _ int) error {
	name := recordName(int(g.made.Add(1)) - 1)
	return g.callers[caller].send(http.MethodPut, benchResources+"random_integer/"+name, integerSpec, http.StatusCreated)
}

// get reads one of the records that create has made, from all over the store.
func (g *subject) get(caller, number int) error {
	name := recordName(number * 7919 % int(g.made.Load()))
	return g.callers[caller].send(http.MethodGet, benchResources+"random_integer/"+name, "", http.StatusOK)
}

// floor is a warm provider with no gateway in front of it.
type floor struct {
	*tofu.Provider
	bench    bench
	typeName string
}

func (b bench) newFloor(provider, typeName string, settings map[string]cty.Value) floor {
	p, err := tofu.Start(b.Context(), testenv.Provider(b, provider), tofu.Options{})
	must(b, err)
	b.Cleanup(p.Close)
	_, err = p.Configure(b.Context(), filled(p.Schema().Provider, settings))
	must(b, err)
	return floor{p, b, typeName}
}

func filled(block *tofu.Block, set map[string]cty.Value) cty.Value {
	attributes := block.EmptyValue().AsValueMap()
	maps.Copy(attributes, set)
	return cty.ObjectVal(attributes)
}

// create is validate, plan and apply.
func (f floor) create(spec map[string]cty.Value) error {
	ctx, config := f.bench.Context(), filled(f.Schema().Resources[f.typeName].Block(), spec)
	if _, err := f.Validate(ctx, f.typeName, config); err != nil {
		return err
	}
	plan, _, err := f.Plan(ctx, tofu.PlanRequest{Type: f.typeName, Config: config})
	if err == nil {
		_, _, err = f.Apply(ctx, plan)
	}
	return err
}

func (f floor) createInteger(int, int) error {
	return f.create(map[string]cty.Value{"min": cty.NumberIntVal(1), "max": cty.NumberIntVal(1000000)})
}

// reference is the tofu CLI in an initialised directory. Its providers log nothing, as the gateway's do not.
type reference struct{ workspace }

// newReference declares so many of random_integer.
func (b bench) newReference(count int) reference {
	r := reference{newDefaultWorkspace(b, "tofu")}
	r.write("main.tf", fmt.Sprintf("resource \"random_integer\" \"n\" {\ncount = %d\nmin = 1\nmax = 1000000 + count.index\n}\n", count))
	r.tofu("init")
	return r
}

// applyAnew creates everything.
func (r reference) applyAnew(int, int) error {
	if err := os.RemoveAll(filepath.Join(r.dir, "terraform.tfstate")); err != nil {
		return err
	}
	_, err := r.try("apply", "-auto-approve", "-input=false")
	return err
}

// plan requires that there is nothing to do.
func (r reference) plan(int, int) error {
	_, err := r.try("plan", "-detailed-exitcode", "-input=false")
	return err
}
