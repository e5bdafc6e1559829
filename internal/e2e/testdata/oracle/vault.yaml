# Vault only stores these settings. No case makes it call the service that an engine or an auth method is for.
given:
  key: {tls_private_key: {algorithm: ECDSA, ecdsa_curve: P256}}
  ca: {tls_self_signed_cert: {private_key_pem: <key.private_key_pem>, validity_period_hours: 24, is_ca_certificate: true,
    allowed_uses: [cert_signing, client_auth], subject: {common_name: SIDE}}}
  kv: {vault_mount: {path: SIDE-kv, type: kv}}
  kv2: {vault_mount: {path: SIDE-kv2, type: kv, options: {version: "2"}}}
  kv2b: {vault_mount: {path: SIDE-kv2b, type: kv, options: {version: "2"}}}
  kv2c: {vault_mount: {path: SIDE-kv2c, type: kv, options: {version: "2"}}}
  pki: {vault_mount: {path: SIDE-pki, type: pki}}
  pki2: {vault_mount: {path: SIDE-pki2, type: pki}}
  ssh: {vault_mount: {path: SIDE-ssh, type: ssh}}
  transit: {vault_mount: {path: SIDE-transit, type: transit}}
  database: {vault_mount: {path: SIDE-database, type: database}}
  database2: {vault_mount: {path: SIDE-database2, type: database}}
  alicloud: {vault_mount: {path: SIDE-alicloud, type: alicloud}}
  aws: {vault_mount: {path: SIDE-aws, type: aws}}
  consul: {vault_mount: {path: SIDE-consul, type: consul}}
  nomad: {vault_mount: {path: SIDE-nomad, type: nomad}}
  rabbitmq: {vault_mount: {path: SIDE-rabbitmq, type: rabbitmq}}
  kube: {vault_mount: {path: SIDE-kube, type: kubernetes}}
  ldap: {vault_mount: {path: SIDE-ldap, type: ldap}}
  approle: {vault_auth_backend: {path: SIDE-approle, type: approle}}
  aliauth: {vault_auth_backend: {path: SIDE-alicloud, type: alicloud}}
  awsauth: {vault_auth_backend: {path: SIDE-aws, type: aws}}
  awsauth2: {vault_auth_backend: {path: SIDE-aws2, type: aws}}
  azureauth: {vault_auth_backend: {path: SIDE-azure, type: azure}}
  certauth: {vault_auth_backend: {path: SIDE-cert, type: cert}}
  cfauth: {vault_auth_backend: {path: SIDE-cf, type: cf}}
  gcpauth: {vault_auth_backend: {path: SIDE-gcp, type: gcp}}
  github: {vault_auth_backend: {path: SIDE-github, type: github}}
  jwt: {vault_auth_backend: {path: SIDE-jwt, type: jwt}}
  kubeauth: {vault_auth_backend: {path: SIDE-kube, type: kubernetes}}
  kubeauth2: {vault_auth_backend: {path: SIDE-kube2, type: kubernetes}}
  ldapauth: {vault_auth_backend: {path: SIDE-ldap, type: ldap}}
  okta: {vault_auth_backend: {path: SIDE-okta, type: okta}}
  entity: {vault_identity_entity: {name: SIDE-given}}
  group: {vault_identity_group: {name: SIDE-given, type: external}}
  group2: {vault_identity_group: {name: SIDE-given2, type: external}}
  signer: {vault_identity_oidc_key: {name: SIDE-given, allowed_client_ids: ["*"]}}
  totp: {vault_identity_mfa_totp: {issuer: SIDE-given}}

cases:
  vault_policy:
    create: {name: SIDE, policy: 'path "a/*" { capabilities = ["read"] }'}
    update: {policy: "path \"ä/*\" {\n  capabilities = [\"read\", \"list\"]\n}\n"}
    replace: {name: SIDE-2}
  vault_password_policy:
    create: {name: SIDE, policy: "length = 12\nrule \"charset\" { charset = \"abcdef\" }"}
    update: {policy: "length = 20\nrule \"charset\" { charset = \"abcdef\" }"}
    replace: {name: SIDE-2}
    import_id: <self.name>
  vault_mount:
    create: {path: SIDE-mount, type: kv, description: first}
    update: {description: null, default_lease_ttl_seconds: 600, audit_non_hmac_request_keys: [b, a]}
    replace: {type: transit}
    generated: accessor
  vault_auth_backend:
    create: {path: SIDE-method, type: userpass}
    update: {description: people}
    replace: {type: approle}
    generated: accessor
  vault_audit:
    create: {path: SIDE, type: file, options: {file_path: DIR/SIDE.log}}
    update: {description: nothing}
    replace: {path: SIDE-2}
    lacks: update
  vault_audit_request_header:
    create: {name: x-SIDE}
    update: {hmac: true}
    replace: {name: x-SIDE-2}
    lacks: import
  vault_quota_rate_limit:
    create: {name: SIDE, path: <transit.path>/, rate: 900.5}
    update: {rate: 1000, block_interval: 5}
    replace: {name: SIDE-2}

  vault_kv_secret:
    create: {path: <kv.path>/a, data_json: '{"a":"1"}'}
    update: {data_json: '{"a":"2","b":"<&>"}'}
    replace: {path: <kv.path>/b}
  vault_kv_secret_v2:
    create: {mount: <kv2.path>, name: a/b, data_json: '{"a":"1"}'}
    update: {data_json: '{"a":{"b":[1,2]}}', custom_metadata: {max_versions: 4, data: {owner: us}}}
    replace: {name: a/c}
    generated: metadata.created_time
  vault_kv_secret_backend_v2:
    create: {mount: <kv2b.path>, max_versions: 3}
    update: {cas_required: true, delete_version_after: 3600}
    replace: {mount: <kv2c.path>}
  vault_generic_secret:
    create: {path: <kv.path>/generic, data_json: '{"n":1}'}
    update: {data_json: '{"n":2.5}'}
    replace: {path: <kv.path>/generic2}
  vault_generic_endpoint:
    create: {path: <kv.path>/endpoint, data_json: '{"a":"1"}'}
    update: {data_json: '{"a":"2"}'}
    replace: {path: <kv.path>/endpoint2}
  vault_transit_secret_backend_key:
    create: {backend: <transit.path>, name: a, deletion_allowed: true}
    update: {exportable: true, auto_rotate_period: 86400}
    replace: {name: b}
    generated: keys.id
  vault_ssh_secret_backend_role:
    create: {backend: <ssh.path>, name: a, key_type: ca, allow_user_certificates: true}
    update: {allowed_users: "a,b", default_extensions: {permit-pty: ""}, allowed_user_key_config: [{type: rsa, lengths: [2048, 4096]}]}
    replace: {name: b}
  vault_ssh_secret_backend_ca:
    create: {backend: <ssh.path>, generate_signing_key: true, key_type: ed25519}
    update: {key_type: ec, key_bits: 256}
    replace: {key_bits: 384}
    lacks: update
    generated: public_key

  vault_pki_secret_backend_role:
    create: {backend: <pki.path>, name: a, allowed_domains: [a.test]}
    update: {allow_subdomains: true, max_ttl: "3600", key_usage: [DigitalSignature], ou: [b, a]}
    replace: {name: b}
  vault_pki_secret_backend_key:
    create: {backend: <pki.path>, type: internal, key_name: a, key_type: ec, key_bits: 256}
    update: {key_name: b}
    replace: {key_bits: 384}
    generated: id key_id
  vault_pki_secret_backend_config_urls:
    create: {backend: <pki.path>, issuing_certificates: ["http://127.0.0.1/ca"]}
    update: {crl_distribution_points: ["http://127.0.0.1/crl"]}
    replace: {backend: <pki2.path>}
    lacks: replace
  vault_pki_secret_backend_config_cluster:
    create: {backend: <pki.path>, path: "http://127.0.0.1/a"}
    update: {aia_path: "http://127.0.0.1/b"}
    replace: {backend: <pki2.path>}
  vault_pki_secret_backend_config_acme:
    create: {backend: <pki.path>, enabled: false}
    update: {eab_policy: always-required}
    replace: {backend: <pki2.path>}
  vault_pki_secret_backend_crl_config:
    create: {backend: <pki.path>, expiry: 48h}
    update: {expiry: 96h, ocsp_disable: true}
    replace: {backend: <pki2.path>}
  vault_pki_secret_backend_config_auto_tidy:
    create: {backend: <pki.path>, enabled: true, tidy_cert_store: true}
    update: {tidy_revoked_certs: true}
    replace: {backend: <pki2.path>}
    lacks: replace

  vault_database_secret_backend_connection:
    create: {backend: <database.path>, name: a, verify_connection: false, postgresql: {connection_url: "postgres://127.0.0.1/a"}}
    update: {allowed_roles: [a, b], postgresql: {max_open_connections: 7}}
    replace: {backend: <database2.path>}
  vault_database_secret_backend_role:
    create: {backend: <database.path>, name: a, db_name: a, creation_statements: ['CREATE ROLE "{{name}}"']}
    update: {default_ttl: 60, revocation_statements: ['DROP ROLE "{{name}}"']}
    replace: {name: b}
  vault_aws_secret_backend:
    create: {path: SIDE-engine-aws, access_key: key, secret_key: secret, region: eu-west-1}
    update: {description: keys, default_lease_ttl_seconds: 600}
    replace: {local: true}
    generated: accessor
  vault_aws_secret_backend_role:
    create: {backend: <aws.path>, name: a, credential_type: assumed_role, role_arns: ["arn:aws:iam::123456789012:role/a"]}
    update: {default_sts_ttl: 900, session_tags: {team: a}}
    replace: {name: b}
  vault_alicloud_secret_backend_role:
    create: {mount: <alicloud.path>, name: a, remote_policies: [{name: a, type: System}]}
    update: {ttl: 60, remote_policies: [{name: b, type: Custom}, {name: a, type: System}]}
    replace: {name: b}
    import_id: <self.mount>/role/<self.name>
  vault_consul_secret_backend:
    create: {path: SIDE-engine-consul, address: "127.0.0.1:1", token: one}
    update: {scheme: https, token: two}
    replace: {local: true}
    generated: accessor
    crashes_if_gone: true
  vault_consul_secret_backend_role:
    create: {backend: <consul.path>, name: a, consul_policies: [b, a]}
    update: {ttl: 60, consul_roles: [c]}
    replace: {name: b}
  vault_nomad_secret_backend:
    create: {backend: SIDE-engine-nomad, address: "http://127.0.0.1:1", token: one}
    update: {ttl: 60, max_ttl: 120}
    replace: {local: true}
    generated: accessor
    lacks: replace
  vault_nomad_secret_role:
    create: {backend: <nomad.path>, role: a, policies: [a]}
    update: {policies: [b, a], global: true}
    replace: {role: b}
  vault_rabbitmq_secret_backend:
    create: {path: SIDE-engine-rabbitmq, connection_uri: "http://127.0.0.1:1", username: a, password: b, verify_connection: false}
    update: {default_lease_ttl_seconds: 600}
    replace: {local: true}
    generated: accessor
  vault_rabbitmq_secret_backend_role:
    create: {backend: <rabbitmq.path>, name: a, tags: management}
    update: {vhost: [{host: /, configure: "", read: ".*", write: ""}]}
    replace: {name: b}
  vault_kubernetes_secret_backend:
    create: {path: SIDE-engine-kube, kubernetes_host: "https://127.0.0.1:1", disable_local_ca_jwt: true}
    update: {description: clusters}
    replace: {local: true}
    generated: accessor
  vault_kubernetes_secret_backend_role:
    create: {backend: <kube.path>, name: a, allowed_kubernetes_namespaces: ["*"], service_account_name: a}
    update: {token_max_ttl: 7200, extra_labels: {a/b: c}}
    replace: {name: b}
  vault_ldap_secret_backend_dynamic_role:
    create: {mount: <ldap.path>, role_name: a, creation_ldif: "dn: cn=a\ncn: a\n", deletion_ldif: "dn: cn=a\nchangetype: delete\n"}
    update: {default_ttl: 60}
    replace: {role_name: b}
    import_id: <self.mount>/role/<self.role_name>

  vault_token_auth_backend_role:
    create: {role_name: SIDE, allowed_policies: [b, a]}
    update: {allowed_policies: null, orphan: true, token_bound_cidrs: [10.0.0.0/8]}
    replace: {role_name: SIDE-2}
  vault_approle_auth_backend_role:
    create: {backend: <approle.path>, role_name: a, token_policies: [a]}
    update: {secret_id_ttl: 60, bind_secret_id: false, token_bound_cidrs: [10.0.0.0/8]}
    replace: {role_name: b}
    generated: role_id
  vault_alicloud_auth_backend_role:
    create: {backend: <aliauth.path>, role: a, arn: "acs:ram::1:role/a"}
    update: {token_ttl: 60}
    replace: {role: b, arn: "acs:ram::1:role/b"}
  vault_aws_auth_backend_role:
    create: {backend: <awsauth.path>, role: a, resolve_aws_unique_ids: false, bound_iam_principal_arns: ["arn:aws:iam::123456789012:role/a"]}
    update: {token_policies: [a, b]}
    replace: {role: b}
    generated: role_id
  vault_aws_auth_backend_client:
    create: {backend: <awsauth.path>, access_key: key, secret_key: secret}
    update: {iam_server_id_header_value: vault.test}
    replace: {backend: <awsauth2.path>}
  vault_aws_auth_backend_sts_role:
    create: {backend: <awsauth.path>, account_id: "111111111111", sts_role: "arn:aws:iam::111111111111:role/a"}
    update: {sts_role: "arn:aws:iam::111111111111:role/b"}
    replace: {account_id: "222222222222"}
    lacks: replace
  vault_aws_auth_backend_config_identity:
    create: {backend: <awsauth.path>, iam_alias: full_arn}
    update: {iam_metadata: [account_id, canonical_arn]}
    replace: {backend: <awsauth2.path>}
  vault_aws_auth_backend_identity_whitelist:
    create: {backend: <awsauth.path>, safety_buffer: 600}
    update: {disable_periodic_tidy: true}
    replace: {backend: <awsauth2.path>}
  vault_aws_auth_backend_roletag_blacklist:
    create: {backend: <awsauth.path>, safety_buffer: 600}
    update: {safety_buffer: 900}
    replace: {backend: <awsauth2.path>}
  vault_azure_auth_backend_role:
    create: {backend: <azureauth.path>, role: a, bound_group_ids: [a]}
    update: {bound_locations: [west], token_ttl: 60}
    replace: {role: b}
  vault_cert_auth_backend_role:
    create: {backend: <certauth.path>, name: a, certificate: <ca.cert_pem>}
    update: {allowed_dns_sans: [b.test, a.test], token_ttl: 60}
    replace: {name: b}
    lacks: import
  vault_cf_auth_backend_role:
    create: {mount: <cfauth.path>, name: a, bound_space_ids: [a]}
    update: {disable_ip_matching: true, token_policies: [b, a]}
    replace: {name: b}
    import_id: auth/<self.mount>/roles/<self.name>
    lacks: replace
  vault_gcp_auth_backend_role:
    create: {backend: <gcpauth.path>, role: a, type: iam, bound_service_accounts: [a@a.test]}
    update: {token_policies: [a], max_jwt_exp: "600"}
    replace: {role: b}
    generated: role_id
  vault_github_team:
    create: {backend: <github.path>, team: a, policies: [a]}
    update: {policies: [a, b]}
    replace: {team: b}
  vault_github_user:
    create: {backend: <github.path>, user: a, policies: [a]}
    update: {policies: [b]}
    replace: {user: b}
  vault_jwt_auth_backend:
    create:
      path: SIDE-method-jwt
      jwt_validation_pubkeys:
        - "-----BEGIN PUBLIC KEY-----\nMFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAELuCezUy62H06oNo+KoyP8PRKT+yh\nMC24GjoxUPEpEPZIwrSbb/gIol98jyjtStTjdHI7H6I1gERg8ZI0NYunYw==\n-----END PUBLIC KEY-----"
    update: {bound_issuer: issuer.test}
    replace: {local: true}
    generated: accessor
  vault_jwt_auth_backend_role:
    create: {backend: <jwt.path>, role_name: a, role_type: jwt, user_claim: sub, bound_audiences: [a]}
    update: {bound_claims: {/team/name: "a,b"}, claim_mappings: {email: mail}}
    replace: {role_name: b}
  vault_kubernetes_auth_backend_config:
    create: {backend: <kubeauth.path>, kubernetes_host: "https://127.0.0.1:1", kubernetes_ca_cert: <ca.cert_pem>, disable_local_ca_jwt: true}
    update: {issuer: cluster.test}
    replace: {backend: <kubeauth2.path>}
  vault_kubernetes_auth_backend_role:
    create: {backend: <kubeauth.path>, role_name: a, bound_service_account_names: [a], bound_service_account_namespaces: ["*"]}
    update: {audience: vault, token_ttl: 60}
    replace: {role_name: b}
  vault_ldap_auth_backend:
    create: {path: SIDE-method-ldap, url: "ldap://127.0.0.1:1", userdn: "ou=people"}
    update: {groupdn: "ou=groups", token_ttl: 60}
    replace: {local: true}
    generated: accessor
  vault_ldap_auth_backend_group:
    create: {backend: <ldapauth.path>, groupname: a, policies: [a]}
    update: {policies: [b, a]}
    replace: {groupname: b}
  vault_ldap_auth_backend_user:
    create: {backend: <ldapauth.path>, username: a, policies: [a]}
    update: {groups: [b, a]}
    replace: {username: b}
    lacks: replace
  vault_okta_auth_backend_group:
    create: {path: <okta.path>, group_name: a, policies: [a]}
    update: {policies: [b, a]}
    replace: {group_name: b}
  vault_okta_auth_backend_user:
    create: {path: <okta.path>, username: a, policies: [a]}
    update: {groups: [a]}
    replace: {username: b}
    lacks: import

  vault_identity_entity:
    create: {name: SIDE, policies: [a]}
    update: {metadata: {team: a}, disabled: true}
    replace: {name: SIDE-2}
    lacks: replace
    generated: id
  vault_identity_entity_alias:
    create: {name: a, canonical_id: <entity.id>, mount_accessor: <approle.accessor>}
    update: {custom_metadata: {a: b}}
    replace: {mount_accessor: <jwt.accessor>}
    lacks: replace
    generated: id
  vault_identity_group:
    create: {name: SIDE, policies: [a], member_entity_ids: [<entity.id>]}
    update: {metadata: {team: a}, member_entity_ids: null}
    replace: {type: external}
    generated: id
  vault_identity_group_alias:
    create: {name: a, canonical_id: <group.id>, mount_accessor: <jwt.accessor>}
    update: {canonical_id: <group2.id>}
    replace: {name: b}
    generated: id
    lacks: replace
  vault_identity_mfa_totp:
    create: {issuer: SIDE}
    update: {period: 60, digits: 8}
    replace: {issuer: SIDE-2}
    lacks: replace
    generated: id uuid
  vault_identity_mfa_login_enforcement:
    create: {name: SIDE, mfa_method_ids: [<totp.method_id>], identity_entity_ids: [<entity.id>]}
    update: {auth_method_accessors: [<approle.accessor>]}
    replace: {name: SIDE-2}
    generated: uuid
  vault_identity_oidc_assignment:
    create: {name: SIDE, entity_ids: [<entity.id>]}
    update: {group_ids: [<group.id>]}
    replace: {name: SIDE-2}
    lacks: import
  vault_identity_oidc_client:
    create: {name: SIDE, key: <signer.name>, redirect_uris: ["http://127.0.0.1/a"], id_token_ttl: 600}
    update: {assignments: [allow_all], access_token_ttl: 600}
    replace: {name: SIDE-2}
    generated: client_id client_secret
    lacks: import
  vault_identity_oidc_key:
    create: {name: SIDE, algorithm: ES256}
    update: {rotation_period: 90000, allowed_client_ids: [a]}
    replace: {name: SIDE-2}
  vault_identity_oidc_provider:
    create: {name: SIDE, issuer_host: "127.0.0.1:1"}
    update: {allowed_client_ids: ["*"]}
    replace: {name: SIDE-2}
    lacks: import
  vault_identity_oidc_role:
    create: {name: SIDE, key: <signer.name>, ttl: 600}
    update: {template: '{"name": {{identity.entity.name}}}'}
    replace: {name: SIDE-2}
    generated: client_id
  vault_identity_oidc_scope:
    create: {name: SIDE, description: first}
    update: {template: '{"name": {{identity.entity.name}}}'}
    replace: {name: SIDE-2}
