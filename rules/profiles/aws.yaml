config:
  max_retries: 1 # one attempt; the default takes 21 s to report a refused connection

env:
  TF_LOG_PROVIDER_AWS: "off"
  # A secret without keys must fail, not fall back on the role of the gateway's own machine.
  AWS_EC2_METADATA_DISABLED: "true"

# An import id takes @region where the resource overrides the provider's.
resources:
  aws_iam_group: {import_id: '${spec.name}'}
  aws_iam_role: {import_id: '${spec.name}'}
  aws_iam_user: {import_id: '${spec.name}'}
  aws_iam_role_policy: {import_id: '${spec.role}:${spec.name}'}

  aws_ssm_parameter: &by_name
    import_id: '${spec.name}${try("@${spec.region}", "")}'
    destroy_loses_data: true
  aws_cloudwatch_log_group: *by_name
  aws_dynamodb_table: *by_name
  aws_ecr_repository: *by_name
  aws_s3_bucket:
    import_id: '${spec.bucket}${try("@${spec.region}", "")}'
    destroy_loses_data: true
  aws_s3_object:
    # A key can itself end in what the provider takes for @region, and then needs the real one after it.
    import_id: >-
      ${spec.bucket}/${spec.key}${spec.region == null && !can(regex("@[a-z]{2}(-[a-z]+)+-[0-9]{1,2}$", spec.key)) ? "" :
      "@${coalesce(spec.region, provider.config.region, try(provider.env.AWS_REGION, null))}"}
    destroy_loses_data: true

  aws_sqs_queue:
    # A create takes over a queue with the same name and settings. The provider imports a queue only
    # by its URL, and retries for 37 s if there is none. Its data source takes a name, and does not.
    import_id: '${spec.name}${try("@${coalesce(spec.region, provider.config.region)}", "")}'
    lookup:
      data: aws_sqs_queue
      spec:
        name: '${try(regex("([^/@]*)(?:@[^/]*)?$", id)[0], id)}'
        region: '${try(regex("@([^/@]+)$", id)[0], regex("^https://sqs[.]([a-z0-9-]+)[.]", id)[0], null)}'
      # The provider reads the region from a URL's host, so an emulator's own URL will not do.
      import_id: >-
        ${strcontains(id, "/") ? id : startswith(state.url, "https://sqs.") ? state.url :
        format("https://sqs.%s.amazonaws.com/%s/%s", slice(split(":", state.arn), 3, 6)...)}
    destroy_loses_data: true

  aws_db_instance: &holds_data {destroy_loses_data: true}
  aws_ebs_volume: *holds_data
  aws_efs_file_system: *holds_data
  aws_kinesis_stream: *holds_data
  aws_kms_key: *holds_data
  aws_rds_cluster: *holds_data
  aws_secretsmanager_secret: *holds_data

# Most services answer 400 to everything. The code that tells the cause follows the request's id.
errors:
  - match: 'ID: \S*, (api error )?(Throttl\w*|\w*Throttled\w*|TooManyRequests\w*|RequestLimitExceeded|SlowDown|ProvisionedThroughputExceeded\w*): '
    code: throttled
    examples:
      - 'creating SSM Parameter (/p): operation error SSM: PutParameter, exceeded maximum number of attempts, 1, https response error StatusCode: 400, RequestID: 1, api error ThrottlingException: Rate exceeded'
  - match: 'ID: \S*, (api error )?(ExpiredToken\w*|InvalidClientTokenId|InvalidAccessKeyId|UnrecognizedClient\w*|InvalidSignature\w*|SignatureDoesNotMatch|AuthFailure): |No valid credential sources found'
    code: upstream_auth
    detail: AWS refused the provider's credentials
    examples:
      - 'creating SSM Parameter (/p): operation error SSM: PutParameter, https response error StatusCode: 400, RequestID: 1, api error ExpiredTokenException: The security token included in the request is expired'
  - match: &denied 'ID: \S*, (api error )?(AccessDenied\w*|UnauthorizedOperation|AuthorizationError): '
    code: not_found
    on: [adopt]
    examples:
      - 'reading SSM Parameter (/p): operation error SSM: GetParameter, https response error StatusCode: 400, RequestID: 1, api error AccessDeniedException: not authorized'
  - match: *denied
    code: upstream_auth
    detail: AWS does not allow this to the provider's credentials # its own text names the account and the role
    examples:
      - 'creating SSM Parameter (/p): operation error SSM: PutParameter, https response error StatusCode: 400, RequestID: 1, api error AccessDeniedException: not authorized'
  - match: 'ID: \S*, (api error )?[\w.]*(AlreadyExists|AlreadyOwnedByYou|QueueNameExists|ResourceExists|ResourceInUse|\.Duplicate)\w*: |\): BucketAlreadyExists$'
    code: already_exists
    on: [create]
    examples:
      - 'creating SSM Parameter (/p): operation error SSM: PutParameter, https response error StatusCode: 400, RequestID: 1, ParameterAlreadyExists: The parameter already exists.'
      - 'creating IAM Role (r): operation error IAM: CreateRole, https response error StatusCode: 409, RequestID: 1, EntityAlreadyExists: Role with name r already exists.'
      - 'creating AWS DynamoDB Table (t): operation error DynamoDB: CreateTable, https response error StatusCode: 400, RequestID: 1, ResourceInUseException: Table already exists: t'
      - 'creating S3 Bucket (b): BucketAlreadyExists'
  - match: 'ID: \S*, (api error )?[\w.]*(DependencyViolation|DeleteConflict|NotEmpty|InUse)\w*: '
    code: in_use
    on: [delete]
    examples:
      - 'deleting S3 Bucket (b): operation error S3: DeleteBucket, https response error StatusCode: 409, RequestID: 1, HostID: 2, api error BucketNotEmpty: The bucket you tried to delete is not empty'
  - match: '^reading .*: couldn''t find resource$'
    code: not_found
    on: [import, data]
    examples:
      - "reading SQS Queue (q) URL: couldn't find resource"
  - match: '^(parsing|could not parse) import ID "|id must be of the form '
    code: invalid
    on: [adopt]
    examples:
      - 'parsing import ID "q": could not parse "q" as SQS URL'
      - 'could not parse import ID "zzz" as ARN: arn: invalid prefix'
      - 'role_policy id must be of the form <role name>:<policy name>'
