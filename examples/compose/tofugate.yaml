# Roles on the PostgreSQL server that also holds the store. The image sets the address and the data directory.
version: 1
sandbox: required

store:
  url: ${env.DATABASE_URL}
  key_file: ${env.SECRETS}/state.key

vault:
  address: ${env.VAULT_ADDR}
  auth: {token_file: "${env.SECRETS}/vault.token"}

auth:
  tokens: [{subject: acme, sha256: "${env.ACME_TOKEN_SHA256}"}]
  grants: [{subjects: [acme], namespaces: [acme], types: ["*"], allow: [write]}]

providers:
  postgresql:
    source: cyrilgdn/postgresql
    version: 1.26.0
    timeout: 1m # stop_grace_period in compose.yaml follows from it
    credentials:
      vault: {path: "secret/tofugate/${ns}/postgresql"}
    config:
      host: ${env.PGHOST}
      port: ${env.PGPORT}
      sslmode: disable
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
