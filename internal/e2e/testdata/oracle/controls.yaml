# The gateway has rules for these types, so each comparison must be seen to fail. They are not counted.
given:
  kv: {vault_mount: {path: SIDE-kv, type: kv}}

cases:
  time_sleep: # the action
    rules: {attributes: {create_duration: {immutable: it is a control}}}
    create: {create_duration: 1ms}
    update: {create_duration: 2ms}
    replace: {triggers: {a: "1"}}
    import_id: 1ms,
    import_generates: id
    generated: id
    differs: ["update: replace, not update"]
  vault_token_auth_backend_role: # the state, of an imported object too
    rules: {attributes: {path_suffix: {hidden: true}}}
    create: {role_name: SIDE}
    update: {orphan: true}
    replace: {role_name: SIDE-2}
    differs: ["create: another path_suffix", "none: another path_suffix", "update: another path_suffix", "replace: another path_suffix",
      "import: another path_suffix"]
  vault_generic_endpoint: # what a delete leaves
    rules: {attributes: {disable_delete: {default: true}}}
    create: {path: <kv.path>/a, data_json: '{"a":"1"}'}
    update: {data_json: '{"a":"2"}'}
    replace: {path: <kv.path>/b}
    generated: disable_delete
    differs: ["delete: delete that leaves an object, not delete"]
