version: 2 # want: must be 1
blueprint: {} # want: unknown key "blueprint"
tls: {cert_file: a} # want: tls needs key_file
data_dir: [a] # want: must be a single value
wait: 55 # want: must be a duration
limits: # want: buffered below body
  buffered: 1MiB
  body: lots # want: must be a size
  operations: 0 # want: 1 or more
store: # want: cannot have both key_file and vault_transit
  url: ${env.EMPTY} # want: must not be empty
  key_file: ${env.ABSENT} # want: ABSENT, which is not set
  vault_transit: transit # want: needs a top-level `vault` # want: must be mount/key
  old_key_files: a # want: must be a list
  lease: 500ms # want: at least 1s
  retention: 23h # want: at least 24h
install: {offline: yes} # want: must be true or false
auth:
  tokens:
    - {subject: a, sha256: ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad}
    - {subject: b, sha256: BA7816BF8F01CFEA414140DE5DAE2223B00361A396177A9CB410FF61F20015AD} # want: on line 20 too
    - {subject: c, sha256: the-token-itself} # want: 64 hex digits
    - {subject: d, sha256: e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855} # want: an empty token
  grants:
    - {subjects: ["[ab]"], namespaces: [a], types: [a], allow: [read]}
    - {namespaces: [a], types: [a], allow: [read]} # want: it needs subjects or groups
    - {subjects: [z], namespaces: [a], types: [a], allow: [read]} # want: no token has
    - {subjects: [a], namespaces: ["[a"], types: [], allow: [wirte]} # want: a glob # want: not be empty # want: did you mean "write"
    - {subjects: [a], namespaces: [a], allow: [read]} # want: needs types
providers:
  Bad: # want: the provider name "Bad" # want: needs source
    credentials: # want: exactly one of vault, file, exec
      vault: {path: "${secret.a}", data: [a]} # want: needs a top-level `vault` # want: secret # want: data must be a map
      exec: {command: [], pass_env: ["A=b"]} # want: must not be empty # want: the name of one environment variable
  b:
    source: a/b@1.0 # want: must be a provider's address
    regions: [eu, eu, US] # want: a region twice # want: lower-case
    profile: grafna # want: did you mean "grafana"
    pass_env: HTTPS_PROXY # want: must be a list
    pool: {max_procesess: 1} # want: did you mean "max_processes"
    config:
      a: {b: ["${secret.url}"]} # want: has no credentials
      c: ${name} # want: not a valid template
      d: ${ns # want: not a valid template
      e: ${env.A + 1} # want: only a variable's name
      ${env.EMPTY}: 1 # want: only a value can
    env: {"A=B": c, D: [e]} # want: cannot name an environment variable # want: a single value
    resources:
      b_fine: {}
      "b_[": {} # want: must be a type's name
      b_*: # want: cannot have `as`
        as: b
        attributes:
          owner: {value: "${ns}"}
      b_wrong:
        as: Wrong # want: lower-case
        unlisted: hide # want: cannot be "hide"
        import_id: ${state.id} # want: not a valid template
        serialize_by: "" # want: null switches a rule off
        gone_when: ${nothing(state)} # want: nothing
        unique:
          - {attribute: a} # want: needs within
          - {attribute: "a[0]", within: []} # want: must be an attribute's path
        attributes:
          a..b: {} # want: not an attribute path
          a.b: {value: 1, default: 2} # want: cannot have both value and default
          a["b"]: {} # want: on line 66 already
          c: {pattern: "(", enum: []} # want: missing closing ) # want: must not be empty
          d: {min_length: 2, max_length: 1} # want: min_length above max_length
          e: {minimum: 0.2, maximum: 1e-1} # want: minimum above maximum
          f: {maximum: 1e9999999, as: a/b} # want: exponent # want: must be letters
          g: {value: null} # want: no glob gives one
          owner: {default: a} # want: line 54 gives it a value
    data:
      b_data: {import_id: a} # want: unknown key "import_id"
    errors:
      - {code: invalid} # want: needs match
      - {match: a, code: allready_exists} # want: needs status; did you mean "already_exists"
      - {match: a, code: invalid, status: 400} # want: built-in code
      - {match: a, code: invalid, retryable: true} # want: built-in code
      - {match: a, code: own, status: 200, on: [destroy]} # want: from 400 to 599 # want: cannot be "destroy"
fleets:
  fine: {repo: "git@example.com:infra.git", ssh_key_file: key, namespaces: ["team-*"], mode: enforce}
  Loud: {repo: infra, namespaces: [a]} # want: the fleet name "Loud"
  bare: {ref: main} # want: needs repo # want: needs namespaces
  nowhere: {repo: infra, namespaces: []} # want: must not be empty
  globs: {repo: infra, namespaces: ["a["]} # want: a name or a glob
  eager: {repo: infra, namespaces: [a], interval: 1ms, mode: repair} # want: 100ms # want: "repair"
  keyless: {repo: "ssh://example.com/infra.git", namespaces: [a]} # want: needs ssh_key_file
  scheme: {repo: "ftp://example.com/infra.git", namespaces: [a]} # want: not a directory, an HTTPS URL or an SSH one
  keyed: {repo: "https://example.com/infra.git", namespaces: [a], ssh_key_file: key} # want: has SSH settings
  local: {repo: infra, namespaces: [a], token_file: token} # want: has HTTPS settings
