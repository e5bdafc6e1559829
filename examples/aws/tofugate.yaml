# Parameters, log groups and queues, with an AWS account for each namespace.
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
  aws:
    source: hashicorp/aws
    version: 6.46.0
    regions: [eu-west-1, us-east-1]
    # A namespace exists when its file does: {"access_key": "…", "secret_key": "…", "endpoint": "…"}.
    # The keys are those of the namespace's own account, which is the boundary between tenants.
    credentials:
      file: {path: "credentials/${ns}.json"}
    config:
      region: ${region}
      access_key: ${secret.access_key}
      secret_key: ${secret.secret_key}
      default_tags: {tags: {namespace: "${ns}"}}
      # The rest of this block, and `env`, are for moto. Delete them to reach AWS.
      skip_credentials_validation: true
      skip_metadata_api_check: true
      skip_requesting_account_id: true
      endpoints:
        iam: &moto ${secret.endpoint}
        logs: *moto
        sqs: *moto
        ssm: *moto
        sts: *moto
    env: {AWS_ENDPOINT_URL: *moto} # any other service
    pool: {max_processes: 6, idle: 5m} # each takes over 300 MB

    resources:
      aws_ssm_parameter:
        as: parameter
        unlisted: hidden # `overwrite` among them
        attributes:
          region: &own_region {value: "${region}", hidden: true} # an import id can name another
          name: {value: "/${ns}/${name}"} # an IAM policy can then grant a namespace's path
          type: {default: SecureString, enum: [String, SecureString]}
          value: {max_length: 4096}
          description: {}

      aws_cloudwatch_log_group:
        as: log_group
        unlisted: hidden
        attributes:
          region: *own_region
          name: {value: "/${ns}/${name}"}
          retention_in_days: {default: 30, minimum: 1, maximum: 365} # 0 would be for ever

      aws_sqs_queue:
        as: queue
        unlisted: hidden # `policy` among them, which could open a queue to anyone
        attributes:
          region: *own_region
          name: {default: "${ns}-${name}"}
          sqs_managed_sse_enabled: {default: true}
          visibility_timeout_seconds: {}
          message_retention_seconds: {}
