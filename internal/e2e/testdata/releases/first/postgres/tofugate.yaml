version: 1
auth:
  tokens: [{subject: alice, sha256: "aa0bd97f1bd58834608d6bf670418d7d1414fa722d9be96518dd86bce07f89d7"}]
  grants: [{subjects: [alice], namespaces: ["*"], types: ["*"], allow: [read, write, import, reveal, admin]}]
store:
  key_file: state.key
  retention: ${env.RETENTION}
  url: ${env.STORE_URL}
  lease: 3s
providers:
  test:
    source: example.com/tofugate/test
    path: ${env.TEST_PROVIDER}
    config: {url: "${env.BACKEND_URL}"}
    resources:
      test_object:
        as: object
        import_id: "name:${spec.owner}"
        serialize_by: "${spec.name}"
        unique: [{attribute: name, within: [ns]}]
    data: {test_object: {as: object}}
  local:
    path: ${env.TEST_PROVIDER}
    regions: [eu, us]
    credentials: {exec: {command: [echo, '{"pin": "a-credential"}']}}
    resources:
      test_identity: {as: identity}
      test_nested:
        as: nested
        destroy_loses_data: true
        attributes: {key: {default: "${spec.value}"}, secret: {value: "${secret.pin}"}}
blueprints:
  pair: {file: blueprints/pair.yaml}
  annex: {file: blueprints/annex.yaml}
fleets:
  baseline: {repo: "${env.FLEET_REPO}", mode: enforce, interval: 1h, namespaces: [fleet]}
