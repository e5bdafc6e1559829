package api

import (
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/tofugate/tofugate/internal/gateway"
	"github.com/tofugate/tofugate/internal/problem"
)

const maxIdempotencyKey = 255

// readOptions reads the options that every write takes.
func (c *call) readOptions(o *gateway.Options) (err error) {
	o.DryRun = c.query.flag("dry_run")
	if o.IfMatch, err = etags(c.Header, "If-Match"); err != nil {
		return err
	}
	if o.IfNoneMatch, err = etags(c.Header, "If-None-Match"); err != nil {
		return err
	}
	if keys := c.Header.Values("Idempotency-Key"); len(keys) > 0 {
		// Its draft standard quotes the key, and most clients do not.
		if o.IdempotencyKey = strings.Trim(keys[0], `"`); len(keys) > 1 || o.IdempotencyKey == "" || len(o.IdempotencyKey) > maxIdempotencyKey {
			return problem.New(problem.Malformed, "Idempotency-Key must be given once, and have 1 to %d bytes", maxIdempotencyKey)
		}
	}
	o.Wait, err = preferredWait(c.Header, c.as.Config.Wait)
	return err
}

// etags reads a write's list of entity tags, or nil if the header is absent. A shell may have eaten the
// quotes, and a proxy that compresses may have made a tag weak.
func etags(header http.Header, name string) ([]string, error) {
	var tags []string
	for _, line := range header.Values(name) {
		for tag := range strings.SplitSeq(line, ",") {
			tag = strings.Trim(strings.TrimPrefix(strings.TrimSpace(tag), "W/"), `"`)
			if tag == "" { // such as an unset shell variable, which must not make the write unconditional
				return nil, problem.New(problem.Malformed, "%s must hold an ETag or *", name)
			}
			if tag != "*" {
				tag = recordTag(`"` + tag + `"`)
			}
			tags = append(tags, tag)
		}
	}
	return tags, nil
}

// preferredWait reads Prefer (RFC 7240), which says to ignore preferences that are not known.
func preferredWait(header http.Header, otherwise time.Duration) (time.Duration, error) {
	for _, line := range header.Values("Prefer") {
		for _, preference := range strings.FieldsFunc(line, func(r rune) bool { return r == ',' || r == ';' }) {
			name, value, _ := strings.Cut(preference, "=")
			switch strings.ToLower(strings.TrimSpace(name)) {
			case "respond-async":
				otherwise = 0
			case "wait":
				seconds, err := strconv.ParseUint(strings.Trim(value, `" `), 10, 31)
				if err != nil {
					return 0, problem.New(problem.Malformed, "Prefer: wait must be a whole number of seconds")
				}
				return time.Duration(seconds) * time.Second, nil
			}
		}
	}
	return otherwise, nil
}
