# The cluster has no node, so nothing waits for a pod to run. Webhooks and policies match a group that does not exist.
generated: metadata.uid metadata.resource_version
given:
  space: {kubernetes_namespace_v1: {metadata: {name: SIDE-given}}}
  labelled: {kubernetes_config_map_v1: {metadata: {name: SIDE-labelled}}}
  labelled2: {kubernetes_config_map_v1: {metadata: {name: SIDE-labelled2}}}

cases:
  kubernetes_namespace_v1:
    create: &named {metadata: {name: SIDE}}
    update: &labelled {metadata: {labels: {example.test/team: a}, annotations: {note: "ä <b>"}}}
    replace: &renamed {metadata: {name: SIDE-2}}
  kubernetes_config_map_v1:
    create: {metadata: {name: SIDE}, data: {a.txt: "one\ntwo\n", empty: ""}}
    update: {data: {empty: null, number: "010"}, binary_data: {b: AAEC}}
    replace: *renamed
  kubernetes_secret_v1:
    create: {metadata: {name: SIDE}, data: {username: a, password: one}}
    update: {data: {password: two}}
    replace: {type: kubernetes.io/basic-auth}
  kubernetes_service_account_v1:
    create: *named
    update: {automount_service_account_token: false, image_pull_secret: [{name: b}, {name: a}]}
    replace: *renamed
  kubernetes_service_v1:
    create: {metadata: {name: SIDE}, spec: {selector: {app: a}, port: [{name: web, port: 80, target_port: 8080}]}}
    update: {spec: {port: [{name: web, port: 80, target_port: http}, {name: dns, port: 53, protocol: UDP}]}}
    replace: *renamed
    generated: spec.cluster_ip spec.cluster_ips
  kubernetes_endpoints_v1:
    create: {metadata: {name: SIDE-ends}, subset: [{address: [{ip: 10.0.0.1}], port: [{name: a, port: 80}]}]}
    update: {subset: [{address: [{ip: 10.0.0.2}, {ip: 10.0.0.1}], port: [{name: a, port: 81}]}]}
    replace: {metadata: {name: SIDE-ends2}}
  kubernetes_endpoint_slice_v1:
    create: {metadata: {name: SIDE}, address_type: IPv4, endpoint: [{addresses: [10.0.0.1], condition: {ready: true}}],
      port: [{name: a, port: "80", app_protocol: http}]}
    update: *labelled
    replace: *renamed
    lacks: import
  kubernetes_limit_range_v1:
    create: {metadata: {name: SIDE, namespace: <space.id>}, spec: {limit: [{type: Pod, max: {cpu: "2"}}]}}
    update: {spec: {limit: [{type: Pod, max: {cpu: 1500m, memory: 1Gi}}]}}
    replace: *renamed
  kubernetes_resource_quota_v1:
    create: {metadata: {name: SIDE, namespace: <space.id>}, spec: {hard: {pods: 4}}}
    update: {spec: {hard: {pods: 5, limits.memory: 1Gi}}}
    replace: *renamed
  kubernetes_persistent_volume_v1:
    create: {metadata: {name: SIDE}, spec: {capacity: {storage: 1Gi}, access_modes: [ReadWriteOnce], storage_class_name: unused,
      persistent_volume_source: {csi: {driver: csi.example.test, volume_handle: a}}}}
    update: {spec: {capacity: {storage: 2Gi}}}
    replace: *renamed
  kubernetes_persistent_volume_claim_v1:
    create: {metadata: {name: SIDE}, wait_until_bound: false, spec: {access_modes: [ReadWriteMany], resources: {requests: {storage: 1Gi}}}}
    update: *labelled
    replace: {spec: {access_modes: [ReadOnlyMany]}}
  kubernetes_storage_class_v1:
    create: {metadata: {name: SIDE}, storage_provisioner: csi.example.test, parameters: {tier: a}}
    update: {allow_volume_expansion: false}
    replace: {parameters: {tier: b}}
  kubernetes_csi_driver_v1:
    create: {metadata: {name: SIDE}, spec: {attach_required: true, volume_lifecycle_modes: [Persistent]}}
    update: *labelled
    replace: *renamed
  kubernetes_priority_class_v1:
    create: {metadata: {name: SIDE}, value: 100}
    update: {description: urgent}
    replace: {value: -5}
  kubernetes_runtime_class_v1:
    create: {metadata: {name: SIDE}, handler: a}
    update: *labelled
    replace: {handler: b}

  kubernetes_role_v1:
    create: {metadata: {name: SIDE}, rule: [{api_groups: [""], resources: [pods], verbs: [list, get]}]}
    update: {rule: [{api_groups: [apps], resources: [deployments], verbs: [get]}, {api_groups: [""], resources: [pods], verbs: [get]}]}
    replace: *renamed
  kubernetes_cluster_role_v1:
    create: {metadata: {name: SIDE}, rule: [{non_resource_urls: [/healthz], verbs: [get]}]}
    update: {rule: [{api_groups: [""], resources: [nodes], resource_names: [a], verbs: [get]}]}
    replace: *renamed
  kubernetes_role_binding_v1:
    create: {metadata: {name: SIDE}, role_ref: {api_group: rbac.authorization.k8s.io, kind: Role, name: a}, subject: [{kind: User, name: ada}]}
    update: {subject: [{kind: User, name: ada}, {kind: ServiceAccount, name: a, namespace: default}]}
    replace: {role_ref: {name: b}}
  kubernetes_cluster_role_binding_v1:
    create: {metadata: {name: SIDE}, role_ref: {api_group: rbac.authorization.k8s.io, kind: ClusterRole, name: a}, subject: [{kind: Group, name: a}]}
    update: {subject: [{kind: Group, name: b}]}
    replace: {role_ref: {name: b}}

  kubernetes_pod_v1:
    create: {metadata: {name: SIDE}, target_state: [Pending], spec: {automount_service_account_token: false, container: [{name: a, image: "a:1"}]}}
    update: *labelled
    replace: {spec: {container: [{name: b, image: "a:1", args: [-v]}]}}
  kubernetes_deployment_v1:
    create: &workload
      metadata: {name: SIDE}
      wait_for_rollout: false
      spec:
        selector: &selector {match_labels: {app: a}}
        template: &pod {metadata: {labels: {app: a}}, spec: {container: [{name: a, image: "a:1"}], enable_service_links: false}}
    update: &richer
      spec:
        template:
          spec:
            container:
              - {name: a, image: "a:2", env: [{name: A, value: "1"}, {name: B, value_from: {field_ref: {field_path: metadata.name}}}]}
              - {name: b, image: "b:1", port: [{container_port: 80}], resources: {limits: {cpu: 500m}}, readiness_probe: {http_get: {port: 80}}}
            volume: [{name: scratch, empty_dir: {}}]
    replace: *renamed
  kubernetes_daemon_set_v1: {create: *workload, update: *richer, replace: *renamed}
  kubernetes_stateful_set_v1:
    create: {metadata: {name: SIDE}, wait_for_rollout: false, spec: {service_name: a, replicas: 1, selector: *selector, template: *pod}}
    update: {spec: {replicas: 3}}
    replace: {spec: {service_name: b}}
  kubernetes_replication_controller_v1:
    create: {metadata: {name: SIDE, labels: {app: a}}, spec: {replicas: 0, selector: {app: a}, template: *pod}}
    update: {spec: {min_ready_seconds: 5}}
    replace: *renamed
  kubernetes_job_v1:
    create: {metadata: {name: SIDE}, wait_for_completion: false,
      spec: {template: &once {metadata: {}, spec: {restart_policy: Never, container: [{name: a, image: "a:1"}]}}}}
    update: {spec: {active_deadline_seconds: 600}}
    replace: *renamed
    generated: spec.selector.match_labels
  kubernetes_cron_job_v1:
    create: {metadata: {name: SIDE}, spec: {schedule: "0 1 * * *", job_template: {metadata: {}, spec: {template: *once}}}}
    update: {spec: {schedule: "*/5 * * * *", suspend: true}}
    replace: *renamed
  kubernetes_horizontal_pod_autoscaler_v1:
    create: {metadata: {name: SIDE-one}, spec: {max_replicas: 3, scale_target_ref: &target {api_version: apps/v1, kind: Deployment, name: a}}}
    update: {spec: {max_replicas: 5, target_cpu_utilization_percentage: 60}}
    replace: {metadata: {name: SIDE-one2}}
  kubernetes_horizontal_pod_autoscaler_v2:
    create: {metadata: {name: SIDE}, spec: {max_replicas: 3, scale_target_ref: *target}}
    update: {spec: {metric: [{type: Resource, resource: {name: memory, target: {type: Utilization, average_utilization: 70}}}]}}
    replace: *renamed
  kubernetes_pod_disruption_budget_v1:
    create: {metadata: {name: SIDE}, spec: {max_unavailable: 20%, selector: *selector}}
    update: *labelled
    replace: {spec: {max_unavailable: 1}}

  kubernetes_ingress_v1:
    create: {metadata: {name: SIDE}, spec: {default_backend: &backend {service: {name: a, port: {number: 80}}}}}
    update: {spec: {rule: [{host: a.test, http: {path: [{path: /a, path_type: Prefix, backend: *backend}]}}], tls: [{hosts: [a.test]}]}}
    replace: *renamed
  kubernetes_ingress_class_v1:
    create: {metadata: {name: SIDE}, spec: {controller: example.test/a}}
    update: *labelled
    replace: *renamed
  kubernetes_network_policy_v1:
    create: {metadata: {name: SIDE}, spec: {pod_selector: {}, policy_types: [Ingress]}}
    update: {spec: {ingress: [{ports: [{port: "80"}], from: [{ip_block: {cidr: 10.0.0.0/8, except: [10.1.0.0/16]}}, {pod_selector: *selector}]}]}}
    replace: *renamed
  kubernetes_validating_webhook_configuration_v1: &webhooks
    create:
      metadata: {name: SIDE}
      webhook:
        - {name: a.example.test, admission_review_versions: [v1], side_effects: None, client_config: {service: {name: a, namespace: default}},
          rule: [{api_groups: [absent.test], api_versions: [v1], operations: [CREATE], resources: [things]}]}
    update: *labelled
    replace: *renamed
  kubernetes_mutating_webhook_configuration_v1: *webhooks

  kubernetes_labels:
    create: {api_version: v1, kind: ConfigMap, metadata: {name: SIDE-labelled}, labels: {a: "1"}, field_manager: labels}
    update: {labels: {b: "2"}}
    replace: {metadata: {name: SIDE-labelled2}}
    lacks: import
  kubernetes_annotations:
    create: {api_version: v1, kind: ConfigMap, metadata: {name: SIDE-labelled}, annotations: {a: "1"}, field_manager: annotations}
    update: {annotations: {b: "2"}}
    replace: {metadata: {name: SIDE-labelled2}}
    lacks: import
  kubernetes_config_map_v1_data:
    create: {metadata: {name: SIDE-labelled}, data: {a: "1"}, field_manager: data}
    update: {data: {a: null, b: "2"}}
    replace: {metadata: {name: SIDE-labelled2}}
    lacks: import
  kubernetes_manifest:
    create: {manifest: {apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: SIDE, namespace: default}, spec: {leaseDurationSeconds: 5}}}
    update: {manifest: {spec: {leaseDurationSeconds: 9, holderIdentity: a}}}
    replace: {manifest: *renamed}
    import_id: apiVersion=coordination.k8s.io/v1,kind=Lease,namespace=default,name=SIDE-2
