# Secrets, encryption keys and AppRoles in a shared Vault, under a prefix for each namespace.
version: 1
sandbox: auto

# `tofugate token` makes a token and its hash. Each team reaches its own namespaces only.
auth:
  tokens:
    - {subject: acme, sha256: "${env.ACME_TOKEN_SHA256}"}
    - {subject: globex, sha256: "${env.GLOBEX_TOKEN_SHA256}"}
  grants:
    - {subjects: [acme], namespaces: [acme, "acme-*"], types: ["*"], allow: [write, import]}
    - {subjects: [globex], namespaces: [globex, "globex-*"], types: ["*"], allow: [write, import]}

# The gateway's own login, which needs only to read secret/tofugate/*.
vault:
  address: ${env.VAULT_ADDR}
  auth: {token_file: gateway.token}

providers:
  vault:
    source: hashicorp/vault
    version: 5.9.0
    # A namespace exists when its secret does. tenant.sh puts a token there that Vault itself
    # confines to the same prefixes as the rules below.
    credentials:
      vault: {path: "secret/tofugate/${ns}/vault"}
    config:
      address: ${env.VAULT_ADDR}
      token: ${secret.token}

    # No namespace has a slash or a dot in its name, so none is a prefix of another's.
    # vault_policy is left out: who may write a policy and log in with it may do anything.
    resources:
      vault_kv_secret_v2:
        as: secret
        unlisted: hidden
        attributes:
          mount: {value: apps}
          name: {value: "${ns}/${name}"}
          data_json: {default: "{}", max_length: 65536}
          delete_all_versions: {default: true}

      vault_transit_secret_backend_key:
        as: key
        unlisted: hidden # exportable among them
        attributes:
          backend: {value: transit}
          name: {value: "${ns}.${name}"}
          type: {enum: [aes256-gcm96, chacha20-poly1305, ed25519]}
          auto_rotate_period: {minimum: 3600}
          deletion_allowed: {}

      vault_approle_auth_backend_role:
        as: approle
        unlisted: hidden
        attributes:
          backend: {value: approle}
          role_name: {value: "${ns}.${name}"}
          token_policies: {value: ["${ns}.app"]} # a caller's own choice could be any policy
          token_ttl: {default: 900, minimum: 60, maximum: 3600}
          token_bound_cidrs: {}
