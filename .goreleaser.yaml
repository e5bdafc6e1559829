version: 2
project_name: tofugate

builds:
  - main: ./cmd/tofugate
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.release=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    files: [README.md, LICENSE, NOTICE, docs/*.md]

checksum:
  name_template: checksums.txt

release:
  github: {owner: tofugate, name: tofugate}
  draft: true
