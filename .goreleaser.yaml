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

nfpms:
  - formats: [deb, rpm]
    description: Serves Terraform and OpenTofu modules and providers as a multi-tenant REST API.
    homepage: https://github.com/tofugate/tofugate
    maintainer: The tofugate project
    license: MPL-2.0
    section: admin
    recommends: [ca-certificates]
    scripts: {postinstall: packaging/postinstall.sh}
    contents:
      - {src: packaging/tofugate.yaml, dst: /etc/tofugate/tofugate.yaml, type: config|noreplace}
      - {src: packaging/tofugate.service, dst: /usr/lib/systemd/system/tofugate.service}
      - {src: README.md, dst: /usr/share/doc/tofugate/README.md}
      - {src: LICENSE, dst: /usr/share/doc/tofugate/LICENSE}
      - {src: NOTICE, dst: /usr/share/doc/tofugate/NOTICE}
      - {src: docs/*.md, dst: /usr/share/doc/tofugate/docs/}

checksum:
  name_template: checksums.txt

release:
  github: {owner: tofugate, name: tofugate}
  draft: true
