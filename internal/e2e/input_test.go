package e2e

import (
	"bufio"
	byteorder "encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

func TestInput(t *testing.T) {
	t.Parallel()
	inSandboxes(t, "", map[string]func(*testing.T, sandbox){
		"encodings": everyEncodingMeansTheSame,
		"scalars":   scalarsKeepTheirText,
		"numbers":   numbersStayExact,
		"bodies":    badBodiesChangeNothing,
		"requests":  badRequestsChangeNothing,
		"faults":    everyFaultIsListed,
		"size":      theSizeLimit,
		"foreign":   aWebPageIsRefused,
	})
}

func asUTF16(text string, order byteorder.AppendByteOrder) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func everyEncodingMeansTheSame(_ *testing.T, s sandbox) {
	const bom = "\uFEFF"
	documents := map[string]string{
		"application/json": "{\n\t\"spec\": {\"name\": \"encodings\",\n\"value\": \"caf\\u00e9 🌍\\nx\\n\"}\n}\n",
		"application/yaml": "---\n# A comment.\nspec:\n  name: encodings\n  value: |\n    cafe\u0301 🌍\n    x\n",
	}
	created := s.put(s.object, s.spec(`"value": "café 🌍\nx\n"`)).is(201)
	for contentType, text := range documents {
		crlf := strings.ReplaceAll(text, "\n", "\r\n")
		for _, body := range []string{
			text, bom + text, crlf, strings.ReplaceAll(text, "\n", "\r"),
			asUTF16(bom+crlf, byteorder.LittleEndian), asUTF16(bom+text, byteorder.BigEndian), asUTF16(text, byteorder.LittleEndian),
		} {
			for _, c := range []*client{s.client, s.with("Content-Type: " + contentType + "; charset=utf-8"), s.with("Content-Type: text/plain")} {
				requireSameResource(created, c.put(s.object, body).is(200))
			}
		}
	}
	s.holds("café 🌍\nx\n")
}

func scalarsKeepTheirText(_ *testing.T, s sandbox) {
	for _, text := range []string{"0644", "1.10", "no", "2030-01-01", "1e3", "0x1F", "True", "12:30", "1_000", ".inf", "${ns}", "%{ if }"} {
		scalar := text
		if text[0] == '%' {
			scalar = quote(text)
		}
		body := fmt.Sprintf("labels:\n  a: %s\nspec:\n  name: scalars\n  value: %[1]s\n  tags:\n    %[1]s: %[1]s\n", scalar)
		s.put(s.object, body).has("/spec/value", text).has("/labels/a", text).has("/spec/tags", map[string]string{text: text})
		s.holds(text)
	}
	s.put(s.object, s.spec(`"value": 1.10, "confirm": "false", "rule": [{"port": "8"}, {"port": 8.0e1}]`)).is(200).
		has("/spec", literal(`{"name": "scalars", "value": "1.10", "confirm": false, "rule": [{"port": 8}, {"port": 80}]}`))
	s.put(s.object, "spec:\n  name: &name scalars\n  tags: {<<: {a: *name}, b: ~}\n").is(200).has("/spec/tags", literal(`{"a": "scalars"}`))
}

func numbersStayExact(_ *testing.T, s sandbox) {
	path := s.resources + "test_nested/a"
	body := func(number string) string { return `{"spec": {"object": {"size": ` + number + `}}}` }
	for sent, shown := range map[string]string{
		"9007199254740993": "9007199254740993", "0.1": "0.1", "-18446744073709551617": "-18446744073709551617",
		strings.Repeat("123", 50): strings.Repeat("123", 50), "0." + strings.Repeat("987", 50): "0." + strings.Repeat("987", 50),
		"1e400": "1" + strings.Repeat("0", 400), "1e-400": "0." + strings.Repeat("0", 399) + "1",
	} {
		written := s.put(path, body(sent)).has("/status", "ready").says(`"size":`+shown+`}`).has("/state/object/size", literal(shown))
		requireSettled(s.client, path, written)
	}
	for _, number := range []string{strings.Repeat("1", 151), "1e401", "1e-401", "1e9999999", `"NaN"`, `"Infinity"`, `"1,5"`, `""`, "true"} {
		s.put(path, body(number)).fails(422, "invalid").has("/errors/0/pointer", "/spec/object/size")
	}
}

func badBodiesChangeNothing(t *testing.T, s sandbox) {
	var laughs strings.Builder
	laughs.WriteString("a0: &a0 [x, x, x, x, x, x, x, x, x]\n")
	for i := 1; i < 12; i++ {
		fmt.Fprintf(&laughs, "a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
	}
	created := s.put(s.object, s.spec(`"value": "a"`)).is(201)
	for name, bad := range map[string]struct {
		body          string
		status        int
		pointer, says string
	}{
		"empty":              {" \n", 400, "", "empty"},
		"cut short":          {`{"spec": {"name": "a"`, 400, "", "line 1, column 22"},
		"trailing comma":     {"{\"spec\": {\n\"name\": \"a\",}}", 400, "", "line 2"},
		"two documents":      {s.spec() + s.spec(), 400, "", "line 1"},
		"two YAML documents": {"spec: {name: a}\n---\nspec: {name: b}\n", 400, "", "line 2"},
		"curly quotes":       {`{“spec”: {}}`, 400, "", "line 1, column 2"},
		"YAML on one line":   {"spec:  name: a", 400, "", "--data-binary"},
		"code fence":         {"```json\n" + s.spec() + "\n```\n", 400, "", "Markdown code fence"},
		"leading comment":    {"// mine\n{\n\"spec\": {}}", 400, "", "no comments"},
		"no-break space":     {"spec:\n  name:\u00a0a\n  value: b\n", 400, "", "line 2, column 8: this is a no-break space"},
		"Latin-1":            {"spec:\n  name: caf\xe9\n", 400, "", "line 2, column 12: the text is not valid UTF-8"},
		"lone surrogate":     {s.spec(`"value": "\ud800"`), 400, "/spec/value", "surrogate"},
		"a form":             {"spec=a&name=b", 400, "", "must be an object"},
		"a list":             {"[]", 400, "", "must be an object"},
		"duplicate key":      {s.spec(`"value": "b", "value": "c"`), 400, "/spec/value", `duplicate key "value"`},
		"duplicate YAML key": {"spec:\n  name: a\n  name: b\n", 400, "/spec/name", "first given on line 2"},
		"deep JSON":          {s.spec(`"value": ` + strings.Repeat("[", 100_000)), 400, "", "64 levels"},
		"deep YAML":          {"spec: " + strings.Repeat("[", 100_000), 400, "", "64 levels"},
		"aliases":            {laughs.String(), 413, "", "more than"},
		"alias cycle":        {"spec: &a {tags: *a}", 400, "", "line 1"},
		"misspelt key":       {`{"sepc": {}}`, 400, "/sepc", `did you mean "spec"`},
		"bare attribute":     {`{"value": "b"}`, 400, "/value", `inside "spec"`},
		"option in the body": {`{"dry_run": true, ` + s.spec()[1:], 400, "/dry_run", "query"},

		"misspelt attribute": {s.spec(`"rule": [{}, {"prot": 1}]`), 422, "/spec/rule/1/prot", `did you mean "port"`},
		"computed attribute": {s.spec(`"id": "x"`), 422, "/spec/id", "read-only"},
		"wrong kind":         {s.spec(`"tags": {"a/b": []}`), 422, "/spec/tags/a~1b", "must be a string"},
		"null item":          {s.spec(`"rule": [null]`), 422, "/spec/rule/0", "null"},
		"fraction":           {s.spec(`"rule": [{"port": 1.5}]`), 422, "/spec/rule", "whole number"},
		"huge integer":       {s.spec(`"rule": [{"port": 1e30}]`), 422, "/spec/rule", "too large"},
		"spec as text":       {`{"spec": "{}"}`, 422, "/spec", "must be an object"},
		"colliding keys":     {s.spec(`"tags": {"\u00e9": "1", "e\u0301": "2"}`), 422, "/spec/tags/e\u0301", "normalized"},
		"colliding labels":   {`{"labels": {"\u00e9": "1", "e\u0301": "2"}}`, 422, "/labels/e\u0301", "normalized"},
		"control character":  {`{"labels": {"a": "\u0000"}}`, 422, "/labels/a", "control"},
		"label key":          {`{"labels": {"a=b": "c"}}`, 422, "/labels/a=b", "no ="},
		"region":             {`{"region": "eu"}`, 422, "/region", "no regions"},
		"empty import id":    {`{"import_id": ""}`, 422, "/import_id", "bytes"},
		"name":               {`{"name": "../two"}`, 422, "/name", "a-z"},
	} {
		t.Run(name, func(t *testing.T) {
			c := s.in(t)
			code := map[int]string{400: "malformed", 413: "too_large", 422: "invalid"}[bad.status]
			for _, r := range []*reply{c.put(s.object, bad.body), c.patch(s.object, bad.body), c.post(s.resources+"test_object", bad.body)} {
				if requireProblem(r.fails(bad.status, code).says(bad.says)); bad.pointer != "" {
					r.has("/errors/0/pointer", bad.pointer)
				}
			}
		})
	}
	s.put(s.object, `{}`).fails(422, "invalid").has("/errors/0/pointer", "/spec")
	s.get(s.ns+"/resources").has("/items", literal("["+created.body+"]"))
	s.wrote(backend.Created)
}

// requireProblem checks the parts that every error has.
func requireProblem(r *reply) {
	r.t.Helper()
	r.has("/type", "about:blank").has("/status", r.status).has("/title", http.StatusText(r.status)).
		has("/request_id", r.header.Get("X-Request-Id")).has("/retryable", r.header.Get("Retry-After") != "").each("/errors", "/pointer")
	if got := r.header.Get("Content-Type"); got != "application/problem+json" || r.text("/detail") == "" {
		r.t.Fatalf("got the content type %q with %s", got, r)
	}
}

func badRequestsChangeNothing(t *testing.T, s sandbox) {
	created := s.put(s.object, s.spec()).is(201)
	list, body := s.resources+"test_object", s.spec(`"value": "b"`)
	for _, bad := range []struct {
		method, path, body string
		status             int
		says               string
	}{
		{"DELETE", s.object + "?dry-run=true", "", 400, `did you mean "dry_run"`},
		{"DELETE", s.object + "?dry_run=maybe", "", 400, "true or false"},
		{"DELETE", s.object + "?dry_run=true&dry_run=false", "", 400, "more than once"},
		{"DELETE", s.object + "?forget=true;dry_run=true", "", 400, "cannot be read"},
		{"DELETE", s.object + "?dry_run=%zz", "", 400, "cannot be read"},
		{"DELETE", s.object, `{"dry_run": true}`, 400, "no body"},
		{"DELETE", list + "/", "", 404, "no route"},
		{"DELETE", list, "", 405, "GET, HEAD, POST"},
		{"POST", s.object, body, 405, "GET, HEAD, PUT, PATCH, DELETE"},
		{"OPTIONS", s.object, "", 405, "GET, HEAD, PUT, PATCH, DELETE"},
		{"PURGE", s.object, "", 405, "GET, HEAD, PUT, PATCH, DELETE"},
		{"PUT", s.ns + "/data/test_object", "", 405, "GET, HEAD, POST"},
		{"PUT", s.object + "?forget=true", body, 400, "forget"},
		{"PUT", s.object + "?allowReplace=true", body, 400, `did you mean "allow_replace"`},
		{"PUT", list + "/One", body, 400, "a-z"},
		{"PUT", list + "/a%2Fb", body, 400, "a-z"},
		{"PUT", list + "/" + strings.Repeat("a", 64), body, 400, "1 to 63"},
		{"PUT", "%2E%2E/resources/test_object/one", body, 400, "namespace"},
		{"PUT", s.resources + "test_objects/one", body, 404, `did you mean "test_object"`},
		{"PUT", s.resources + "%00%ff/one", body, 404, "no resource type"},
		{"GET", s.object + "?refesh=true", "", 400, `did you mean "refresh"`},
		{"GET", list + "?limit=0", "", 400, "1 to 1000"},
		{"GET", list + "?limit=1001", "", 400, "1 to 1000"},
		{"GET", list + "?cursor=nonsense", "", 400, "cursor"},
		{"GET", list + "?label=team", "", 400, "key=value"},
		{"GET", list + "?status=redy", "", 400, "ready, creating"},
		{"GET", list + "?id=", "", 400, "empty"},
		{"GET", list + "?id=%00", "", 400, "UTF-8"},
		{"GET", "/v2/anything", "", 404, "no route"},
	} {
		r := s.do(bad.method, bad.path, bad.body).is(bad.status).says(bad.says)
		if requireProblem(r); bad.status == 405 && r.header.Get("Allow") != bad.says {
			t.Errorf("got Allow: %s from %s", r.header.Get("Allow"), r)
		}
	}
	s.with("Content-Type: application/json").put(s.object, "spec: {name: a}").fails(400, "malformed").says("line 1")
	s.with("Content-Type: multipart/form-data; boundary=x").put(s.object, body).fails(400, "malformed").says("--data-binary")
	s.with("Content-Encoding: gzip").put(s.object, body).fails(400, "malformed").says("compressed")
	s.get(s.ns+"/resources").has("/items", literal("["+created.body+"]"))
	s.wrote(backend.Created)
}

func everyFaultIsListed(_ *testing.T, s sandbox) {
	s.put(s.object, "labels: [a]\nspec:\n  confirm: perhaps\n  secret: [hunter2]\n  vaule: 1\n").fails(422, "invalid").has("/errors", literal(`[
		{"pointer": "/labels", "detail": "must be an object, not a list", "line": 1, "column": 9},
		{"pointer": "/spec/confirm", "detail": "must be true or false, not a string", "line": 3, "column": 12},
		{"pointer": "/spec/secret", "detail": "must be a string, not a list", "line": 4, "column": 11},
		{"pointer": "/spec/vaule", "detail": "is not an attribute; did you mean \"value\"?", "line": 5, "column": 3},
		{"pointer": "/spec/name", "detail": "is required", "line": 3, "column": 3}]`))

	// What only the provider can tell is the caller's fault too, even if that shows only at the apply.
	s.post(s.resources+"random_string", `{"spec": {"length": 0}}`).fails(422, "invalid").has("/errors/0/pointer", "/spec/length")
	s.post(s.resources+"random_integer", `{"spec": {"min": 1.5, "max": 2}}`).fails(422, "invalid").
		has("/errors/0/pointer", "/spec/min").says("whole number")
	s.post(s.resources+"random_integer", `{"spec": {"min": 9, "max": 1}}`).fails(422, "invalid").says("min must not be above max")
	s.get(s.ns+"/resources").has("/items", []string{})
}

func theSizeLimit(t *testing.T, s sandbox) {
	const limit = 8 << 20
	padded := func(size int) string { return s.spec() + strings.Repeat(" ", size-len(s.spec())) }
	s.put(s.object, padded(limit)).is(201)
	for header, body := range map[string]string{
		fmt.Sprint("Content-Length: ", limit+1): "",
		"Transfer-Encoding: chunked":            fmt.Sprintf("%x\r\n%s\r\n0\r\n\r\n", limit+1, padded(limit+1)),
	} {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(s.url, "http://"))
		must(t, err)
		// The refusal comes before the body's end, which net/http's client can take for a failure.
		go fmt.Fprintf(conn, "PUT /v1/namespaces/%s2 HTTP/1.1\r\nHost: localhost\r\n%s\r\n\r\n%s", s.object, header, body)
		response, err := http.ReadResponse(bufio.NewReader(conn), nil)
		must(t, err)
		answer, err := io.ReadAll(response.Body)
		must(t, errors.Join(err, response.Body.Close(), conn.Close()))
		if response.StatusCode != http.StatusRequestEntityTooLarge || !strings.Contains(string(answer), "more than 8388608 bytes") {
			t.Errorf("with %s, got %s %s", header, response.Status, answer)
		}
	}
	s.stored(1)
}

func aWebPageIsRefused(_ *testing.T, s sandbox) {
	for _, header := range []string{
		"Origin: https://page.example", "Origin: null", "Origin: http://127.0.0.1:1", "Sec-Fetch-Site: cross-site",
		"Host: page.example", "Host: localhost.page.example", "Host: 127.0.0.1.page.example:80",
	} {
		requireProblem(s.with(header).post(s.resources+"test_object", s.spec()).fails(403, "forbidden"))
		s.with(header).get(s.ns+"/resources").fails(403, "forbidden")
	}
	s.wrote()
	for _, header := range []string{"Origin: " + s.url, "Host: localhost:8080", "Host: [::1]:8080"} {
		s.with(header).put(s.object, s.spec()).has("/status", "ready")
	}
}
