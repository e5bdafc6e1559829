config:
  skip_child_token: true # the provider never renews its child token, and a process outlives it

env:
  # Otherwise a refused connection takes 3 s. The provider ignores `max_retries: 0` in its config.
  VAULT_MAX_RETRIES: "0"

# An import looks only in the provider's own Vault namespace, so these rules give null, and do not
# apply, for a resource that names another.
resources:
  vault_policy:
    import_id: '${spec.namespace == null ? spec.name : null}'
    gone_when: '${state.policy == ""}' # Vault refuses to store an empty policy
  vault_password_policy:
    import_id: '${spec.namespace == null ? spec.name : null}'
  vault_mount:
    import_id: '${spec.namespace == null ? spec.path : null}'
    destroy_loses_data: true
  vault_auth_backend:
    import_id: '${spec.namespace == null ? coalesce(spec.path, spec.type) : null}'
    destroy_loses_data: true
  vault_kv_secret:
    import_id: '${spec.namespace == null ? spec.path : null}'
    destroy_loses_data: true
  vault_kv_secret_v2:
    import_id: '${spec.namespace == null ? spec.mount : null}/data/${spec.name}'
    needs_one_of: [data_json, data_json_wo] # the provider crashes on a write with neither
    # A deleted secret still reads, with a deletion time. So does a living one under
    # delete_version_after, but that time is a whole number of seconds after its creation.
    gone_when: >-
      ${state.metadata.destroyed == "true" || state.metadata.deletion_time != "" &&
      substr(state.metadata.deletion_time, 19, -1) != substr(state.metadata.created_time, 19, -1)}
    destroy_loses_data: true
  vault_generic_secret:
    import_id: '${spec.namespace == null ? spec.path : null}'
    # On a KV version 2 mount, a deleted secret reads as its own metadata.
    gone_when: '${startswith(state.data_json, "{\"data\":null,\"metadata\":{\"created_time\":")}'
    destroy_loses_data: true
  vault_transit_secret_backend_key:
    import_id: '${spec.namespace == null ? spec.backend : null}/keys/${spec.name}'
    destroy_loses_data: true
  vault_approle_auth_backend_role:
    import_id: 'auth/${spec.namespace == null ? coalesce(spec.backend, "approle") : null}/role/${spec.role_name}'
  vault_token_auth_backend_role:
    import_id: 'auth/token/roles/${spec.namespace == null ? spec.role_name : null}'

errors:
  # The token itself is bad. That says nothing of any one object, so an adoption may hear it too.
  - match: '(?s)^failed to lookup token, .*\nCode: 403\. '
    code: upstream_auth
    detail: Vault refused the provider's token
    examples:
      - "failed to lookup token, err=Error making API request.\n\nURL: GET http://127.0.0.1:8200/v1/auth/token/lookup-self\nCode: 403. Errors:\n\n* 2 errors occurred:\n\t* permission denied\n\t* invalid token\n\n"
  - match: '\n\* path is already in use at '
    code: already_exists
    detail: something is mounted at this path already
    on: [create, update]
    examples:
      - "error writing to Vault: Error making API request.\n\nURL: POST http://127.0.0.1:8200/v1/sys/mounts/m\nCode: 400. Errors:\n\n* path is already in use at m/"
  - match: '\n\* no handler for route '
    code: invalid
    detail: nothing is mounted at this path
    on: [create, update]
    examples:
      - "error writing to path \"m/data/a\", err=Error making API request.\n\nURL: PUT http://127.0.0.1:8200/v1/m/data/a\nCode: 404. Errors:\n\n* no handler for route \"m/data/a\". route entry not found."
  - match: ': deletion is not allowed for this key\s*$'
    code: in_use
    detail: Vault protects this key; set deletion_allowed first
    on: [delete]
    examples:
      - "error deleting key \"transit/keys/k\": Error making API request.\n\nURL: DELETE http://127.0.0.1:8200/v1/transit/keys/k\nCode: 400. Errors:\n\n* error deleting policy k: deletion is not allowed for this key"
  - match: '^(unable to read \w+ from ID |invalid path ")'
    code: invalid
    on: [adopt]
    examples:
      - 'unable to read mount from ID zzz, err=no mount found'
      - 'invalid path "zzz" for AppRole auth backend role: no backend found'
  - match: '\nVault response was nil$'
    code: not_found
    on: [import, read]
    types: [vault_password_policy]
    examples:
      - "Unable to Read Resource from Vault: An unexpected error occurred while attempting to read the resource. Please retry the operation or report this issue to the provider developers.\n\nVault response was nil"
