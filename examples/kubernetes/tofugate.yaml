# Roles on a PostgreSQL server, for every namespace that has a secret in Vault. The image sets the
# address and the data directory.
version: 1
sandbox: required

install: {offline: true} # the Dockerfile bakes the providers in

store:
  url: ${env.DATABASE_URL}
  vault_transit: transit/tofugate

vault:
  address: ${env.VAULT_ADDR}
  auth:
    kubernetes: {role: tofugate}

auth:
  tokens: [{subject: acme, sha256: "${env.ACME_TOKEN_SHA256}"}]
  oidc:
    - name: cluster
      issuer: ${env.CLUSTER_ISSUER}
      audience: tofugate
      groups_claim: kubernetes.io.namespace
      # The API server has the keys, whatever the issuer's own URL is.
      jwks_url: https://kubernetes.default.svc/openid/v1/jwks
      ca_file: /var/run/secrets/kubernetes.io/serviceaccount/ca.crt
      token_file: /var/run/secrets/kubernetes.io/serviceaccount/token
  grants:
    - subjects: [acme, "cluster:system:serviceaccount:acme:deployer"]
      namespaces: [acme, "acme-*"]
      types: ["*"]
      allow: [write]
    - {groups: ["cluster:acme"], namespaces: [acme, "acme-*"], types: ["*"], allow: [read]}

providers:
  postgresql:
    source: cyrilgdn/postgresql
    version: 1.26.0
    timeout: 2m # terminationGracePeriodSeconds in statefulset.yaml follows from it
    credentials:
      vault: {path: "secret/tofugate/${ns}/postgresql"}
    config:
      host: ${secret.host}
      sslmode: verify-full
      database: ${ns}
      username: ${ns}
      password: ${secret.password}
      superuser: false
    resources:
      postgresql_role:
        as: role
        unlisted: hidden
        attributes:
          name: {value: "${ns}.${name}"}
          login: {}
          password: {min_length: 16}
