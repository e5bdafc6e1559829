# A shop: its order queue in two regions, a bucket of receipts, and the services that may write there.
version: 1

inputs:
  fifo: {type: bool, default: false, description: Deliver orders in the order they were placed.}
  retention: {type: number, default: 86400, minimum: 60, maximum: 1209600, description: Seconds that an order may wait.}
  standby_region: {type: string, default: us-east-1}
  writers: {type: list(string), default: [checkout], description: The services that store receipts.}

locals:
  queue: '${ns}-orders${input.fifo ? ".fifo" : ""}' # SQS insists on the suffix
  # Known before anything is made, so what reads these waits for nothing.
  bucket: ${ns}-receipts
  receipts: arn:aws:s3:::${local.bucket}/*

modules:
  writer:
    inputs:
      name: {type: string}
      objects: {type: string}
    resources:
      role:
        $type: role
        name: ${input.name}
        assume_role_policy:
          Version: "2012-10-17"
          Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: ecs-tasks.amazonaws.com}}]
      access:
        $type: role_policy
        name: receipts
        role: ${role.name}
        policy:
          Version: "2012-10-17"
          Statement: [{Effect: Allow, Action: "s3:PutObject", Resource: "${input.objects}"}]

resources:
  orders:
    primary: &queue
      $type: queue
      name: ${local.queue}
      fifo_queue: ${input.fifo}
      message_retention_seconds: ${input.retention}
    standby:
      <<: *queue
      $region: ${input.standby_region}

  writers:
    $for_each: ${input.writers}
    $module: writer
    name: ${ns}-${each.key}
    objects: ${local.receipts}

  receipts:
    bucket: {$type: bucket, bucket: "${local.bucket}"}
    # S3 refuses a policy that names a missing role. This one reads the roles, so it is written after
    # a role is made, and before one is deleted.
    policy:
      $type: bucket_policy
      bucket: ${receipts.bucket.id}
      policy:
        Version: "2012-10-17"
        Statement: >-
          ${concat(
            [{Effect = "Deny", Action = "s3:DeleteObject", Resource = local.receipts, Principal = "*"}],
            [for writer in writers : {Effect = "Allow", Action = "s3:PutObject", Resource = local.receipts, Principal = {AWS = writer.role.arn}}]
          )}

outputs:
  orders_url: ${orders.primary.url}
  receipts_bucket: ${receipts.bucket.id}
