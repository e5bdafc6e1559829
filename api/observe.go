package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"regexp"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/tofugate/tofugate/internal/logs"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/store"
)

const instrumentation = "github.com/tofugate/tofugate/api"

// exchange is what the handlers tell the log about a request.
type exchange struct {
	caller  string
	problem *problem.Problem

	// toolCall is set by a goroutine of the MCP SDK's, which may outlast a request whose caller has gone.
	toolCall atomic.Pointer[toolCall]
}

type toolCall struct {
	tool    string
	problem *problem.Problem
}

func (e *exchange) reportTool(tool string, failure *problem.Problem) {
	e.toolCall.Store(&toolCall{tool, failure})
}

type exchangeKey struct{}

func exchangeOf(ctx context.Context) *exchange { return ctx.Value(exchangeKey{}).(*exchange) }

var (
	plainRequestID = regexp.MustCompile(`^[\w.:=/+-]{1,128}$`)
	plainMethods   = []string{http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete}
	probes         = []string{"/healthz", "/readyz", "/metrics"}
)

// observe gives each request an id, a span, a measurement and a line in the log. None of them holds
// the query or the body, and the measurement names no namespace.
func (s *server) observe() func(http.Handler) http.Handler {
	tracer := otel.Tracer(instrumentation)
	duration, _ := otel.Meter(instrumentation).Float64Histogram("http.server.request.duration", metric.WithUnit("s"),
		metric.WithDescription("Time to answer a request"),
		metric.WithExplicitBucketBoundaries(.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30, 60))
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(plain http.ResponseWriter, r *http.Request) {
			start, e, id := time.Now(), new(exchange), r.Header.Get("X-Request-Id")
			if !plainRequestID.MatchString(id) {
				id = store.NewID("req_")
			}
			method := "_OTHER"
			if slices.Contains(plainMethods, r.Method) {
				method = r.Method
			}
			ctx := otel.GetTextMapPropagator().Extract(r.Context(), propagation.HeaderCarrier(r.Header))
			ctx, span := tracer.Start(ctx, method, trace.WithSpanKind(trace.SpanKindServer))
			ctx = context.WithValue(logs.WithRequestID(ctx, id), exchangeKey{}, e)

			w := middleware.NewWrapResponseWriter(plain, r.ProtoMajor)
			w.Header().Set("X-Request-Id", id)
			w.Header().Set("Cache-Control", "no-store")
			w.Header().Set("X-Content-Type-Options", "nosniff")
			s.serveSafely(next, w, r.WithContext(ctx))
			if called := e.toolCall.Load(); called != nil {
				e.problem = called.problem
			}

			route, status, took := chi.RouteContext(ctx).RoutePattern(), cmp.Or(w.Status(), http.StatusOK), time.Since(start)
			attributes := []attribute.KeyValue{
				attribute.String("http.request.method", method), attribute.String("http.route", route),
				attribute.Int("http.response.status_code", status),
			}
			if e.problem != nil {
				attributes = append(attributes, attribute.String("error.type", string(e.problem.Code)))
			}
			duration.Record(ctx, took.Seconds(), metric.WithAttributes(attributes...))
			if span.IsRecording() {
				span.SetName(method + " " + route)
				span.SetAttributes(append(attributes, attribute.String("tofugate.request_id", id))...)
				if status >= http.StatusInternalServerError {
					span.SetStatus(codes.Error, "")
				}
			}
			span.End()
			s.logRequest(ctx, r, e, status, took)
		})
	}
}

func (s *server) serveSafely(next http.Handler, w middleware.WrapResponseWriter, r *http.Request) {
	defer func() {
		// Only the type of a panic's value is logged: cty puts values in its messages.
		if cause := recover(); cause != nil {
			s.log.ErrorContext(r.Context(), "panic in a request", "cause", fmt.Sprintf("%T", cause), "stack", string(debug.Stack()))
			if w.Status() == 0 {
				s.fail(w, r, errors.New("the handler panicked"))
			}
		}
	}()
	next.ServeHTTP(w, r)
}

func (s *server) logRequest(ctx context.Context, r *http.Request, e *exchange, status int, took time.Duration) {
	level, severity := slog.LevelInfo, status
	if e.problem != nil { // a tool's failure is sent in a 200
		severity = e.problem.Status
	}
	switch {
	case severity == http.StatusInternalServerError:
		level = slog.LevelError
	case severity > http.StatusInternalServerError:
		level = slog.LevelWarn
	case slices.Contains(probes, chi.RouteContext(ctx).RoutePath):
		level = slog.LevelDebug
	}
	if !s.log.Enabled(ctx, level) {
		return
	}
	attributes := []slog.Attr{
		slog.String("method", r.Method), slog.String("path", r.URL.Path[:min(len(r.URL.Path), 512)]), slog.Int("status", status),
		slog.Float64("ms", float64(took.Microseconds())/1000), slog.String("caller", e.caller),
	}
	if called := e.toolCall.Load(); called != nil {
		attributes = append(attributes, slog.String("tool", called.tool))
	}
	if p := e.problem; p != nil {
		attributes = append(attributes, slog.String("code", string(p.Code)))
		// A refusal may quote the request, so only its cause is logged, which has been scrubbed.
		if severity >= http.StatusInternalServerError {
			attributes = append(attributes, slog.String("error", p.Error()))
		} else if cause := p.Unwrap(); cause != nil {
			attributes = append(attributes, slog.String("error", cause.Error()))
		}
	}
	s.log.LogAttrs(ctx, level, "request", attributes...)
}
