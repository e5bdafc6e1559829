package e2e

import (
	"strings"
	"testing"
)

// Most of these specs crash the provider if they reach it.
func TestSmallProfilesGuardTheSharedProcess(t *testing.T) {
	t.Parallel()
	g := exampleSite(t, "quickstart").serve()
	const huge = "9223372036854775807"
	for _, c := range []struct{ typeName, spec, pointer string }{
		{"random_string", `{"length": 4, "min_upper": 10}`, "/spec/length"},
		{"random_string", `{"length": 4, "min_upper": 10, "min_lower": -8}`, "/spec/min_lower"},
		{"random_string", `{"length": 4, "min_upper": ` + huge + `, "min_numeric": ` + huge + `}`, "/spec/min_upper"},
		{"random_string", `{"length": ` + huge + `}`, "/spec/length"},
		{"random_password", `{"length": 4, "min_special": -1}`, "/spec/min_special"},
		{"random_bytes", `{"length": ` + huge + `}`, "/spec/length"},
		{"random_id", `{"byte_length": -1}`, "/spec/byte_length"},
		{"random_pet", `{"length": 1025}`, "/spec/length"},
		{"random_shuffle", `{"input": ["a"], "result_count": -1}`, "/spec/result_count"},
		{"random_integer", `{"min": 0, "max": ` + huge + `}`, "/spec/max"},
		{"random_integer", `{"min": -` + huge + `, "max": 1}`, "/spec/min"},
		{"tls_private_key", `{"algorithm": "RSA", "rsa_bits": 8193}`, "/spec/rsa_bits"},
	} {
		g.post("acme/resources/"+c.typeName, `{"spec": `+c.spec+`}`).fails(422, "invalid").says(`"` + c.pointer + `"`)
	}
	g.post("acme/resources/random_integer", `{"spec": {"min": -4611686018427387903, "max": 4611686018427387903}}`).is(201)
	g.post("acme/resources/random_integer", `{"spec": {"min": 2, "max": 1}}`).fails(422, "invalid").says("min must not be above max")
	g.post("acme/resources/tls_private_key", `{"spec": {"algorithm": "RSA", "rsa_bits": 3}}`).fails(422, "invalid")
	for _, attribute := range []string{"private_key_pem", "private_key_openssh"} {
		g.post("acme/data/tls_public_key", `{"spec": {"`+attribute+`": "zzz"}}`).fails(422, "invalid")
	}
	for _, typeName := range []string{"random_integer", "random_uuid", "time_static"} {
		g.post("acme/resources/"+typeName, `{"import_id": "zzz"}`).fails(422, "invalid").has("/errors/0/pointer", "/import_id")
	}
}

func TestCheckFindsFaultsInLookups(t *testing.T) {
	t.Parallel()
	output, code := newSite(t, `providers:
  tls:
    source: hashicorp/tls
    resources:
      tls_private_key: {lookup: {data: tls_publik_key, spec: {}, import_id: "${id}"}}
      tls_cert_request: {lookup: {data: tls_public_key, spec: {pem: "${id}"}, import_id: "${id}"}}
      tls_self_signed_cert: {lookup: {data: tls_public_key, spec: {}, import_id: "${state.url}"}}
      tls_locally_signed_cert:
        attributes: {ca_cert_pem: {default: "${provider.config.proxy}"}}
        import_state: {idd: "${id}"}
        needs_one_of: [ca_cert]
`).run("check", "--config", "tofugate.yaml")
	for _, want := range []string{
		`no data source "tls_publik_key"`, "lookup: spec/pem", "no attribute url", `variable "provider"`,
		"import_state/idd", "needs_one_of: there is no attribute ca_cert",
	} {
		if code == 0 || !strings.Contains(output, want) {
			t.Errorf("want %q, and got exit code %d with\n%s", want, code, output)
		}
	}
}
