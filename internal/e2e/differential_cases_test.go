package e2e

// A trial is one resource's part in the differential test.
type trial struct {
	typeName string
	// specs has one for each round, in which SIDE stands for what keeps the two sides' objects apart,
	// DIR for a directory, DATABASE for a database and KEY for a private key. "" repeats the spec before. A last round deletes.
	specs [differentialRounds]string
	// generated names the attributes that differ from run to run. Only their presence is compared.
	generated string
}

const differentialRounds = 5

var trials = []trial{
	{"random_string", [...]string{
		`{"length": 8}`, "", `{"length": 12, "special": false}`, `{"length": 12, "special": false, "upper": true}`,
		`{"length": 12, "keepers": {"a": "1"}}`,
	}, "id result"},
	{"random_integer", [...]string{
		`{"min": 1, "max": 1000, "seed": "s"}`, `{"min": "1", "max": 1e3, "seed": "s"}`, `{"min": 1, "max": 1000, "seed": "s", "keepers": {}}`,
		`{"min": 1, "max": 1000, "seed": "t"}`, "",
	}, ""},
	{"random_shuffle", [...]string{
		`{"input": ["a", "b", "c"], "seed": "s"}`, `{"input": ["c", "b", "a"], "seed": "s"}`, "", `{"input": [], "seed": "s"}`, "",
	}, ""},
	{"null_resource", [...]string{`{}`, `{"triggers": null}`, `{"triggers": {}}`, `{"triggers": {"a": "1"}}`, `{"triggers": {"a": 1}}`}, "id"},
	{"time_offset", [...]string{
		`{"base_rfc3339": "2030-01-01T00:00:00Z", "offset_days": 1}`, `{"base_rfc3339": "2030-01-01T00:00:00Z", "offset_hours": 2}`,
		`{"offset_hours": 2}`, `{"base_rfc3339": "2031-01-01T00:00:00Z", "offset_hours": 2, "triggers": {"a": "1"}}`, "",
	}, ""},
	{"local_file", [...]string{
		`{"filename": "DIR/SIDE.txt", "content": "one"}`, "", "", `{"filename": "DIR/SIDE.txt", "content": "two", "file_permission": "0600"}`,
		`{"filename": "DIR/SIDE.txt", "content": "two"}`,
	}, ""},
	{"tls_private_key", [...]string{
		`{"algorithm": "ECDSA"}`, `{"algorithm": "ECDSA", "ecdsa_curve": "P224"}`, `{"algorithm": "ECDSA", "ecdsa_curve": "P256"}`,
		`{"algorithm": "ED25519"}`, "",
	}, "id private_key_openssh private_key_pem private_key_pem_pkcs8 public_key_openssh public_key_pem " +
		"public_key_fingerprint_md5 public_key_fingerprint_sha256"},
	{"tls_self_signed_cert", [...]string{
		`{"private_key_pem": KEY, "validity_period_hours": 9, "allowed_uses": [], "subject": [{"common_name": "a"}]}`,
		`{"private_key_pem": KEY, "validity_period_hours": 9, "allowed_uses": [], "subject": {"common_name": "a"}}`,
		`{"private_key_pem": KEY, "validity_period_hours": 9, "allowed_uses": [], "subject": {"common_name": "a"}, "early_renewal_hours": 1}`,
		`{"private_key_pem": KEY, "validity_period_hours": 9, "allowed_uses": [], "subject": {"common_name": "a", "street_address": ["b"]}}`,
		`{"private_key_pem": KEY, "validity_period_hours": 9, "allowed_uses": ["server_auth"]}`,
	}, "id cert_pem validity_start_time validity_end_time"},
	{"postgresql_role", [...]string{
		`{"name": "SIDE", "roles": ["pg_monitor", "pg_signal_backend"], "password": "one"}`,
		`{"name": "SIDE", "roles": ["pg_signal_backend", "pg_monitor"], "password": "one", "search_path": []}`, "",
		`{"name": "SIDE", "roles": ["pg_monitor"], "password": "two", "login": true, "search_path": ["a", "b"]}`,
		`{"name": "SIDE_2", "password": null}`,
	}, ""},
	{"postgresql_database", [...]string{
		`{"name": "SIDE"}`, `{"name": "SIDE", "encoding": "UTF8"}`, `{"name": "SIDE", "connection_limit": 3}`, `{"name": "SIDE"}`, "",
	}, ""},
	{"postgresql_schema", [...]string{
		`{"name": "SIDE", "policy": [{"role": "pg_read_all_stats", "usage": true}]}`, "",
		`{"name": "SIDE", "policy": [{"role": "pg_read_all_settings", "create": true}, {"role": "pg_read_all_stats", "usage": true}]}`,
		`{"name": "SIDE", "policy": [{"role": "pg_read_all_stats", "usage": true}, {"role": "pg_read_all_settings", "create": true}]}`,
		`{"name": "SIDE"}`,
	}, ""},
	{"postgresql_grant", [...]string{
		`{"database": "DATABASE", "role": "pg_stat_scan_tables", "schema": "SIDE_tables", "object_type": "table", "privileges": ["SELECT"]}`, "", "",
		`{"database": "DATABASE", "role": "pg_stat_scan_tables", "schema": "SIDE_tables", "object_type": "table", "privileges": ["SELECT", "INSERT"]}`, "",
	}, ""},
	{"vault_mount", [...]string{
		`{"path": "SIDE", "type": "kv"}`, `{"path": "SIDE", "type": "kv", "default_lease_ttl_seconds": 60, "allowed_managed_keys": []}`,
		`{"path": "SIDE", "type": "kv"}`, `{"path": "SIDE", "type": "transit", "audit_non_hmac_request_keys": ["a"]}`,
		`{"path": "SIDE", "type": "transit", "description": "d"}`,
	}, "accessor"},
	{"vault_kv_secret_v2", [...]string{
		`{"mount": "secret", "name": "SIDE", "data_json": "{\"a\": \"1\"}"}`, `{"mount": "secret", "name": "SIDE", "data_json": "{\"a\":\"1\"}"}`,
		`{"mount": "secret", "name": "SIDE", "data_json": "{\"a\":\"2\"}", "custom_metadata": {"max_versions": 3, "data": {"k": "v"}}}`,
		`{"mount": "secret", "name": "SIDE", "data_json": "{\"a\":\"2\"}"}`, `{"mount": "secret", "name": "SIDE-2", "data_json": "{\"a\":\"2\"}"}`,
	}, "metadata"},
	{"vault_token_auth_backend_role", [...]string{
		`{"role_name": "SIDE", "allowed_policies": ["a", "b"]}`, `{"role_name": "SIDE", "allowed_policies": ["b", "a", "b"]}`,
		`{"role_name": "SIDE", "allowed_policies": [], "token_period": 60}`, `{"role_name": "SIDE", "token_period": 60}`, `{"role_name": "SIDE-2"}`,
	}, ""},
	{"restapi_object", [...]string{
		`{"path": "/SIDE", "data": "{\"id\":\"1\",\"size\":\"s\"}"}`, "", "", `{"path": "/SIDE", "data": "{\"id\":\"1\",\"size\":\"m\"}"}`,
		`{"path": "/SIDE", "data": "{\"id\":\"1\",\"size\":\"l\"}", "force_new": ["size"]}`,
	}, ""},
	{"test_nested", [...]string{
		`{"single": {"value": "a", "map": {"k": {"value": "b"}}}, "list": [{"value": "c", "set": [{"value": "d"}, {"auto": "e"}]}],
		  "set": [{"value": "f", "list": [{"value": "g"}]}, {"value": "h", "auto": "i"}], "map": {"k": {"single": {"value": "j"}}}, "numbers": [2, 1]}`,
		`{"single": {"value": "a", "map": {"k": {"value": "b"}}}, "list": [{"value": "c", "set": [{"auto": "e"}, {"value": "d"}]}],
		  "set": [{"value": "h"}, {"value": "f", "list": [{"value": "g"}]}], "map": {"k": {"single": {"value": "j"}}}, "numbers": [1, 2, 1]}`,
		`{"list": [{"value": "new"}, {"value": "c"}], "set": [{"value": "h", "secret": "s"}], "map": {}, "object": {"name": "n", "size": 0.1}}`,
		`{"list": [{"value": "new"}, {"value": "c", "key": "k"}], "flags": {"a": true}}`,
		`{"single": {"map": {"k": {"key": "k"}}}, "strings": []}`,
	}, "id"},
	{"test_nested", [...]string{
		`{"single_block": {"list_block": [{"value": "a"}]}, "list_block": [{"single": {"auto": "b"}, "set_block": [{"value": "c"}, {"value": "d"}]}],
		  "set_block": [{"value": "e", "auto": "f", "single_block": {"value": "g"}}, {}]}`,
		`{"single_block": {"list_block": [{"value": "a"}]}, "list_block": [{"single": {}, "set_block": [{"value": "d"}, {"value": "c"}]}],
		  "set_block": [{}, {"value": "e", "single_block": {"value": "g"}}]}`,
		`{"single_block": {}, "list_block": [{}, {"set_block": [{"value": "c"}]}], "set_block": [{"value": "e", "single_block": {"value": "z"}}]}`,
		`{"set_block": [{"value": "e", "key": "k"}]}`, `{}`,
	}, "id"},
	{"test_dynamic", [...]string{
		`{"input": {"a": [1, "two", {"b": true}]}}`, "", `{"input": "8"}`, `{"input": 8}`, `{"input": 123456789012345678901234567890.5}`,
	}, "id"},
	{"test_write_only", [...]string{
		`{"password_wo": "one", "password_version": 1}`, `{"password_wo": "two", "password_version": 1}`,
		`{"password_wo": "two", "password_version": 2}`, `{"password_version": 2}`, `{"password_version": 3}`,
	}, "id"},

	// The controls. The gateway has rules for these two types, so it must be seen to differ.
	{"time_sleep", [...]string{`{"create_duration": "1ms"}`, "", "", `{"create_duration": "2ms"}`, ""}, "id"},
	{"random_pet", [...]string{`{}`, `{"length": 1}`, "", "", ""}, "id"},
}
