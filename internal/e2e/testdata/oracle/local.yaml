# The providers that need no server.
given:
  key: {tls_private_key: {algorithm: ED25519}}
  ca: {tls_self_signed_cert: {private_key_pem: <key.private_key_pem>, validity_period_hours: 24, is_ca_certificate: true,
    allowed_uses: [cert_signing], subject: {common_name: ca}}}
  request: {tls_cert_request: {private_key_pem: <key.private_key_pem>, subject: {common_name: leaf}}}

cases:
  random_bytes:
    create: {length: 8}
    update: &kept {keepers: {a: "1"}}
    replace: {length: 9}
    lacks: update
    import_id: <self.base64>
    generated: base64 hex
  random_id:
    create: {byte_length: 8}
    update: *kept
    replace: {byte_length: 9, keepers: null}
    lacks: update
    generated: id b64_std hex dec
  random_integer:
    create: {min: 1, max: 1000, seed: a}
    update: {max: 9007199254740993}
    replace: {seed: b}
    lacks: update
    import_id: <self.result>,<self.min>,<self.max>,<self.seed>
  random_password:
    create: {length: 12}
    update: {special: false}
    replace: {length: 16, special: null}
    lacks: update
    import_id: <self.result>
    generated: result bcrypt_hash
    import_generates: bcrypt_hash
  random_string:
    create: {length: 12, special: false}
    update: {min_upper: 2}
    replace: {length: 16, min_upper: null}
    lacks: update
    generated: id result
  random_pet:
    create: {}
    update: {length: 3}
    replace: {prefix: a}
    lacks: update import
    generated: id
  random_shuffle:
    create: {input: [a, b, c], seed: a}
    update: {result_count: 2}
    replace: {input: [c, a]}
    lacks: update import
  random_uuid: &uuid {create: {}, update: *kept, replace: {keepers: null}, lacks: update, generated: id}
  random_uuid4: *uuid
  random_uuid7: *uuid
  null_resource:
    create: {}
    update: {triggers: {a: "1"}}
    replace: {triggers: {a: "2"}}
    lacks: update import
    generated: id

  time_offset:
    create: {base_rfc3339: "2030-01-01T00:00:00Z", offset_days: 1}
    update: {offset_hours: -2}
    replace: {triggers: {a: "1"}}
    import_id: <self.base_rfc3339>,0,0,1,-2,0,0
  time_rotating:
    create: {rfc3339: "2130-01-01T00:00:00Z", rotation_days: 1}
    update: {rotation_days: 2}
    replace: {triggers: {a: "1"}}
    import_id: <self.rfc3339>,0,0,2,0,0
  time_sleep:
    create: {create_duration: 1ms}
    update: {create_duration: 2ms}
    replace: {triggers: {a: "1"}}
    import_id: 2ms,
    import_generates: id
    generated: id
  time_static:
    create: {rfc3339: "2030-01-01T00:00:00Z"}
    update: {triggers: {a: "1"}}
    replace: {rfc3339: "2031-01-01T00:00:00Z", triggers: null}
    lacks: update

  tls_private_key:
    create: {algorithm: ECDSA}
    update: {ecdsa_curve: P256}
    replace: {algorithm: ED25519}
    lacks: update import
    generated: id private_key_openssh private_key_pem private_key_pem_pkcs8 public_key_openssh public_key_pem
      public_key_fingerprint_md5 public_key_fingerprint_sha256
  tls_cert_request:
    create: {private_key_pem: <key.private_key_pem>, subject: {common_name: a}}
    update: {dns_names: [a.test]}
    replace: {subject: {organization: b}}
    lacks: update import
    generated: id cert_request_pem
  tls_self_signed_cert:
    create: {private_key_pem: <key.private_key_pem>, validity_period_hours: 9, allowed_uses: [server_auth]}
    update: {early_renewal_hours: 1}
    replace: {ip_addresses: [192.0.2.1]}
    lacks: import
    generated: &certificate id cert_pem validity_start_time validity_end_time
  tls_locally_signed_cert:
    create: {cert_request_pem: <request.cert_request_pem>, ca_private_key_pem: <key.private_key_pem>, ca_cert_pem: <ca.cert_pem>,
      validity_period_hours: 9, allowed_uses: []}
    update: {early_renewal_hours: 1}
    replace: {validity_period_hours: 10}
    lacks: import
    generated: *certificate

  local_file:
    create: {filename: DIR/SIDE.txt, content: "one\n"}
    update: {file_permission: "0600"}
    replace: {content: null, content_base64: AAEC}
    lacks: update import
  local_sensitive_file:
    create: {filename: DIR/SIDE.key, content: one}
    update: {content: two}
    replace: {filename: DIR/SIDE/two.key}
    lacks: update import
  archive_file:
    create: {type: zip, output_path: DIR/SIDE.zip, source: [{filename: a, content: one}]}
    update: {source: [{filename: b, content: two}, {filename: a, content: one}]}
    replace: {output_path: DIR/SIDE-2.zip}
    lacks: update import
  cloudinit_config:
    create: {gzip: false, base64_encode: false, part: [{content: "a: 1"}]}
    update: {part: [{content: "a: 1"}, {content: "b: 2", content_type: text/cloud-config, filename: b}]}
    replace: {base64_encode: true}
    lacks: update import
