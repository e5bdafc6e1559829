# What `make run` serves: three providers that need no credentials, and a Terraform module.
version: 1
sandbox: auto
listen: 127.0.0.1:8080

providers:
  random:
    source: hashicorp/random
    version: 3.9.0
    resources: {"*": {}}

  time:
    source: hashicorp/time
    version: 0.14.0
    resources: {"*": {}}

  tls:
    source: hashicorp/tls
    version: 4.3.0
    resources: {"*": {}}
    data: {tls_public_key: {}}

blueprints:
  certificate: {module: ./modules/certificate}
