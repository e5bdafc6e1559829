given:
  node: {consul_node: {name: SIDE-given, address: 192.0.2.1}}
  policy: {consul_acl_policy: {name: SIDE-given, rules: 'key "a" { policy = "read" }'}}
  policy2: {consul_acl_policy: {name: SIDE-given2, rules: 'key "b" { policy = "read" }'}}
  policy3: {consul_acl_policy: {name: SIDE-given3, rules: 'key "c" { policy = "read" }'}}
  role: {consul_acl_role: {name: SIDE-given}}
  token: {consul_acl_token: {description: SIDE}}

cases:
  consul_acl_policy:
    create: {name: SIDE, rules: 'key "a" { policy = "read" }'}
    update: {description: keys, datacenters: [dc1]}
    replace: {name: SIDE-2}
    lacks: replace
    generated: id
  consul_acl_role:
    create: {name: SIDE, policies: [<policy.id>]}
    update: {service_identities: [{service_name: web}]}
    replace: {name: SIDE-2}
    lacks: replace
    generated: id
  consul_acl_token:
    create: {description: first, policies: [<policy.name>]}
    update: {description: second, roles: [<role.name>]}
    replace: {local: true}
    generated: id
  consul_acl_role_policy_attachment:
    create: {role_id: <role.id>, policy: <policy.name>}
    update: {policy: <policy2.name>}
    replace: {policy: <policy3.name>}
    lacks: update
  consul_acl_token_policy_attachment:
    create: {token_id: <token.id>, policy: <policy.name>}
    update: {policy: <policy2.name>}
    replace: {policy: <policy3.name>}
    lacks: update
  consul_config_entry:
    create: {kind: service-defaults, name: SIDE, config_json: '{"Protocol":"http"}'}
    update: {config_json: '{"Protocol":"grpc"}'}
    replace: {name: SIDE-2}
    import_id: <self.kind>/<self.name>
  consul_intention:
    create: {source_name: SIDE, destination_name: db, action: allow}
    update: {action: deny, meta: {why: audit}}
    replace: {source_name: SIDE-2}
    lacks: replace
    generated: id
  consul_key_prefix:
    create: {path_prefix: SIDE/app/, subkeys: {a: "1", b/c: "2"}}
    update: {subkeys: {a: null, d: ""}}
    replace: {path_prefix: SIDE/app2/}
  consul_keys:
    create: {key: [{path: SIDE/one, value: "1", delete: true}]}
    update: {key: [{path: SIDE/one, value: "2", delete: true}, {path: SIDE/two, value: "3", flags: 7, delete: true}]}
    lacks: replace import
  consul_node:
    create: {name: SIDE, address: 192.0.2.2}
    update: {meta: {rack: a}}
    replace: {address: 192.0.2.3}
    import_id: <self.name>
  consul_service:
    create: {name: web, node: <node.name>, port: 80}
    update: {tags: [b, a], meta: {version: "2"}}
    replace: {name: web2}
    lacks: import
