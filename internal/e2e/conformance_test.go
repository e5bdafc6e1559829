package e2e

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/tofugate/tofugate"
	"github.com/tofugate/tofugate/internal/problem"
)

// The client holds every answer against the OpenAPI document: against openapi.yaml, and on a typed
// path also against what the gateway serves for that type.

// description is an OpenAPI document in which no object takes a field that it does not declare.
type description struct{ *openapi3.T }

// descriptions holds a loader for each text seen. Most gateways serve the same few types.
var descriptions sync.Map

func loadDescription(text string) (description, error) {
	load, _ := descriptions.LoadOrStore(text, sync.OnceValues(func() (description, error) {
		document, err := openapi3.NewLoader().LoadFromData([]byte(text))
		if err != nil {
			return description{}, err
		}
		closed := map[*openapi3.Schema]bool{}
		for _, schema := range document.Components.Schemas {
			closeSchema(schema, closed)
		}
		return description{document}, nil
	}))
	return load.(func() (description, error))()
}

func closeSchema(ref *openapi3.SchemaRef, closed map[*openapi3.Schema]bool) {
	if ref == nil || closed[ref.Value] {
		return
	}
	s := ref.Value
	closed[s] = true
	switch open := s.AdditionalProperties; {
	case s.AllOf != nil || s.OneOf != nil || s.AnyOf != nil:
	case s.Type == nil:
		s.Nullable = true // as OpenAPI 3.0.3 has it, and kin-openapi does not
	case s.Type.Is("object") && open.Has == nil && open.Schema == nil:
		s.AdditionalProperties.Has = new(false)
	}
	for _, below := range slices.Concat(slices.Collect(maps.Values(s.Properties)), s.AllOf, s.OneOf, s.AnyOf,
		openapi3.SchemaRefs{s.Items, s.AdditionalProperties.Schema}) {
		closeSchema(below, closed)
	}
}

var typedPath = regexp.MustCompile(`^/v1/namespaces/[^/]+/(?:resources|data)/([a-z0-9_-]{1,100})(?:/[^/]+)?$`)

// servedDescription returns what the gateway serves for the type in a path, or "" if there is none.
// It is asked before the request, which may be the last that the gateway answers.
func (c *client) servedDescription(path string) string {
	match := typedPath.FindStringSubmatch(path)
	// A record that another version of a provider wrote keeps that version's attributes. The document
	// allows for that, but would not once it is closed.
	if match == nil || match[1] == "test_versioned" {
		return ""
	}
	key := c.url + "/openapi.json?types=" + match[1]
	fetch, _ := c.served.LoadOrStore(key, sync.OnceValues(func() (string, error) {
		response, err := c.http.Get(key)
		if err != nil {
			return "", err
		}
		defer response.Body.Close()
		if response.StatusCode == http.StatusNotFound {
			return "", nil
		}
		text, err := io.ReadAll(response.Body)
		return string(text), err
	}))
	text, err := fetch.(func() (string, error))()
	if err != nil { // the gateway is down, as the request will find
		c.served.Delete(key)
		return ""
	}
	return text
}

// conform says how an answer departs from the root document, or from a served one.
func (r *reply) conform(served string) error {
	if r.status >= 400 && r.header.Get("X-Request-Id") == "" && !strings.Contains(r.header.Get("Content-Type"), "json") {
		return nil // net/http refused the request before the gateway saw it
	}
	for _, text := range []string{tofugate.OpenAPI(), served} {
		if text == "" {
			continue
		}
		d, err := loadDescription(text)
		if err == nil {
			err = d.check(r, text != served)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// route finds the path that fits with the fewest parameters.
func (d description) route(u *url.URL) (best *openapi3.PathItem) {
	steps, fewest := strings.Split(u.EscapedPath(), "/"), 100
	for pattern, item := range d.Paths.Map() {
		fits := slices.EqualFunc(strings.Split(pattern, "/"), steps, func(want, got string) bool {
			return want == got || strings.HasPrefix(want, "{") && (got != "" || !strings.HasSuffix(pattern, want))
		})
		if n := strings.Count(pattern, "{"); fits && n < fewest {
			best, fewest = item, n
		}
	}
	return best
}

// check lets `default` stand for a built-in code only on a typed path: generic ones list each status.
func (d description) check(r *reply, generic bool) error {
	var op *openapi3.Operation
	if item := d.route(r.request.URL); item != nil {
		op = item.Operations()[strings.Replace(r.request.Method, http.MethodHead, http.MethodGet, 1)]
	}
	if op == nil {
		if !slices.Contains([]int{http.StatusForbidden, http.StatusNotFound, http.StatusMethodNotAllowed}, r.status) {
			return errors.New("the route is not declared")
		}
		return checkAnswer(r, d.Components.Responses["Failure"].Value)
	}
	response := op.Responses.Status(r.status)
	if response == nil && r.status >= 400 {
		var p struct{ Code problem.Code }
		if _ = json.Unmarshal([]byte(r.body), &p); !generic || p.Code.Status() == 0 || p.Code.Recent() { // the body is checked below
			response = op.Responses.Default()
		}
	}
	if response == nil {
		return errors.New("the status is not declared")
	}
	takesAny := op.Parameters.GetByInAndName("query", "spec") != nil // an object, whose keys are the parameters
	for name := range r.request.URL.Query() {
		if r.status < 300 && !takesAny && strings.HasPrefix(r.request.URL.Path, "/v1/") && op.Parameters.GetByInAndName("query", name) == nil {
			return fmt.Errorf("the parameter %s was taken, but is not declared", name)
		}
	}
	return checkAnswer(r, response.Value)
}

// plainHeaders are HTTP's own, or are on every answer.
var plainHeaders = []string{
	"Allow", "Cache-Control", "Connection", "Content-Encoding", "Content-Length", "Content-Security-Policy", "Content-Type",
	"Date", "Vary", "X-Content-Type-Options", "X-Request-Id",
}

func checkAnswer(r *reply, want *openapi3.Response) error {
	if r.header.Get("X-Request-Id") == "" {
		return errors.New("the header X-Request-Id is missing")
	}
	declared := slices.Clone(plainHeaders)
	for name, header := range want.Headers {
		declared = append(declared, http.CanonicalHeaderKey(name))
		if err := checkHeader(r.header.Values(name), header.Value); err != nil {
			return fmt.Errorf("the header %s: %w", name, err)
		}
	}
	for name := range r.header {
		if !slices.Contains(declared, name) {
			return fmt.Errorf("the header %s is not declared", name)
		}
	}
	if len(want.Content) == 0 && r.body == "" {
		return nil
	}
	mediaType, _, _ := mime.ParseMediaType(r.header.Get("Content-Type"))
	content := want.Content.Get(cmp.Or(mediaType, "none/none"))
	switch {
	case content == nil:
		return fmt.Errorf("the content type %q is not declared", mediaType)
	case r.request.Method == http.MethodHead || content.Schema == nil || !strings.HasSuffix(mediaType, "json"):
		return nil
	}
	var body any
	decoder := json.NewDecoder(strings.NewReader(r.body))
	decoder.UseNumber()
	if err := decoder.Decode(&body); err != nil {
		return err
	}
	err := content.Schema.Value.VisitJSON(asFloats(body), openapi3.VisitAsResponse(), openapi3.EnableFormatValidation())
	if fault, ok := errors.AsType[*openapi3.SchemaError](err); ok {
		return fmt.Errorf("the body at /%s: %s", strings.Join(fault.JSONPointer(), "/"), fault.Reason)
	}
	return err
}

func checkHeader(values []string, want *openapi3.Header) error {
	if len(values) == 0 && want.Required {
		return errors.New("it is missing")
	}
	for _, text := range values {
		var value any = text
		if !want.Schema.Value.Type.Is("string") {
			if err := json.Unmarshal([]byte(text), &value); err != nil {
				return err
			}
		}
		if err := want.Schema.Value.VisitJSON(value); err != nil {
			return err
		}
	}
	return nil
}

// asFloats suits numbers to kin-openapi. One that no float64 can hold is still a number.
func asFloats(v any) any {
	switch v := v.(type) {
	case json.Number:
		f, err := strconv.ParseFloat(v.String(), 64)
		if err != nil {
			return 0.5
		}
		return f
	case []any:
		for i, item := range v {
			v[i] = asFloats(item)
		}
	case map[string]any:
		for key, item := range v {
			v[key] = asFloats(item)
		}
	}
	return v
}
