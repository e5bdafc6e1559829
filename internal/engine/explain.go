package engine

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/tofugate/tofugate/internal/journal"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/rules"
	"github.com/tofugate/tofugate/tofu"
)

// causes is the cause of a provider's failure: its text, and the sentinels that hold for it.
type causes []error

func (c causes) Error() string   { return c[0].Error() }
func (c causes) Unwrap() []error { return c }

func (s *session) scrubber() *rules.Scrubber {
	var secrets []string
	for _, v := range s.values {
		secrets = append(secrets, s.typ.Secrets(v, s.secret)...)
	}
	return s.loan.Scrubber().With(secrets...)
}

// explain turns a failure of a call that changes nothing into a problem. It keeps nil.
func (s *session) explain(ctx context.Context, phase rules.Phase, err error) error {
	if err == nil {
		return nil
	}
	p, _ := s.classify(ctx, phase, err)
	deadline, bounded := ctx.Deadline() // which gRPC may notice before the context does
	switch {
	case ctx.Err() != nil || bounded && !time.Now().Before(deadline):
		return problem.New(problem.Timeout, "the provider did not answer in time; nothing was changed").Because(ctx.Err())
	case p.Code == problem.Interrupted:
		return problem.New(problem.Unavailable, "%s; nothing was changed", p.Detail).Because(p.Unwrap())
	}
	return p
}

// deniedBySandbox is how a Go program tells of EACCES, which is what Landlock answers. Another process's
// links in /proc cannot be followed, so to make a directory there fails otherwise.
var deniedBySandbox = regexp.MustCompile(
	`\b((open|openat|mkdir|mkdirat|remove|unlinkat|rename|symlink|fork/exec) .+?|connect): permission denied|mkdir /proc/[^:\n]+`)

// classify finds the problem in a provider's error: from its structure first, and then from its text.
func (s *session) classify(ctx context.Context, phase rules.Phase, err error) (p *problem.Problem, uncertain bool) {
	scrubber := s.scrubber()
	cause := causes{journal.ProviderText(scrubber.Log(err.Error()))}
	diagnostics, reported := errors.AsType[tofu.Diagnostics](err)
	switch {
	case errors.Is(err, tofu.ErrNoAnswer):
		return problem.New(problem.Interrupted, "the provider stopped before it answered").Because(append(cause, tofu.ErrNoAnswer)), true
	case errors.Is(err, tofu.ErrImportNotSupported):
		return problem.New(problem.ImportNotSupported, "the provider cannot import a %s", s.typ.As).Because(cause), false
	case !reported:
		return problem.New(problem.ProviderError, "%s", scrubber.Response(err.Error())).Because(cause), false
	}

	verdict, matched := rules.Classify(s.typ.Provider.Errors, phase, s.typ.Name, diagnostics.Error())
	if denied := deniedBySandbox.FindString(diagnostics.Error()); denied != "" && s.typ.Provider.Isolation.Enforced {
		p = problem.New(problem.Forbidden, "the provider's sandbox does not allow this: %s", scrubber.Response(denied))
		return p.Because(cause), verdict.Uncertain
	}
	aboutSpec := phase != rules.Read && phase != rules.Delete && phase != rules.Import && phase != rules.Adopt
	pointed := slices.ContainsFunc(diagnostics, func(d tofu.Diagnostic) bool { return len(d.Path) > 0 })
	if aboutSpec && (pointed || phase == rules.Validate || phase == rules.Plan && !matched) {
		return problem.Of(problem.Invalid, s.faults(diagnostics, scrubber)...).Because(cause), verdict.Uncertain
	}
	if !matched {
		s.engine.unmatched.Add(ctx, 1, metric.WithAttributes(
			attribute.String("provider", s.typ.Provider.Name), attribute.String("phase", string(phase))))
	}
	p = &problem.Problem{Code: problem.Code(verdict.Code), Status: verdict.Status, Retryable: verdict.Retryable, Detail: verdict.Detail}
	if p.Detail == "" {
		var texts []string
		for _, d := range diagnostics {
			texts = append(texts, s.fault(d, scrubber).Detail)
		}
		p.Detail = strings.Join(texts, "; ")
	}
	if p.Code == problem.UpstreamAuth {
		return s.loan.Refused(p.Because(cause)), verdict.Uncertain
	}
	return p.Because(cause), verdict.Uncertain
}

func (s *session) faults(diagnostics tofu.Diagnostics, scrubber *rules.Scrubber) []problem.Fault {
	var faults []problem.Fault
	for _, d := range diagnostics {
		if fault := s.fault(d, scrubber); !slices.Contains(faults, fault) {
			faults = append(faults, fault)
		}
	}
	return faults
}

// notWhole is how terraform-plugin-framework refuses 1.5 for an integer, while it blames the provider.
var notWhole = regexp.MustCompile(`is not an integer|cannot be represented as a \d+-bit integer`)

func (s *session) fault(d tofu.Diagnostic, scrubber *rules.Scrubber) problem.Fault {
	place := s.typ.Locate(d.Path)
	text := d.Summary
	if d.Detail != "" && d.Detail != d.Summary {
		text += ": " + d.Detail
	}
	switch notWhole.FindString(text) {
	case "":
		text = place.Reword(strings.Join(strings.Fields(scrubber.Response(text)), " "))
	case "is not an integer":
		text = "must be a whole number"
	default:
		text = "is too large for this attribute"
	}
	if place.Hidden {
		text = "the provider refuses a value that the gateway sets"
	}
	return problem.Fault{Pointer: "/spec" + place.Pointer, Detail: cmp.Or(text, "the provider gave no reason")}
}

// warn keeps a provider's warnings for the caller, less those about what it cannot see.
func (s *session) warn(warnings tofu.Diagnostics) {
	if len(warnings) == 0 {
		return
	}
	scrubber := s.scrubber()
	for _, d := range warnings {
		if s.typ.Locate(d.Path).Hidden {
			continue
		}
		fault := s.fault(d, scrubber)
		if len(d.Path) > 0 {
			fault.Detail = fault.Pointer + ": " + fault.Detail
		}
		s.note(fault.Detail)
	}
}

func (s *session) note(warning string) {
	if !slices.Contains(s.warnings, warning) {
		s.warnings = append(s.warnings, warning)
	}
}
