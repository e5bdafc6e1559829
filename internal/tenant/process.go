package tenant

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/rules"
	"github.com/tofugate/tofugate/store"
	"github.com/tofugate/tofugate/tofu"
)

// process is one run of a provider, configured once.
type process struct {
	// These never change after the start.
	id        string
	startedAt time.Time
	tenant    *tenant
	secret    *secret
	setup     catalog.Setup
	scrubber  *rules.Scrubber
	backends  []string
	provider  *tofu.Provider
	drained   chan struct{} // closed once it is retired and has no loans
	gone      chan struct{} // closed once it has exited

	loans      int
	busySince  time.Time         // when it last went from no loan to one
	returnedAt time.Time         // when a loan last ended
	retired    reason            // empty while it may take new calls
	refused    bool              // by its backend, since the last lookup
	outgrown   reason            // why it should give way to a fresh one; empty if it need not
	stuck      []<-chan struct{} // one for each abandoned call, closed when that returns
}

// prepare returns a process that has yet to start, on loan to the caller.
func prepare(t *tenant, s *secret) (*process, *problem.Problem) {
	provider := t.key.Provider
	setup, err := provider.Setup(t.key.Namespace, t.key.Region, s.fields)
	if err != nil {
		return nil, problem.New(problem.ProviderError, "provider %s cannot be set up: %s", provider.Name, rules.NewScrubber().Response(err.Error()))
	}
	return &process{
		tenant:   t,
		secret:   s,
		setup:    setup,
		scrubber: rules.NewScrubber(setup.Secrets...).WithHosts(setup.Hosts...),
		backends: backends(t.key, s.location, setup.Fingerprint),
		drained:  make(chan struct{}),
		gone:     make(chan struct{}),
		loans:    1,
	}, nil
}

// environment is all that a child process gets: the variables that the config passes on from the
// gateway, and those that it sets. One that it sets hides the passed ones of that name in any case,
// or HTTPS_PROXY would win over https_proxy.
func (o Options) environment(passed, set []string, confined bool) []string {
	bare := []string{"PATH=" + os.Getenv("PATH"), "CHECKPOINT_DISABLE=1"}
	if !confined { // a sandbox brings its own
		bare = append(bare, "HOME="+o.Home, "TMPDIR="+os.TempDir())
	}
	hidden := func(variable string) bool {
		return slices.ContainsFunc(set, func(own string) bool { return strings.EqualFold(nameOf(own), nameOf(variable)) })
	}
	return slices.Concat(bare, slices.DeleteFunc(slices.Clone(passed), hidden), set)
}

func nameOf(variable string) string {
	name, _, _ := strings.Cut(variable, "=")
	return name
}

// start runs and configures a process that has a place.
func (p *Pool) start(ctx context.Context, proc *process, h *handover) *problem.Problem {
	key, why := proc.tenant.key, h.why
	ctx, cancel := context.WithTimeout(ctx, p.timing.start)
	defer cancel()

	var err error
	proc.provider, err = tofu.Start(ctx, key.Provider.Binary.Path, tofu.Options{
		Env:     p.opts.environment(key.Provider.PassEnv, proc.setup.Env, key.Provider.Isolation.Enforced),
		Prepare: key.Provider.Isolation.Confine(key.Provider.Provider, key.Namespace, key.Region),
		Dir:     p.opts.Dir,
		Schema:  key.Provider.Schema,
		Around:  p.meters.around(key.Provider.Name),
	})
	if err != nil {
		p.bury(proc)
		return problem.New(problem.Unavailable, "provider %s did not start", key.Provider.Name).Because(proc.scrubbed(err.Error()))
	}
	proc.id, proc.startedAt = store.NewID("proc_"), time.Now().UTC()
	p.mu.Lock()
	p.running[proc] = true
	p.mu.Unlock()
	p.meters.started(ctx, key.Provider.Name, why)
	p.opts.logFor(key).InfoContext(ctx, "started a provider process", "pid", proc.provider.PID(), "reason", why)
	p.workers.Go(func() { p.watch(proc) })
	return proc.configure(ctx, h.errors)
}

func (proc *process) configure(ctx context.Context, errorRules []rules.ErrorRule) *problem.Problem {
	provider := proc.tenant.key.Provider
	_, err := proc.provider.Configure(ctx, proc.setup.Config)
	if err == nil {
		return nil
	}
	cause := proc.scrubbed(err.Error())
	if errors.Is(err, tofu.ErrNoAnswer) {
		return problem.New(problem.Unavailable, "provider %s died or stalled while it was being configured", provider.Name).Because(cause)
	}
	return configureProblem(provider.Name, errorRules, proc.scrubber, err.Error()).Because(cause)
}

// configureProblem judges a provider's objection to its config. The caller had no part in that
// config, so no rule can make it the caller's fault.
func configureProblem(provider string, errorRules []rules.ErrorRule, scrubber *rules.Scrubber, text string) *problem.Problem {
	verdict, _ := rules.Classify(errorRules, rules.Configure, "", text)
	if verdict.Status < 500 && verdict.Status != problem.Throttled.Status() {
		verdict = rules.Verdict{Code: string(problem.ProviderError), Status: problem.ProviderError.Status()}
	}
	if verdict.Detail == "" {
		verdict.Detail = "provider " + provider + " cannot be configured: " + scrubber.Response(text)
	}
	return &problem.Problem{Code: problem.Code(verdict.Code), Status: verdict.Status, Retryable: verdict.Retryable, Detail: verdict.Detail}
}

// scrubbed makes provider text fit for the log.
func (proc *process) scrubbed(text string) error { return errors.New(proc.scrubber.Log(text)) }

// watch sees a started process to its end.
func (p *Pool) watch(proc *process) {
	select {
	case <-proc.provider.Done():
	case <-proc.drained:
		p.stopStuckCalls(proc)
	case <-p.ctx.Done():
	}
	proc.provider.Close()
	key := proc.tenant.key
	p.meters.ended(key.Provider.Name)
	if why := p.bury(proc); why == dead && p.ctx.Err() == nil {
		p.opts.logFor(key).Warn("a provider process died", "pid", proc.provider.PID())
	} else if p.ctx.Err() == nil {
		p.opts.logFor(key).Info("ended a provider process", "pid", proc.provider.PID(), "reason", why)
	}
}

// stopStuckCalls gives the abandoned calls of a drained process the chance to say what they have made.
func (p *Pool) stopStuckCalls(proc *process) {
	if len(proc.stuck) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(p.ctx, p.timing.stop)
	defer cancel()
	if proc.provider.Stop(ctx) != nil {
		return
	}
	for _, over := range proc.stuck {
		select {
		case <-over:
		case <-ctx.Done():
		}
	}
}

// bury gives up the place and the secret of a process that is not running, and says why it ended.
func (p *Pool) bury(proc *process) reason {
	p.mu.Lock()
	defer p.mu.Unlock()
	proc.retire(dead)
	proc.yieldPlace()
	delete(p.running, proc)
	p.letGo(proc.secret)
	p.cleanUp(proc.tenant)
	p.announceVacancy()
	close(proc.gone)
	return proc.retired
}

// retire keeps new calls from a process, which ends when its own have. The pool's lock is held.
func (proc *process) retire(why reason) {
	if proc.retired != "" {
		return
	}
	proc.retired = why
	if t := proc.tenant; t.current == proc {
		t.current, t.lastEnd = nil, why
	}
	if proc.loans == 0 {
		close(proc.drained)
	}
}

func (proc *process) yieldPlace() {
	t := proc.tenant
	t.processes = slices.DeleteFunc(t.processes, func(other *process) bool { return other == proc })
}

// lend begins one loan. The pool's lock is held.
func (proc *process) lend() {
	if proc.loans == 0 {
		proc.busySince = time.Now()
	}
	proc.loans++
}

// takeBack ends one loan. The pool's lock is held.
func (p *Pool) takeBack(proc *process) {
	proc.returnedAt = time.Now()
	if proc.loans--; proc.loans > 0 {
		return
	}
	proc.tenant.used = proc.returnedAt
	if proc.retired != "" {
		close(proc.drained)
	}
	p.announceVacancy()
}
