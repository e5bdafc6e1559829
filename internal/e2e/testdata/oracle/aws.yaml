# Types for which the provider has no long wait of its own. An SQS queue has, and TestAWS covers it.
given:
  vpc: {aws_vpc: {cidr_block: 10.1.0.0/16}}
  vpc2: {aws_vpc: {cidr_block: 10.2.0.0/16}}
  group: {aws_security_group: {name: SIDE-given, vpc_id: <vpc.id>}}
  user: {aws_iam_user: {name: SIDE-given}}
  user2: {aws_iam_user: {name: SIDE-given2}}
  team: {aws_iam_group: {name: SIDE-given}}
  role: {aws_iam_role: {name: SIDE-given, assume_role_policy: &trust
    '{"Statement":[{"Action":"sts:AssumeRole","Effect":"Allow","Principal":{"Service":"ec2.amazonaws.com"}}],"Version":"2012-10-17"}'}}
  bucket: {aws_s3_bucket: {bucket: SIDE-given}}
  bucket2: {aws_s3_bucket: {bucket: SIDE-given2}}
  logs: {aws_cloudwatch_log_group: {name: SIDE-given}}
  rule: {aws_cloudwatch_event_rule: {name: SIDE-given, schedule_expression: rate(1 day)}}
  repository: {aws_ecr_repository: {name: SIDE-given}}
  repository2: {aws_ecr_repository: {name: SIDE-given2}}
  topic: {aws_sns_topic: {name: SIDE-given}}
  topic2: {aws_sns_topic: {name: SIDE-given2}}
  http: {aws_apigatewayv2_api: {name: SIDE-given, protocol_type: HTTP}}
  http2: {aws_apigatewayv2_api: {name: SIDE-given2, protocol_type: HTTP}}
  pool: {aws_cognito_user_pool: {name: SIDE-given}}
  catalog: {aws_glue_catalog_database: {name: SIDE_given}}

cases:
  aws_iam_user:
    create: &named {name: SIDE}
    update: &tagged {tags: {team: a, "cost:centre": "ä 1"}}
    replace: &renamed {name: SIDE-2}
    lacks: replace
    generated: unique_id
  aws_iam_role:
    create: {name: SIDE, assume_role_policy: *trust}
    update: {description: runs things, max_session_duration: 7200}
    replace: {path: /apps/}
    generated: unique_id create_date
  aws_iam_policy:
    create: {name: SIDE, policy: &read '{"Statement":[{"Action":"s3:GetObject","Effect":"Allow","Resource":"*"}],"Version":"2012-10-17"}'}
    update: {policy: &deny '{"Version": "2012-10-17", "Statement": [{"Effect": "Deny", "Action": ["s3:*"], "Resource": "*"}]}'}
    replace: {description: denies}
    generated: policy_id
  aws_iam_role_policy: {create: {name: SIDE, role: <role.name>, policy: *read}, update: {policy: *deny}, replace: *renamed}
  aws_iam_user_policy: {create: {name: SIDE, user: <user.name>, policy: *read}, update: {policy: *deny}, replace: *renamed}
  aws_iam_group_policy: {create: {name: SIDE, group: <team.name>, policy: *read}, update: {policy: *deny}, replace: *renamed}
  aws_iam_instance_profile:
    create: *named
    update: {role: <role.name>}
    replace: *renamed
    generated: unique_id create_date
  aws_iam_access_key:
    create: {user: <user.name>}
    update: {status: Inactive}
    replace: {user: <user2.name>}
    generated: id secret ses_smtp_password_v4 create_date
  aws_iam_openid_connect_provider:
    create: {url: "https://SIDE.test", client_id_list: [a], thumbprint_list: [aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa]}
    update: {thumbprint_list: [bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb]}
    replace: {url: "https://SIDE-2.test"}
    differs: ["import: the derived spec does not fit"] # the state's url has no scheme, and a spec's must have one

  aws_vpc:
    create: {cidr_block: 10.3.0.0/16}
    update: *tagged
    replace: {cidr_block: 10.4.0.0/16}
    generated: id default_network_acl_id default_route_table_id default_security_group_id main_route_table_id
  aws_subnet:
    create: {vpc_id: <vpc.id>, cidr_block: 10.1.1.0/24, availability_zone: eu-west-1a}
    update: *tagged
    replace: {cidr_block: 10.1.2.0/24}
    generated: id
  aws_security_group:
    create: {name: SIDE, vpc_id: <vpc.id>}
    update:
      ingress:
        - {from_port: 80, to_port: 81, protocol: tcp, cidr_blocks: [10.0.0.0/8], description: web, ipv6_cidr_blocks: [], prefix_list_ids: [],
          security_groups: [], self: false}
    replace: {description: web}
    generated: id
  aws_vpc_security_group_ingress_rule:
    create: {security_group_id: <group.id>, ip_protocol: tcp, from_port: 22, to_port: 22, cidr_ipv4: 10.0.0.0/8}
    update: *tagged
    replace: {cidr_ipv4: null, cidr_ipv6: "2001:db8::/32"}
    generated: id
  aws_route_table: &in_vpc {create: {vpc_id: <vpc.id>}, update: *tagged, replace: {vpc_id: <vpc2.id>}, generated: id}
  aws_network_acl: *in_vpc
  aws_vpc_dhcp_options:
    create: {domain_name: a.test, domain_name_servers: [10.0.0.2, 10.0.0.1]}
    update: *tagged
    replace: {domain_name: b.test}
    generated: id
  aws_ec2_managed_prefix_list:
    create: {name: SIDE, address_family: IPv4, max_entries: 3, entry: [{cidr: 10.0.0.0/8}]}
    update: *tagged
    replace: {address_family: IPv6, entry: [{cidr: "2001:db8::/32"}]}
    generated: id
  aws_key_pair:
    create: {key_name: SIDE, public_key: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB}
    update: *tagged
    replace: {key_name: SIDE-2}
    generated: key_pair_id
  aws_launch_template:
    create: {name: SIDE, instance_type: t3.micro}
    update: {instance_type: t3.small}
    replace: *renamed
    generated: id
  aws_lb_target_group:
    create: {name: SIDE, port: 80, protocol: HTTP, vpc_id: <vpc.id>}
    update: {health_check: {path: /up, interval: 20}}
    replace: {port: 81}
    generated: id arn_suffix

  aws_s3_bucket:
    create: {bucket: SIDE}
    update: {force_destroy: true}
    replace: {bucket: SIDE-2}
  aws_s3_object:
    create: {bucket: <bucket.id>, key: a/b.txt, content: one}
    update: {content: two, content_type: text/plain, metadata: {a: b}}
    replace: {key: a/c d.txt}
  aws_s3_bucket_cors_configuration:
    create: {bucket: <bucket.id>, cors_rule: [{allowed_methods: [GET], allowed_origins: ["*"]}]}
    update: {cors_rule: [{allowed_methods: [PUT, GET], allowed_origins: ["https://a.test"], max_age_seconds: 60}]}
    replace: &other_bucket {bucket: <bucket2.id>}
  aws_s3_bucket_public_access_block:
    create: {bucket: <bucket.id>, block_public_acls: true}
    update: {ignore_public_acls: true}
    replace: *other_bucket
  aws_s3_bucket_ownership_controls:
    create: {bucket: <bucket.id>, rule: {object_ownership: ObjectWriter}}
    update: {rule: {object_ownership: BucketOwnerPreferred}}
    replace: *other_bucket
  aws_s3_bucket_website_configuration:
    create: {bucket: <bucket.id>, index_document: {suffix: index.html}}
    update: {error_document: {key: error.html}}
    replace: *other_bucket
  aws_dynamodb_table:
    create: {name: SIDE, billing_mode: PAY_PER_REQUEST, hash_key: a, attribute: [{name: a, type: S}]}
    update: *tagged
    replace: {range_key: b, attribute: [{name: b, type: "N"}, {name: a, type: S}]}
  aws_ssm_parameter:
    create: {name: /SIDE/a, type: SecureString, value: one}
    update: {value: two, description: second}
    replace: {name: /SIDE/b}
  aws_secretsmanager_secret:
    create: {name: SIDE, recovery_window_in_days: 0}
    update: {description: keys}
    replace: *renamed
    generated: id
  aws_ecr_repository:
    create: *named
    update: {image_tag_mutability: IMMUTABLE, image_scanning_configuration: {scan_on_push: true}}
    replace: *renamed
  aws_ecr_repository_policy:
    create: {repository: <repository.name>, policy: '{"Statement":[{"Action":"ecr:ListImages","Effect":"Allow","Principal":"*"}],"Version":"2012-10-17"}'}
    update: {policy: '{"Statement":[{"Action":"ecr:ListImages","Effect":"Deny","Principal":"*"}],"Version":"2012-10-17"}'}
    replace: {repository: <repository2.name>}
  aws_sns_topic: {create: *named, update: {display_name: News}, replace: *renamed}
  aws_sns_topic_policy:
    create: {arn: <topic.arn>, policy: '{"Statement":[{"Action":"sns:Publish","Effect":"Allow","Principal":"*","Resource":"*"}],"Version":"2012-10-17"}'}
    update: {policy: '{"Statement":[{"Action":"sns:Publish","Effect":"Deny","Principal":"*","Resource":"*"}],"Version":"2012-10-17"}'}
    replace: {arn: <topic2.arn>}

  aws_cloudwatch_log_group: {create: *named, update: {retention_in_days: 7}, replace: *renamed}
  aws_cloudwatch_log_metric_filter:
    create: {name: SIDE, log_group_name: <logs.name>, pattern: ERROR, metric_transformation: {name: errors, namespace: app, value: "1"}}
    update: {pattern: WARN}
    replace: *renamed
    import_id: <self.log_group_name>:<self.name>
  aws_cloudwatch_log_resource_policy:
    create: {policy_name: SIDE, policy_document: *read}
    update: {policy_document: *deny}
    replace: {policy_name: SIDE-2}
  aws_cloudwatch_event_bus: # moto finds tags by name alone, so this one's is not that of a rule
    create: {name: SIDE-bus}
    update: *tagged
    replace: {name: SIDE-bus2}
  aws_cloudwatch_event_rule:
    create: {name: SIDE, event_pattern: '{"source":["a"]}'}
    update: {state: DISABLED, description: paused}
    replace: *renamed
  aws_cloudwatch_event_target:
    create: {rule: <rule.name>, target_id: a, arn: <topic.arn>}
    update: {input: '{"a":1}'}
    replace: {target_id: b}
    import_id: <self.rule>/<self.target_id>
  aws_scheduler_schedule_group:
    create: *named
    update: *tagged
    replace: *renamed
    generated: creation_date last_modification_date

  aws_api_gateway_api_key:
    create: {name: SIDE, value: SIDE-a-key-of-twenty-letters}
    update: {description: partner}
    replace: {value: SIDE-another-key-of-twenty-letters}
    generated: id created_date last_updated_date
  aws_apigatewayv2_api:
    create: {name: SIDE, protocol_type: HTTP}
    update: {description: orders}
    replace: {protocol_type: WEBSOCKET, route_selection_expression: $request.body.action}
    generated: id
  aws_apigatewayv2_route:
    create: {api_id: <http.id>, route_key: GET /a}
    update: {route_key: "POST /a/{id}"}
    replace: {api_id: <http2.id>}
    import_id: <self.api_id>/<self.id>
    generated: id
  aws_cognito_user_group:
    create: {name: SIDE, user_pool_id: <pool.id>}
    update: {description: staff, precedence: 2}
    replace: *renamed
  aws_cognito_user_pool_client:
    create: {name: SIDE, user_pool_id: <pool.id>}
    update: {callback_urls: ["https://a.test/b", "https://a.test/a"]}
    replace: {generate_secret: true}
    import_id: <self.user_pool_id>/<self.id>
    generated: id client_secret
  aws_glue_catalog_database: {create: *named, update: {description: tables}, replace: *renamed}
  aws_glue_catalog_table:
    create: {name: SIDE, database_name: <catalog.name>, storage_descriptor: {columns: [{name: a, type: string}]}}
    update: {storage_descriptor: {columns: [{name: b, type: int}, {name: a, type: string}]}}
    replace: *renamed
  aws_ecs_task_definition:
    create: {family: SIDE, container_definitions: '[{"name": "a", "image": "a:1", "memory": 64}]'}
    update: *tagged
    replace: {container_definitions: '[{"name": "a", "image": "a:2", "memory": 64}]'}
    import_id: <self.arn>
  aws_db_parameter_group:
    create: {name: SIDE, family: postgres16}
    update: *tagged
    replace: {family: postgres17}
  aws_route53_health_check:
    create: {type: HTTP, fqdn: a.test, port: 80, failure_threshold: 2, request_interval: 30}
    update: {resource_path: /up}
    replace: {request_interval: 10}
    generated: id
  aws_wafv2_ip_set:
    create: {name: SIDE, scope: REGIONAL, ip_address_version: IPV4, addresses: [192.0.2.0/24]}
    update: {addresses: [198.51.100.0/24, 192.0.2.0/24]}
    replace: *renamed
    import_id: <self.id>/<self.name>/REGIONAL
    generated: id lock_token
  aws_ses_template:
    create: {name: SIDE, subject: Hello, text: one, html: one}
    update: {text: "two {{name}}"}
    replace: *renamed
  aws_resourcegroups_group:
    create: {name: SIDE, resource_query: {query: '{"ResourceTypeFilters":["AWS::AllSupported"],"TagFilters":[{"Key":"a","Values":["b"]}]}'}}
    update: {description: things}
    replace: *renamed
