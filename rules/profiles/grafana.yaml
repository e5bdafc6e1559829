env:
  # Otherwise most failures take 14 s. The provider ignores `retries: 0` in its config.
  GRAFANA_RETRIES: "0"

# An import id is org:uid, or the uid alone for the credentials' own organization.
resources:
  grafana_folder:
    # The provider takes a uid of digits for a folder's numeric id, and would find another folder.
    import_id: '${try("${coalesce(spec.org_id)}:", "")}${can(regex("^[0-9]+$", spec.uid)) ? null : coalesce(spec.uid)}'
    destroy_loses_data: true # its dashboards and alert rules go with it
  grafana_dashboard:
    # Without a uid in the JSON, Grafana chooses one.
    import_id: '${try("${coalesce(spec.org_id)}:", "")}${try(coalesce(jsondecode(spec.config_json).uid), spec.uid)}'
  grafana_data_source:
    import_id: '${try("${coalesce(spec.org_id)}:", "")}${coalesce(spec.uid)}'
  grafana_library_panel:
    import_id: '${try("${coalesce(spec.org_id)}:", "")}${coalesce(spec.uid)}'
  grafana_organization: {destroy_loses_data: true}

errors:
  - match: '\[POST /[^\]]*\](\[412\] | \w+ \(status 412\))'
    code: already_exists
    detail: Grafana has one with this uid or name already
    on: [create]
    examples:
      - 'failed to create folder: [POST /folders] createFolder (status 412): {}'
      - '[POST /dashboards/db][412] postDashboardPreconditionFailed {}'
  - match: '^folder \S+ is not empty and prevent_destroy_if_not_empty is set'
    code: in_use
    on: [delete]
    examples:
      - 'folder ops is not empty and prevent_destroy_if_not_empty is set. It contains the following dashboards and/or folders: [Load]'
