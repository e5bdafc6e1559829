# The gateway that the example calls. Its bearer token is "example-token".
version: 1
sandbox: auto
auth:
  tokens:
    - subject: example
      sha256: 4d1566a1d7df42a8517456d60ea06ed284e535cfe4c956aa6ee172dbcdf945f7
  grants:
    - {subjects: [example], namespaces: [demo], types: ["*"], allow: [write, import]}

providers:
  time:
    source: hashicorp/time
    version: 0.14.0
    resources:
      time_offset:
        as: deadline
        unlisted: hidden
        attributes:
          base_rfc3339: {as: start}
          offset_days: {as: days, minimum: 1, maximum: 365}
          rfc3339: {as: due}
      time_sleep: {as: pause}
