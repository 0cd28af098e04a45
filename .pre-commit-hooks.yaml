- id: tfready-scan
  name: tfready scan
  description: Fails on a race between Terraform resources, and reports the sleeps that a gate can replace.
  entry: tfready scan
  language: system
  files: \.(tf|tofu)(\.json)?$
  exclude: (^|/)\.[^/]*$
  require_serial: true

- id: tfready-fix
  name: tfready fix
  description: Replaces sleeps with gates and adds missing dependencies, where that is safe.
  entry: tfready fix
  language: system
  files: \.(tf|tofu)$
  exclude: (^|/)\.[^/]*$
  require_serial: true
