# Roles, schemas and grants on a shared PostgreSQL server, with a database for each namespace.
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
    # To read the password that the blueprint generates.
    - {subjects: [acme], namespaces: [acme, "acme-*"], types: [database], allow: [reveal]}
    - {subjects: [globex], namespaces: [globex, "globex-*"], types: [database], allow: [reveal]}

providers:
  postgresql:
    source: cyrilgdn/postgresql
    version: 1.26.0
    # A namespace exists when its file does: {"password": "…"}. It logs in as the role that
    # tenant.sql made, which is no superuser, so PostgreSQL itself keeps it from what others own.
    credentials:
      file: {path: "credentials/${ns}.json"}
    config:
      host: ${env.PGHOST}
      port: ${env.PGPORT}
      sslmode: ${env.PGSSLMODE}
      database: ${ns}
      username: ${ns}
      password: ${secret.password}
      superuser: false

    resources:
      postgresql_role:
        as: role
        unlisted: hidden # superuser, create_role and roles among them
        attributes:
          # Roles belong to the whole server, and everyone can read them. No namespace has a dot in
          # its name, so none can take or adopt a role of another's.
          name: {value: "${ns}.${name}"}
          login: {}
          password: {min_length: 16}
          connection_limit: {default: 10, minimum: 1, maximum: 50}

      postgresql_schema:
        as: schema
        unlisted: hidden # drop_cascade among them, so a schema with tables cannot be deleted
        attributes:
          database: {value: "${ns}", hidden: true}
          name: {default: "${name}", pattern: '^[a-z][a-z0-9_-]{0,62}$'}
          owner: {}

      postgresql_grant:
        as: grant
        unlisted: hidden
        attributes:
          database: {default: "${ns}"} # PostgreSQL lets only its owner grant anything there
          role: {}
          schema: {}
          object_type: {enum: [database, schema, table, sequence]}
          objects: {}
          privileges: {}

      postgresql_database: {hidden: true} # only the blueprint makes one

  random:
    source: hashicorp/random
    version: 3.9.0
    resources:
      random_password: {hidden: true}

blueprints:
  database: {file: database.yaml}
