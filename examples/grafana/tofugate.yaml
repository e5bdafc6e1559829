# Folders, dashboards, teams and permissions, with a Grafana organization for each namespace.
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

providers:
  grafana:
    source: grafana/grafana
    version: 4.29.0
    # A namespace exists when its file does: {"auth": "user:password", "org_id": 2}
    credentials:
      file: {path: "credentials/${ns}.json"}
      public: [org_id]
    config:
      url: ${env.GRAFANA_URL}
      auth: ${secret.auth} # the provider refuses org_id beside a token

    resources:
      # The user may reach every organization, so this value is the boundary between tenants. The
      # gateway checks it after each write and on each import.
      grafana_folder:
        as: folder
        unlisted: hidden # what a new provider version adds stays closed until it is listed here
        attributes:
          org_id: &own_org {value: "${secret.org_id}", hidden: true}
          title: {as: name, max_length: 64}
          # The provider reads digits as a numeric id, and a colon as the end of an organization's.
          uid: {default: "${ns}-${name}", pattern: '^[A-Za-z][\w-]{0,39}$', immutable: dashboards link to it}
          parent_folder_uid: &folder_uid {pattern: '^[\w-]*$'}
          prevent_destroy_if_not_empty: {default: true}
          url: {hidden: true} # it starts with Grafana's internal address

      grafana_dashboard:
        as: dashboard
        unlisted: hidden # `overwrite` among them
        attributes:
          org_id: *own_org
          config_json: {json: true, max_length: 1000000} # an object, and not the provider's string
          folder: *folder_uid
          url: {hidden: true}

      grafana_team:
        as: team
        unlisted: hidden
        attributes:
          org_id: *own_org
          name: {default: "${name}", max_length: 64}
          email: {}
          members: {}

      grafana_folder_permission:
        as: folder_permission
        unlisted: hidden
        attributes:
          org_id: *own_org
          folder_uid: *folder_uid
          permissions: {}
        # It holds all of a folder's permissions, so a second one would undo the first.
        unique: [{attribute: folder_uid, within: [ns]}]

blueprints:
  team_folder: {file: team-folder.yaml}
