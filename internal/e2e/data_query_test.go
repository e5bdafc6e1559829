package e2e

import (
	"testing"

	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

func TestADataSourceIsReadByGET(t *testing.T) {
	t.Parallel()
	b := backend.New(t, backend.Options{})
	b.Put(backend.Object{Name: "007 & co", Value: "found", Secret: "hunter2"})
	g := serve(t, `providers:
  tls: {source: hashicorp/tls, data: {tls_public_key: {}}}
  test: {path: "${env.TEST_PROVIDER}", regions: [eu, us], config: {url: "`+b.URL+`"}, data: {test_object: {}}}`)
	const path = "acme/data/test_object?name=007+%26+co"
	g.get(path+"&region=us").is(200).has("/state/value", "found").has("/redacted", []string{"/state/secret"})
	g.get(path+"&reveal=true").has("/state/secret", "hunter2")
	g.get(path+"&region=mars").fails(422, "invalid").has("/errors/0/pointer", "/region")
	g.get(path+"&name=b").fails(400, "malformed").says("more than once")
	g.with("Sec-Fetch-Site: cross-site", "Sec-Fetch-Mode: navigate").get(path).fails(403, "forbidden")
	g.get(path+"%FF").fails(400, "malformed")
	g.get("acme/data/test_object?namee=a").fails(422, "invalid").says("did you mean")
	g.get("acme/data/test_objet").fails(404, "not_found")
	g.get("acme/data/tls_public_key?private_key_pem=hunter2").fails(400, "malformed").says("POST").hides("hunter2")
}
