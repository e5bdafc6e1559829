package rules

import (
	"net/http"
	"regexp"
	"strconv"
	"strings"

	"github.com/tofugate/tofugate/internal/problem"
)

// Providers echo what callers sent, so no pattern here is one bare word or number.
var (
	// The first status in a text is the response's own. Later ones are in its body.
	httpStatus = regexp.MustCompile(strings.Join([]string{
		`\]\[([45]\d\d)\] `, // [POST /folders][401] createFolderUnauthorized
		`(?i:(?:^|[\s(\[{,])(?:http ?)?(?:status|response)(?:[ _]?code)?(?:: ?| ?= ?| \(?))'?([45]\d\d)(?:$|[\s,.:;')\]}])`,
		`\bCode(?:: |=)([45]\d\d)\b`,                    // Code: 400. Errors:
		`\bHTTP(?:/[\d.]+| [Ee]rror:?)? ([45]\d\d)\b`,   // HTTP 503
		`\b(?:googleapi: Error|API error) ([45]\d\d)\b`, // googleapi: Error 409:
		`\b[A-Z]{3,6} https?://\S+: ([45]\d\d) `,        // POST https://host/repos: 422 Validation Failed
		`(?:^|[\s(])([45]\d\d):? \(?(?:Bad Request|Unauthorized|Forbidden|Not Found|Conflict|Unprocessable|` +
			`Too Many Requests|Internal Server Error|Bad Gateway|Service (?:Temporarily )?Unavailable|Gateway Time-?out)`,
	}, "|"))

	brokenOff = regexp.MustCompile(`(?m)connection reset|broken pipe|unexpected EOF|: EOF[ .)]*$|` +
		`use of closed network connection|server closed idle connection|transport connection broken|` +
		`http2: (?:client connection lost|server sent GOAWAY)|stream error: stream ID`)
	notSent = regexp.MustCompile(`\bdial (?:tcp|udp|unix)[46]?[ :]|connection refused|no such host|` +
		`TLS handshake timeout`)
	timedOut = regexp.MustCompile(`(?i)i/o timeout|context deadline exceeded|Client\.Timeout |` +
		`\btimeout (?:while waiting|awaiting|exceeded)|\btimed out\b`)

	alreadyExists = regexp.MustCompile(`(?i)\balready exists?\b`)
	absent        = regexp.MustCompile(`(?i)\bnot found\b|\bdoes(?: not|n't) exist\b|\bnon-existent\b|\bcould(?: not|n't) be found\b`)
	badImportID   = regexp.MustCompile(`(?i)invalid import (?:usage|id)|unexpected (?:format|import identifier)|` +
		`\bid\b.{0,40}(?:does not match|has not|is not in) (?:the )?expected format|invalid (?:resource )?id format`)
)

// generic judges an error by what most providers' texts have in common. The code is empty if the
// text says nothing that it knows.
func generic(phase Phase, text string) (code problem.Code, uncertain bool) {
	if phase == Validate {
		return "", false // it calls no backend, so whatever looks like one's answer is the caller's data
	}
	text = ownWords(text)
	status := statusIn(text)
	if status == 0 {
		// The uncertain reading comes first: of several attempts, one may have arrived.
		switch {
		case brokenOff.MatchString(text):
			return problem.Interrupted, true
		case notSent.MatchString(text):
			return problem.Unavailable, false
		case timedOut.MatchString(text):
			return problem.Timeout, true
		}
	}
	code, uncertain = byStatus(phase, status)
	if code == "" || code == problem.Invalid {
		// Many APIs answer 400 to everything, and say the rest in words.
		switch {
		case phase == Create && alreadyExists.MatchString(text):
			return problem.AlreadyExists, false
		case phase == Adopt && badImportID.MatchString(text):
			return problem.Invalid, false
		case (phase == Import || phase == Adopt) && absent.MatchString(text):
			return problem.NotFound, false
		}
	}
	return code, uncertain
}

func statusIn(text string) int {
	for _, group := range httpStatus.FindStringSubmatch(text) {
		if status, err := strconv.Atoi(group); err == nil {
			return status
		}
	}
	return 0
}

var statusCodes = map[int]problem.Code{
	http.StatusBadRequest:          problem.Invalid,
	http.StatusUnauthorized:        problem.UpstreamAuth,
	http.StatusForbidden:           problem.UpstreamAuth,
	http.StatusNotFound:            problem.NotFound,
	http.StatusConflict:            problem.AlreadyExists,
	http.StatusUnprocessableEntity: problem.Invalid,
	http.StatusTooManyRequests:     problem.Throttled,
	http.StatusInternalServerError: problem.ProviderError,
	http.StatusBadGateway:          problem.Unavailable,
	http.StatusServiceUnavailable:  problem.Unavailable,
	http.StatusGatewayTimeout:      problem.Timeout,
}

func byStatus(phase Phase, status int) (code problem.Code, uncertain bool) {
	switch {
	case status == http.StatusForbidden && phase == Adopt:
		return problem.NotFound, false // what cannot be read must look like what does not exist
	case status == http.StatusNotFound && phase == Read:
		// A provider reads a missing object as null. A 404 that it passes on may be a proxy's,
		// and not_found here would mark a living object as gone.
		return problem.ProviderError, false
	case status == http.StatusConflict && phase == Delete:
		return problem.InUse, false
	}
	return statusCodes[status], status == http.StatusBadGateway || status == http.StatusGatewayTimeout
}

var quoted = regexp.MustCompile(strings.Join([]string{
	`(code '\d{3}')`,
	`"(?i:message|error|detail)": ?"((?:[^"\\]|\\.)*)"`,
	`"(?:[^"\\\n]|\\.)*"`,
	`\B'[^'\n]*'\B`,
	"`[^`\n]*`",
}, "|"))

// ownWords empties a text's quotations, which is where providers put what a caller sent. A quoted
// status and the message of a JSON body are the backend's words, and stay.
func ownWords(text string) string {
	return quoted.ReplaceAllStringFunc(text, func(quotation string) string {
		groups := quoted.FindStringSubmatch(quotation)
		switch {
		case groups == nil:
			return `""`
		case groups[1] != "":
			return quotation
		}
		return `"` + ownWords(strings.ReplaceAll(groups[2], `\"`, `"`)) + `"`
	})
}
