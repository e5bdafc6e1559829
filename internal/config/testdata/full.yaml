version: 1
listen: ":8443"
tls: {cert_file: tls.crt, key_file: tls.key}
data_dir: /var/lib/gate
wait: 5s
limits: {body: 1MiB, operations: 8, streams: 4, buffered: 2MB, rate: 90/m}
store:
  url: ${env.DATABASE_URL}
  vault_transit: transit/new
  old_key_files: [old.key]
  old_vault_transit: transit/old
  lease: 3s
  retention: 1d12h
  revisions: 5
install: {dirs: [plugins], offline: true, lock_file: .terraform.lock.hcl, tofu_mirror: "https://example.com/tofu", tofu_key_file: tofu.asc}
auth:
  protect: [metrics]
  grants: [{subjects: [billing], groups: [sre], namespaces: ["acme-*"], types: ["*"], allow: [write, import]}]
  tokens:
    - subject: billing
      sha256: ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad
      groups: [apps]
  oidc: {issuer: "https://id.example.com", audience: gate, subject_claim: email, groups_claim: roles}
vault:
  address: https://vault.example.com
  namespace: platform
  ca_file: ca.pem
  auth: {approle: {mount: apps, role_id: gate, secret_id_file: secret-id}}
providers:
  grafana:
    source: grafana/grafana
    version: 4.30
    regions: [eu, us]
    config: {url: "${secret.url}"}
    credentials:
      vault: {path: "secret/${ns}/${region}", data: {ttl: 1h}}
      public: [org_id]
    env: {PROXY: "${env.PROXY_TOKEN}", RETRIES: 0}
    timeout: 1m
    sandbox: {read: [ca.pem], write: ["/srv/${ns}"], ports: [443]}
    pool: {parallelism: 4, idle: 1m, max_age: 2d, max_memory: 512MiB, max_processes: 3}
    profile: none
    resources:
      grafana_folder:
        as: folder
        unlisted: hidden
        attributes:
          title: {as: name, description: Shown in menus, pattern: "^[A-Z]", enum: [A, 1.10], min_length: 1, max_length: 64}
          uid: {default: "${ns}-${name}", immutable: dashboards link to it}
          org_id: {value: "${secret.org_id}", hidden: true}
          parent_folder_uid: {immutable: true}
          url:
        import_id: "${spec.org_id}:${spec.uid}"
        gone_when: '${state.title == ""}'
        unique: [{attribute: uid, within: [ns, region, org_id, '["region"]']}]
        unique_ids: false
        destroy_loses_data: true
        hidden: true
        serialize_by: "${ns}"
    data:
      grafana_*:
    errors:
      - match: status 412
        code: already_exists
        detail: taken
        on: [create]
        types: [grafana_f*]
        examples: ["(status 412)"]
      - {match: quota, code: over_quota, status: 402, retryable: true, uncertain: true}
  local:
    path: bin/provider
    credentials: {exec: {command: [get-creds, "${ns}"], pass_env: [database_url, UNSET]}}
    pass_env: [PROXY_TOKEN]
sandbox: auto
quotas: [{namespaces: [team-*], types: [folder], max: 3}]
