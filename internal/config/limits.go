package config

import (
	"math"
	"strconv"
	"strings"

	"github.com/tofugate/tofugate/internal/doc"
)

// Limits bound what one caller can make the gateway do and hold.
type Limits struct {
	Body       int64   // bytes in one request
	Operations int     // provider-bound requests running at once, for each caller
	Streams    int     // of events, open at once, for each caller
	Buffered   int64   // bytes of request bodies held at once, for each caller
	Rate       float64 // requests a second, for each caller; zero: any
	Burst      int
}

func (l *Limits) read(v value) {
	v.object(keys{
		"body":       into(&l.Body, size),
		"operations": into(&l.Operations, positive),
		"streams":    into(&l.Streams, positive),
		"buffered":   into(&l.Buffered, size),
		"rate":       into(&l.Rate, perSecond),
		"burst":      into(&l.Burst, positive),
	})
	if !v.has("buffered") {
		l.Buffered = max(l.Buffered, l.Body)
	} else if l.Buffered < l.Body {
		v.failf("has buffered below body, so the largest request could never be read")
	}
	if !v.has("burst") {
		l.Burst = int(math.Ceil(l.Rate))
	} else if !v.has("rate") {
		v.failf("has burst, which means nothing without rate")
	}
}

var perSecond = parsed("be a whole number of requests in a second, a minute or an hour, such as 50/s, 600/m or 1000/h", func(s string) (float64, bool) {
	count, unit, _ := strings.Cut(s, "/")
	n, err := strconv.ParseUint(count, 10, 30)
	seconds := map[string]float64{"s": 1, "m": 60, "h": 3600}[unit]
	return float64(n) / seconds, err == nil && n > 0 && seconds > 0
})

// Quota bounds what each of some namespaces may hold.
type Quota struct {
	Pos        doc.Pos
	Namespaces []string // globs
	Types      []string // globs over the API's names; nil: every object, and so no blueprint's instance
	Max        int
}

// Covers reports whether the quota binds a namespace.
func (q Quota) Covers(namespace string) bool { return matchAny(q.Namespaces, namespace) }

// Names reports whether one of the quota's types matches a name.
func (q Quota) Names(typeName string) bool { return matchAny(q.Types, typeName) }

func readQuota(v value) (Quota, bool) {
	q := Quota{Pos: v.node.Pos}
	v.object(keys{
		"namespaces": into(&q.Namespaces, some(glob)),
		"types":      into(&q.Types, some(glob)),
		"max":        into(&q.Max, integer(0, math.MaxInt32)),
	}, "namespaces", "max")
	return q, true
}
