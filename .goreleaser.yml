# The names of the files are those that the Terraform and OpenTofu registries look for.
version: 2
project_name: terraform-provider-readiness

builds:
  - binary: "{{ .ProjectName }}_v{{ .Version }}"
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64, windows_arm64]
    env: [CGO_ENABLED=0]
    # As in make install. The same source and version of Go then give the same bytes anywhere.
    flags: [-trimpath, -buildvcs=false]
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - id: zip
    formats: [zip]
    name_template: "{{ .ProjectName }}_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    files: [LICENSE]

# One SPDX document for each archive, made without the network.
sboms:
  - id: sbom
    artifacts: archive
    documents: ["{{ .ArtifactName }}.spdx.json"]
    args: ["$artifact", "--output", "spdx-json=$document"]
    env: [SYFT_CHECK_FOR_APP_UPDATE=false]

checksum:
  # A registry expects only the archives and the manifest here.
  ids: [zip]
  name_template: "{{ .ProjectName }}_{{ .Version }}_SHA256SUMS"
  algorithm: sha256
  extra_files: &manifest
    - glob: terraform-registry-manifest.json
      name_template: "{{ .ProjectName }}_{{ .Version }}_manifest.json"

# A detached, binary signature of the checksums, by an RSA key that the registry knows.
signs:
  - artifacts: checksum
    stdin: '{{ envOrDefault "PASSPHRASE" "" }}'
    args:
      - --batch
      - --pinentry-mode=loopback
      - --passphrase-fd=0
      - --local-user={{ .Env.GPG_FINGERPRINT }}
      - --output=${signature}
      - --detach-sign
      - ${artifact}

release:
  extra_files: *manifest

# init does not pick a pre-release unasked, so a snapshot has a plain version too.
snapshot:
  version_template: "{{ .Env.VERSION }}"
