package problem

import (
	"maps"
	"net/http"
	"slices"
)

// Code names a kind of failure. Codes are stable: programs switch on them.
type Code string

// The built-in codes. An error rule may bring others.
const (
	Malformed           Code = "malformed"
	Unauthenticated     Code = "unauthenticated"
	Forbidden           Code = "forbidden"
	NotFound            Code = "not_found"
	MethodNotAllowed    Code = "method_not_allowed"
	AlreadyExists       Code = "already_exists"
	ReplaceRequired     Code = "replace_required"
	Busy                Code = "busy"
	InUse               Code = "in_use"
	OutcomeUnknown      Code = "outcome_unknown"
	NotServed           Code = "not_served"
	DestroyNotAllowed   Code = "destroy_not_allowed"
	StalePlan           Code = "stale_plan"
	QuotaExceeded       Code = "quota_exceeded"
	Canceled            Code = "canceled"
	Rejected            Code = "rejected"
	ApprovalLapsed      Code = "approval_lapsed"
	AlreadyDecided      Code = "already_decided"
	CursorExpired       Code = "cursor_expired"
	PreconditionFailed  Code = "precondition_failed"
	TooLarge            Code = "too_large"
	Invalid             Code = "invalid"
	ImportNotSupported  Code = "import_not_supported"
	IdempotencyMismatch Code = "idempotency_mismatch"
	Throttled           Code = "throttled"
	Internal            Code = "internal"
	ProviderError       Code = "provider_error"
	UpstreamAuth        Code = "upstream_auth"
	ValueNotKept        Code = "value_not_kept"
	Interrupted         Code = "interrupted"
	Unavailable         Code = "unavailable"
	Timeout             Code = "timeout"

	DiscoveryNotSupported Code = "discovery_not_supported"
)

var codes = map[Code]struct {
	status    int
	retryable bool
}{
	Malformed:           {http.StatusBadRequest, false},
	Unauthenticated:     {http.StatusUnauthorized, false},
	Forbidden:           {http.StatusForbidden, false},
	NotFound:            {http.StatusNotFound, false},
	MethodNotAllowed:    {http.StatusMethodNotAllowed, false},
	AlreadyExists:       {http.StatusConflict, false},
	ReplaceRequired:     {http.StatusConflict, false},
	Busy:                {http.StatusConflict, true},
	InUse:               {http.StatusConflict, false},
	OutcomeUnknown:      {http.StatusConflict, false},
	NotServed:           {http.StatusConflict, false},
	DestroyNotAllowed:   {http.StatusConflict, false},
	StalePlan:           {http.StatusConflict, false},
	QuotaExceeded:       {http.StatusConflict, false},
	Canceled:            {http.StatusConflict, false},
	Rejected:            {http.StatusConflict, false},
	ApprovalLapsed:      {http.StatusConflict, false},
	AlreadyDecided:      {http.StatusConflict, false},
	CursorExpired:       {http.StatusGone, false},
	PreconditionFailed:  {http.StatusPreconditionFailed, false},
	TooLarge:            {http.StatusRequestEntityTooLarge, false},
	Invalid:             {http.StatusUnprocessableEntity, false},
	ImportNotSupported:  {http.StatusUnprocessableEntity, false},
	IdempotencyMismatch: {http.StatusUnprocessableEntity, false},
	Throttled:           {http.StatusTooManyRequests, true},
	Internal:            {http.StatusInternalServerError, false},
	ProviderError:       {http.StatusBadGateway, false},
	UpstreamAuth:        {http.StatusBadGateway, false},
	ValueNotKept:        {http.StatusBadGateway, false},
	Interrupted:         {http.StatusBadGateway, true},
	Unavailable:         {http.StatusServiceUnavailable, true},
	Timeout:             {http.StatusGatewayTimeout, false},

	DiscoveryNotSupported: {http.StatusUnprocessableEntity, false},
}

// Status is the HTTP status of a built-in code, and 0 for any other.
func (c Code) Status() int { return codes[c].status }

// Retryable reports whether the same request may succeed if it is sent again.
func (c Code) Retryable() bool { return codes[c].retryable }

// Codes lists the built-in codes in alphabetical order.
func Codes() []Code { return slices.Sorted(maps.Keys(codes)) }

// Recent reports a code that the first release lacked. A config may use its name for a code of its own.
func (c Code) Recent() bool {
	return slices.Contains([]Code{QuotaExceeded, Rejected, ApprovalLapsed, AlreadyDecided, CursorExpired, DiscoveryNotSupported}, c)
}
