# /usr/share/doc/tofugate/docs/configuration.md has every key.
version: 1
listen: 127.0.0.1:8080
data_dir: /var/lib/tofugate

# `tofugate token` makes a token. The gateway does not start until its hash is here, or in /etc/tofugate/environment.
auth:
  tokens:
    - {subject: admin, sha256: "${env.ADMIN_TOKEN_SHA256}"}
  grants:
    - {subjects: [admin], namespaces: ["*"], types: ["*"], allow: [write, import, reveal, admin]}

# providers:
#   random: {source: hashicorp/random, resources: {"*": {}}}
