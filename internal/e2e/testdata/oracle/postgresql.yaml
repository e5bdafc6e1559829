# Cases that rewrite a database's catalog each have a database of their own, since they run at the same time.
given:
  owner: {postgresql_role: {name: SIDE_owner}}
  reader: {postgresql_role: {name: SIDE_reader}}
  member: {postgresql_role: {name: SIDE_member}}
  one: {postgresql_database: {name: SIDE_one}}
  two: {postgresql_database: {name: SIDE_two}}
  three: {postgresql_database: {name: SIDE_three}}
  remote: {postgresql_server: {server_name: SIDE_given, fdw_name: postgres_fdw}}

cases:
  postgresql_role:
    create: {name: SIDE, login: true, password: one}
    update: {connection_limit: 4, search_path: [b, a], roles: [pg_monitor]}
    replace: {name: SIDE_2}
    lacks: replace
  postgresql_database:
    create: {name: SIDE}
    update: {connection_limit: 4, owner: <owner.name>}
    replace: {encoding: SQL_ASCII, lc_collate: C, lc_ctype: C}
  postgresql_schema:
    create: {database: <one.name>, name: a}
    update: {name: b, owner: <owner.name>}
    replace: {database: <two.name>}
  postgresql_extension:
    create: {database: <one.name>, name: citext, version: "1.4"}
    update: {version: "1.6"}
    replace: {name: hstore, version: null}
  postgresql_function:
    create: {database: <one.name>, name: twice, returns: integer, language: sql, arg: [{name: n, type: integer}], body: SELECT n * 2}
    update: {body: SELECT n + n, volatility: IMMUTABLE}
    replace: {name: doubled}
  postgresql_publication:
    create: {database: <one.name>, name: a, publish_param: [insert]}
    update: {publish_param: [insert, delete]}
    replace: {all_tables: true}
  postgresql_server:
    create: {server_name: SIDE, fdw_name: postgres_fdw, options: {host: 127.0.0.1}}
    update: {server_version: "18", options: {dbname: a}}
    replace: {server_type: replica}
    lacks: import
  postgresql_user_mapping:
    create: {server_name: <remote.server_name>, user_name: <owner.name>, options: {user: a}}
    update: {options: {user: b, password: c}}
    replace: {user_name: <reader.name>}
    lacks: import
  postgresql_physical_replication_slot:
    create: {name: SIDE}
    update: {name: SIDE_2}
    replace: {name: SIDE_3}
    lacks: update
  postgresql_grant:
    create: {database: <two.name>, role: <reader.name>, object_type: database, privileges: [CONNECT]}
    update: {privileges: [CREATE, CONNECT]}
    replace: {with_grant_option: true}
    lacks: import
  postgresql_grant_role:
    create: {role: <member.name>, grant_role: pg_monitor}
    update: {with_admin_option: true}
    replace: {grant_role: pg_read_all_data}
    lacks: update import
  postgresql_default_privileges:
    create: {database: <three.name>, owner: <owner.name>, role: <reader.name>, object_type: table, privileges: [SELECT]}
    update: {privileges: [SELECT, INSERT]}
    replace: {object_type: sequence, privileges: [USAGE]}
    lacks: import
