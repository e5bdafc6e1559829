package e2e

import (
	"fmt"
	"regexp"
	"testing"

	"github.com/tofugate/tofugate/internal/testenv"
	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

func TestAnAnswerIsReusedOnlyWhileItIsTrue(t *testing.T) {
	t.Parallel()
	b := backend.New(t, backend.Options{})
	store := postgresStore(t, testenv.Postgres(t))
	config := func(rules string) string {
		return store + tenantProvider(fmt.Sprintf("config: {url: %q}\nresources: {test_object: %s}", b.URL, rules))
	}
	reader, writer := serve(t, config("{}")), serve(t, config("{}"))
	const path = "acme/resources/test_object/a"
	twice := func() *reply { reader.get(path); return reader.get(path) }

	id := writer.put(path, `{"spec": {"name": "a", "value": "1", "secret": "hush"}}`).is(201).text("/id")
	twice().has("/state/value", "1").hides("hush")
	reader.get(path+"?reveal=true").has("/state/secret", "hush")
	twice().hides("hush")

	etag := writer.patch(path, `{"spec": {"value": "2"}}`).is(200).header.Get("ETag")
	twice().has("/state/value", "2").headed("ETag", etag)

	b.Put(backend.Object{ID: id, Name: "a", Value: "3", Secret: "hush"})
	writer.get(path + "?refresh=true").is(200)
	twice().has("/state/value", "3").headed("ETag", etag)

	reader.reconfigure(config("{attributes: {value: {as: worth}}}"))
	reader.client = newClient(t, reader.url) // which holds answers to the new OpenAPI document
	twice().has("/state/worth", "3").lacks("/state/value")

	writer.delete(path).is(204)
	twice().fails(404, "not_found")
	writer.put(path, `{"spec": {"name": "a", "value": "4"}}`).is(201)
	twice().has("/state/worth", "4")
}

var validations = regexp.MustCompile(`tofugate_provider_call_duration_seconds_count\{method="ValidateResourceConfig",.*\} (\d+)`)

func TestAConfigIsValidatedAgainUnlessNothingCouldComeOfIt(t *testing.T) {
	t.Parallel()
	b := backend.New(t, backend.Options{})
	g := servePlain(t, tenantProvider(fmt.Sprintf("config: {url: %q}\nresources: {test_object: {}}", b.URL)))
	put := func(spec, count string) *reply {
		t.Helper()
		r := g.put("acme/resources/test_object/a", `{"spec": {"name": "a", `+spec+`}}`)
		if got := validations.FindStringSubmatch(g.get("/metrics").body); r.status > 201 || got == nil || got[1] != count {
			t.Fatalf("want %s validations, not %q, after %s", count, got, r)
		}
		return r
	}
	id := put(`"value": "1"`, "1").text("/id")
	put(`"value": "1"`, "1")
	put(`"value": "2"`, "2")
	g = g.restart()
	b.Put(backend.Object{ID: id, Name: "a", Value: "drifted"})
	put(`"value": "2"`, "1").has("/state/value", "2")
	put(`"value": "2"`, "1")
	put(`"value": "3", "secret_wo": "x"`, "2")
	put(`"value": "3", "secret_wo": "x"`, "3")
}

func TestAWarningIsRepeatedWhenNothingChanges(t *testing.T) {
	t.Parallel()
	g := servePlain(t, "providers: {random: {source: hashicorp/random, resources: {random_string: {}}}}")
	for _, status := range []int{201, 200} {
		g.put("acme/resources/random_string/a", `{"spec": {"length": 4, "number": true}}`).is(status).says("Deprecated")
	}
}
