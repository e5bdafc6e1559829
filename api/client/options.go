package client

// An Option adjusts one call. The gateway refuses a query parameter that the call does not take. The
// zero Option does nothing.
type Option struct{ apply func(*request) }

func parameter(name, value string) Option {
	return Option{func(r *request) { r.query.Add(name, value) }}
}

func flag(name string) Option { return Option{func(r *request) { r.query.Set(name, "true") }} }

func header(name, value string) Option { return Option{func(r *request) { r.header.Set(name, value) }} }

// DryRun makes a write change nothing. Its result then has a Change, or for a stack a Plan.
func DryRun() Option { return flag("dry_run") }

// AllowReplace lets a write destroy a resource's object and make it again.
func AllowReplace() Option { return flag("allow_replace") }

// AllowDestroy lets ApplyStack delete and replace members.
func AllowDestroy() Option { return flag("allow_destroy") }

// AllowDataLoss extends AllowReplace or AllowDestroy to objects that hold data.
func AllowDataLoss() Option { return flag("allow_data_loss") }

// Forget makes Delete or DeleteStack drop records, and leave their objects alone.
func Forget() Option { return flag("forget") }

// Reveal includes sensitive values in the result. It needs the reveal grant, and is audited.
func Reveal() Option { return flag("reveal") }

// Refresh makes Get read the object first, and report its Drift and InSync.
func Refresh() Option { return flag("refresh") }

// IfMatch refuses a write unless the resource or stack still has this ETag.
func IfMatch(etag string) Option { return header("If-Match", etag) }

// IfAbsent refuses a write if the resource or stack exists.
func IfAbsent() Option { return header("If-None-Match", "*") }

// IdempotencyKey replaces a write's random key, so that a program that has been restarted can repeat
// the write and get its first outcome.
func IdempotencyKey(key string) Option { return header("Idempotency-Key", key) }

// Input sets an input of a stack's document.
func Input(name, value string) Option { return parameter("input", name+"="+value) }

// Replace makes a stack's plan replace the member at an address.
func Replace(address string) Option { return parameter("replace", address) }

// Where narrows a list. Resources take "label" (as "key=value"), "id", "status", "drifted" and
// "outdated". Operations take "target", "status" and "request_id". Events take "type" and "name".
// Discover and ReadData take "region".
func Where(field, value string) Option { return parameter(field, value) }

// OnProgress has a write call report with its operation, several times a second and once more at the
// end, on the caller's goroutine. Reports are a second further apart for each 2,000 steps. A write that ends
// at once may not call it at all.
func OnProgress(report func(*Operation)) Option {
	return Option{func(r *request) {
		r.progress = report
		r.header.Set("Prefer", "respond-async")
	}}
}

// Alias says which region a provider alias in a Terraform state stands for.
func Alias(alias, region string) Option { return parameter("alias", alias+"="+region) }
