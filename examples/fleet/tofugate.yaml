# Each namespace's baseline, from a git repository.
version: 1
sandbox: auto

providers:
  random:
    source: hashicorp/random
    version: 3.9.0
    resources: {random_integer: {}, random_password: {}}
  tls:
    source: hashicorp/tls
    version: 4.3.0
    resources: {tls_private_key: {}}

fleets:
  baseline:
    repo: repo # or an HTTPS or SSH URL
    ref: main
    interval: 10s
    mode: enforce # observe only reports
    namespaces: ["*"]
