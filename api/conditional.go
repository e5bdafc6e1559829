package api

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/tofugate/tofugate/internal/gateway"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/view"
)

// A record's ETag counts writes, which is what If-Match needs. It cannot justify a 304: the answer also
// changes with a refresh, a write that is running or has failed, and the config. So a read that has
// If-None-Match gets an exact tag, which is the record's ETag with a digest of the answer.

const digestMark = "~"

func exactTag(etag string, body []byte) string {
	digest := sha256.Sum256(body)
	return fmt.Sprintf(`%s%s%x"`, strings.TrimSuffix(etag, `"`), digestMark, digest[:16])
}

// recordTag is a quoted tag less its digest, if it has one.
func recordTag(tag string) string {
	if before, _, exact := strings.Cut(tag, digestMark); exact {
		return before + `"`
	}
	return tag
}

// readRecord serves a GET or a HEAD of something that has an ETag. As RFC 9110 has it, any other
// failure comes before a precondition, and If-Match before If-None-Match.
func (c *call) readRecord(read func(gateway.Call) (gateway.Answer, error)) error {
	scope, err := c.scope(c.query.flag("reveal"))
	if err != nil {
		return err
	}
	answer, err := read(scope)
	if err != nil {
		return err
	}
	wanted, held := listedTags(c.Header, "If-Match"), listedTags(c.Header, "If-None-Match")
	if wanted != nil && !slices.ContainsFunc(wanted, func(t entityTag) bool { return t.namesRevision(answer.ETag) }) {
		return problem.New(problem.PreconditionFailed, "If-Match does not hold: the record's ETag is %s", answer.ETag)
	}
	body, err := view.Encode(answer.Body)
	if err != nil {
		return err
	}
	// Proxies log headers, and a digest of revealed values would confirm a guess at them.
	etag, exact := answer.ETag, held != nil && !scope.Reveal
	if exact {
		etag = exactTag(etag, body)
	}
	c.w.Header().Set("ETag", etag)
	if slices.ContainsFunc(held, func(t entityTag) bool { return t.text == "*" || exact && t.text == etag }) {
		c.w.WriteHeader(http.StatusNotModified)
		return nil
	}
	writeBody(c.w, http.StatusOK, "application/json", body)
	return nil
}

// entityTag is one item of a read's If-Match or If-None-Match.
type entityTag struct {
	text string // in quotes, or *
	weak bool
}

// namesRevision is If-Match's comparison, which no weak tag passes.
func (t entityTag) namesRevision(etag string) bool {
	return t.text == "*" || !t.weak && recordTag(t.text) == etag
}

// A shell may have eaten a tag's quotes.
var listedTag = regexp.MustCompile(`(W/)?("[^"]*"|[^",\s]+)`)

// listedTags is nil if the header names no tag. Unlike a write, a read is not refused for that.
func listedTags(header http.Header, name string) (tags []entityTag) {
	for _, match := range listedTag.FindAllStringSubmatch(strings.Join(header.Values(name), ","), -1) {
		tag := entityTag{text: match[2], weak: match[1] != ""}
		if tag.text != "*" {
			tag.text = `"` + strings.Trim(tag.text, `"`) + `"`
		}
		tags = append(tags, tag)
	}
	return tags
}
