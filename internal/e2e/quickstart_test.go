package e2e

import (
	"fmt"
	"strings"
	"testing"
)

func TestQuickstartTypesPassTheSequences(t *testing.T) {
	t.Parallel()
	g := exampleSite(t, "quickstart").serve()

	const pki = "pki/resources/"
	key := quote(g.post(pki+"tls_private_key?reveal=true", `{"spec": {"algorithm": "ED25519"}}`).is(201).text("/state/private_key_pem"))
	request := func(name string) string {
		return fmt.Sprintf(`{"private_key_pem": %s, "subject": {"common_name": %q}, "dns_names": ["a.example"]}`, key, name)
	}
	selfSigned := func(hours int) string {
		return fmt.Sprintf(`{"private_key_pem": %s, "subject": [{"common_name": "ca"}], "is_ca_certificate": true,
			"allowed_uses": ["cert_signing"], "validity_period_hours": 24, "early_renewal_hours": %d}`, key, hours)
	}
	csr := quote(g.post(pki+"tls_cert_request", `{"spec": `+request("leaf")+`}`).is(201).text("/state/cert_request_pem"))
	ca := quote(g.post(pki+"tls_self_signed_cert", `{"spec": `+selfSigned(1)+`}`).is(201).text("/state/cert_pem"))
	signed := func(hours int) string {
		return fmt.Sprintf(`{"cert_request_pem": %s, "ca_private_key_pem": %s, "ca_cert_pem": %s,
			"allowed_uses": ["server_auth"], "validity_period_hours": %d}`, csr, key, ca, hours)
	}

	specs := map[string][2]string{
		"random_bytes":            {`{"length": 8}`, `{"length": 16}`},
		"random_id":               {`{"byte_length": 4}`, `{"byte_length": 4, "prefix": "id-"}`},
		"random_integer":          {`{"min": 1, "max": 10}`, `{"min": 11, "max": 20}`},
		"random_password":         {`{"length": 16}`, `{"length": 16, "special": false}`},
		"random_pet":              {`{}`, `{"length": 3}`},
		"random_shuffle":          {`{"input": ["a", "b"]}`, `{"input": ["a", "b", "c"], "result_count": 2}`},
		"random_string":           {`{"length": 8}`, `{"length": 12}`},
		"random_uuid":             {`{}`, `{"keepers": {"turn": "2"}}`},
		"random_uuid4":            {`{}`, `{"keepers": {"turn": "2"}}`},
		"random_uuid7":            {`{}`, `{"keepers": {"turn": "2"}}`},
		"time_offset":             {`{"offset_days": 1}`, `{"offset_days": 2}`},
		"time_rotating":           {`{"rotation_days": 1}`, `{"rotation_days": 2}`},
		"time_sleep":              {`{"create_duration": "1ms"}`, `{"create_duration": "2ms"}`},
		"time_static":             {`{}`, `{"rfc3339": "2030-01-01T00:00:00Z"}`},
		"tls_cert_request":        {request("one"), request("two")},
		"tls_locally_signed_cert": {signed(1), signed(2)},
		"tls_private_key":         {`{"algorithm": "ED25519"}`, `{"algorithm": "ECDSA", "ecdsa_curve": "P256"}`},
		"tls_self_signed_cert":    {selfSigned(1), selfSigned(2)},
	}
	if !strings.Contains(g.logs(), fmt.Sprintf(`"types":%d,`, len(specs)+1)) { // and its module
		t.Errorf("the example serves other types than the %d here", len(specs))
	}
	for typeName, spec := range specs {
		t.Run(typeName, func(t *testing.T) {
			t.Parallel()
			runSequences(t, g.client, "acme", typeName, spec[0], spec[1])
		})
	}
}
