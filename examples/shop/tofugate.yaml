# What the shop's stack is made of, served from moto, an imitation of AWS.
version: 1
sandbox: auto

providers:
  aws:
    source: hashicorp/aws
    version: 6.46.0
    regions: [eu-west-1, us-east-1]
    config:
      region: ${region}
      # The rest of this block, and `env`, are for moto. ../aws shows how to give real credentials.
      access_key: try-tofugate
      secret_key: try-tofugate
      s3_use_path_style: true
      skip_credentials_validation: true
      skip_metadata_api_check: true
      skip_requesting_account_id: true
      endpoints:
        iam: &moto ${env.MOTO_URL}
        s3: *moto
        s3control: *moto
        sqs: *moto
        sts: *moto
    env: {AWS_ENDPOINT_URL: *moto} # any other service

    # The provider knows which changes take a replacement, and its profile which types hold data.
    # `unique` says within what AWS keeps a name to one object. Every namespace here has one account.
    resources:
      aws_sqs_queue:
        as: queue
        attributes:
          region: &own_region {value: "${region}", hidden: true}
        unique: [{attribute: name, within: [region]}]
      aws_s3_bucket:
        as: bucket
        attributes:
          region: *own_region
        unique: [{attribute: bucket, within: []}]
      aws_s3_bucket_policy:
        as: bucket_policy
        attributes:
          policy: {json: true} # an object, and not the provider's string
          region: *own_region
        unique: [{attribute: bucket, within: []}] # a second would overwrite the first
      aws_iam_role:
        as: role
        attributes:
          assume_role_policy: {json: true}
        unique: [{attribute: name, within: []}]
      aws_iam_role_policy:
        as: role_policy
        attributes:
          policy: {json: true}
