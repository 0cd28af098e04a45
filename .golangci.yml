version: "2"

run:
  build-tags: [acceptance, live]
  # Otherwise a run in any other checkout on the machine fails this one.
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - forbidigo
    - gocheckcompilerdirectives
    - misspell
    - nilnesserr
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    forbidigo:
      forbid:
        - pattern: ^(t|b|f|tb)\.Skip(f|Now)?$
          msg: a test that cannot run must fail and say why
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-keys-type
        - name: error-naming
        - name: errorf
        - name: exported
          arguments: [disableStutteringCheck, disableChecksOnMethods]
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: superfluous-else
        - name: unreachable-code
        - name: var-naming
    # Imports point down only. CONTRIBUTING.md draws the layers.
    depguard:
      rules:
        sandbox:
          files: ["$all", "!$test", "!**/internal/sandbox/**", "!**/internal/live/**", "!**/internal/scenario/**"]
          deny:
            - pkg: terraform-provider-readiness/internal/sandbox
              desc: the sandbox is never linked into the provider
        framework:
          files: ["**/internal/**", "!$test", "!**/internal/provider/**", "!**/internal/gate/**", "!**/internal/sandbox/**"]
          deny:
            - pkg: github.com/hashicorp/terraform-plugin-framework
              desc: only provider and gate know Terraform
            - pkg: github.com/hashicorp/terraform-plugin-go
              desc: only provider and gate know Terraform
        gate:
          files: ["**/internal/gate/**", "!$test"]
          list-mode: lax
          allow:
            - terraform-provider-readiness/internal/input
            - terraform-provider-readiness/internal/wait
            - terraform-provider-readiness/internal/gate
          deny:
            - pkg: terraform-provider-readiness/internal
              desc: gate knows no particular gate
        gke:
          files: ["**/internal/gke/**", "!$test"]
          deny:
            - pkg: terraform-provider-readiness/internal/provider
              desc: imports point down
            - pkg: terraform-provider-readiness/internal/gate
              desc: imports point down
        gcp:
          files: ["**/internal/gcp/**", "!$test"]
          list-mode: lax
          allow:
            - terraform-provider-readiness/internal/input
            - terraform-provider-readiness/internal/wait
            - terraform-provider-readiness/internal/gcp
          deny:
            - pkg: terraform-provider-readiness/internal
              desc: what needs both Google and Kubernetes belongs in gke
        kube:
          files: ["**/internal/kube/**", "!$test"]
          list-mode: lax
          allow:
            - terraform-provider-readiness/internal/input
            - terraform-provider-readiness/internal/wait
            - terraform-provider-readiness/internal/kube
          deny:
            - pkg: terraform-provider-readiness/internal
              desc: what needs both Google and Kubernetes belongs in gke
            - pkg: k8s.io/client-go/kubernetes
              desc: the typed clientset is large, and the dynamic client does its work
        pure:
          files: ["**/internal/kube/status/**", "**/internal/kube/manifest/**", "!$test"]
          list-mode: lax
          allow:
            - terraform-provider-readiness/internal/wait
            - terraform-provider-readiness/internal/kube/status
            - terraform-provider-readiness/internal/kube/manifest
          deny:
            - pkg: terraform-provider-readiness/internal
              desc: these packages judge and parse, and never fetch
            - pkg: net/http
              desc: these packages judge and parse, and never fetch
            - pkg: k8s.io/client-go
              desc: these packages judge and parse, and never fetch
        netprobe:
          files: ["**/internal/netprobe/**", "!$test"]
          list-mode: lax
          allow:
            - terraform-provider-readiness/internal/input
            - terraform-provider-readiness/internal/wait
            - terraform-provider-readiness/internal/netprobe
          deny:
            - pkg: terraform-provider-readiness/internal
              desc: imports point down
        bottom:
          files: ["**/internal/wait/**", "**/internal/input/**", "!$test"]
          list-mode: strict
          allow: [$gostd]
  exclusions:
    presets: [std-error-handling]
    rules:
      # A test's server has no one to tell that a write failed.
      - path: _test\.go
        linters: [errcheck]
        source: \b(Write|WriteString|Fprint\w*|Encode|Copy|Serve\w*)\(

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [terraform-provider-readiness]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
