resources:
  postgresql_role:
    import_id: '${spec.name}'
  postgresql_database:
    import_id: '${spec.name}'
    destroy_loses_data: true
  postgresql_schema:
    # A create takes over a schema that exists. The provider's id, database.name, cannot hold another
    # dot. The id is then ["database","name"], and the provider reads from a state with those two.
    import_id: &in_database >-
      ${[for names in [[coalesce(spec.database, provider.config.database, try(provider.env.PGDATABASE, null), "postgres"), spec.name]] :
      can(regex("^[^.[][^.]*[.][^.]+$", join(".", names))) ? join(".", names) : jsonencode(names)][0]}
    import_state: &from_names
      id: '${join(".", try(tolist(jsondecode(id)), null))}'
      database: '${try(tolist(jsondecode(id)), null)[0]}'
      name: '${try(tolist(jsondecode(id)), null)[1]}'
    unique: [{attribute: name, within: [ns, region, database]}]
    destroy_loses_data: true
  postgresql_extension:
    import_id: *in_database
    import_state: *from_names

  # Grants in one database rewrite the same catalog rows, and PostgreSQL fails all but the first.
  postgresql_grant: &in_turn
    serialize_by: 'postgresql-grants/${ns}/${region}/${spec.database}'
  postgresql_default_privileges: *in_turn

errors:
  - match: '^error connecting to .*: pq: (\w+ authentication failed|no pg_hba\.conf entry|role ".*" is not permitted to log in)'
    code: upstream_auth
    detail: PostgreSQL refused the provider's credentials
    examples:
      - 'error connecting to PostgreSQL server 127.0.0.1 (scheme: postgres): pq: password authentication failed for user "postgres"'
      - 'error connecting to PostgreSQL server 127.0.0.1 (scheme: postgres): pq: role "app" is not permitted to log in'
  - match: '^error connecting to .*: pq: (sorry, too many clients|too many connections|remaining connection slots|the database system is )'
    code: unavailable
    examples:
      - 'error connecting to PostgreSQL server 127.0.0.1 (scheme: postgres): pq: too many connections for role "app"'
  # These types use the database of the provider's config, so the caller is not to blame.
  - match: '^error connecting to .*: pq: database ".*" does not exist'
    code: provider_error
    types: [postgresql_role, postgresql_database, postgresql_grant_role]
    examples:
      - 'error connecting to PostgreSQL server 127.0.0.1 (scheme: postgres): pq: database "app" does not exist'

  - match: 'pq: (terminating connection|canceling statement)|driver: bad connection$'
    code: interrupted
    uncertain: true
    examples:
      - 'error creating role r: driver: bad connection'
  - match: 'pq: (tuple concurrently (updated|deleted)|deadlock detected)'
    code: busy
    examples:
      - 'could not execute revoke query: pq: tuple concurrently updated'
  - match: 'pq: ([a-z -]+ ".*" already exists|duplicate key value violates unique constraint "pg_)'
    code: already_exists
    on: [create, update]
    examples:
      - 'error creating role r: pq: role "r" already exists'
      - 'error creating database "d": pq: database "d" already exists'
  - match: 'pq: .*(objects depend on it|is being accessed by other users)'
    code: in_use
    on: [update, delete]
    examples:
      - 'error deleting schema: pq: cannot drop schema s because other objects depend on it'
      - 'could not delete role own: pq: role "own" cannot be dropped because some objects depend on it'
  - match: 'pq: role ".*" does not exist'
    code: not_found
    on: [delete]
    types: [postgresql_role]
    examples:
      - 'could not reassign owned by role gone to postgres: pq: role "gone" does not exist'
  - match: &denied 'pq: (permission denied|must be (owner|superuser|member|able to))'
    code: not_found
    on: [adopt]
    examples:
      - 'error connecting to PostgreSQL server 127.0.0.1 (scheme: postgres): pq: permission denied for database "d"'
  - match: *denied
    code: upstream_auth
    examples:
      - 'error creating role z: pq: permission denied to create role'
  - match: 'pq: (.* does not exist|invalid |unrecognized |unacceptable |.* is (reserved|not available|not a valid ))| is not an allowed privilege '
    code: invalid
    on: [create, update]
    examples:
      - 'could not grant role nope to r: pq: role "nope" does not exist'
      - 'error connecting to PostgreSQL server 127.0.0.1 (scheme: postgres): pq: database "nope" does not exist'
      - 'error creating role pg_r: pq: role name "pg_r" is reserved'
      - 'error creating role r: pq: invalid input syntax for type timestamp with time zone: "soon"'
      - 'error creating database "d": pq: nope is not a valid encoding name'
      - 'pq: extension "nope" is not available'
      - 'FOO is not an allowed privilege for object type database'
  - match: ' has not the expected format '
    code: invalid
    detail: must be database.name, or ["database","name"] if either has a dot
    types: [postgresql_schema, postgresql_extension]
    on: [adopt]
    examples:
      - "extension ID a.b.c has not the expected format 'database.extension': [a b c]"
  - match: ' has not the expected format '
    code: invalid
    on: [adopt]
    examples:
      - "publication ID p has not the expected format 'database.publication_name': [p]"
