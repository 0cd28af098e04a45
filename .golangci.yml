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
    # Imports point down only. DESIGN.md lists the layers.
    depguard:
      rules:
        sandbox:
          files: ["$all", "!$test", "!**/internal/sandbox/**", "!**/internal/cmd/**", "!**/internal/live/**", "!**/internal/scenario/**", "!**/kubetest/**"]
          deny:
            - pkg: terraform-provider-readiness/internal/sandbox
              desc: the sandbox is never linked into the provider
        cmd:
          files: ["$all", "!**/internal/cmd/**"]
          deny:
            - pkg: terraform-provider-readiness/internal/cmd/
              desc: nothing imports the programs for developers
        framework:
          files: ["**/internal/**", "!$test", "!**/internal/provider/**", "!**/internal/gate/**", "!**/internal/sandbox/**", "!**/internal/cmd/**"]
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
        scan:
          files: ["**/internal/scan/**", "!$test"]
          list-mode: lax
          allow:
            - terraform-provider-readiness/internal/input
            - terraform-provider-readiness/internal/gcp/testreads
            - terraform-provider-readiness/internal/scan
          deny:
            - pkg: terraform-provider-readiness/internal
              desc: scan imports no client
            - pkg: net/http
              desc: these packages parse and evaluate, and never fetch
            - pkg: k8s.io/client-go
              desc: these packages parse and evaluate, and never fetch
        gke:
          files: ["**/internal/gke/**", "!$test"]
          list-mode: lax
          allow:
            - terraform-provider-readiness/internal/input
            - terraform-provider-readiness/internal/wait
            - terraform-provider-readiness/internal/neterr
            - terraform-provider-readiness/internal/transport
            - terraform-provider-readiness/internal/gcp
            - terraform-provider-readiness/internal/kube
          deny:
            - pkg: terraform-provider-readiness/internal
              desc: imports point down
        gcp-probes:
          files: ["**/internal/gcp/*/**", "!$test"]
          list-mode: lax
          allow:
            - terraform-provider-readiness/internal/input
            - terraform-provider-readiness/internal/wait
            - terraform-provider-readiness/internal/neterr
            - terraform-provider-readiness/internal/transport
            - terraform-provider-readiness/internal/expr
            - terraform-provider-readiness/internal/gcp
          deny:
            - pkg: terraform-provider-readiness/internal
              desc: what needs both Google and Kubernetes belongs in gke
        gcp-client:
          files: ["**/internal/gcp/*.go", "**/internal/gcp/resourcename/**", "!$test"]
          list-mode: lax
          allow:
            - terraform-provider-readiness/internal/input
            - terraform-provider-readiness/internal/wait
            - terraform-provider-readiness/internal/neterr
            - terraform-provider-readiness/internal/transport
            - terraform-provider-readiness/internal/gcp/resourcename
          deny:
            - pkg: terraform-provider-readiness/internal
              desc: the client knows no probe
        kube-probes:
          files: ["**/internal/kube/*/**", "!**/internal/kube/kubetest/**", "!$test"]
          list-mode: lax
          allow:
            - terraform-provider-readiness/internal/input
            - terraform-provider-readiness/internal/wait
            - terraform-provider-readiness/internal/neterr
            - terraform-provider-readiness/internal/transport
            - terraform-provider-readiness/internal/expr
            - terraform-provider-readiness/internal/kube
          deny:
            - pkg: terraform-provider-readiness/internal
              desc: what needs both Google and Kubernetes belongs in gke
            - pkg: k8s.io/client-go/kubernetes
              desc: the typed clientset is large, and the dynamic client does its work
        kube-track:
          files: ["**/internal/kube/track/**", "!$test"]
          list-mode: lax
          allow:
            - terraform-provider-readiness/internal/wait
            - terraform-provider-readiness/internal/kube$
          deny:
            - pkg: terraform-provider-readiness/internal
              desc: track keeps objects current, and does not judge them
        kube-client:
          files: ["**/internal/kube/*.go", "!$test"]
          list-mode: lax
          allow:
            - terraform-provider-readiness/internal/input
            - terraform-provider-readiness/internal/wait
            - terraform-provider-readiness/internal/neterr
            - terraform-provider-readiness/internal/transport
            - terraform-provider-readiness/internal/kube/apiserver
            - terraform-provider-readiness/internal/kube/connection
            - terraform-provider-readiness/internal/kube/manifest
            - terraform-provider-readiness/internal/kube/status
          deny:
            - pkg: terraform-provider-readiness/internal
              desc: the client knows no probe
            - pkg: k8s.io/client-go/kubernetes
              desc: the typed clientset is large, and the dynamic client does its work
        kube-connection:
          files: ["**/internal/kube/apiserver/**", "**/internal/kube/connection/**", "**/internal/kube/program/**", "**/internal/kube/relay/**", "!$test"]
          list-mode: lax
          allow:
            - terraform-provider-readiness/internal/input
            - terraform-provider-readiness/internal/wait
            - terraform-provider-readiness/internal/neterr
            - terraform-provider-readiness/internal/transport
            - terraform-provider-readiness/internal/kube/apiserver
            - terraform-provider-readiness/internal/kube/connection
            - terraform-provider-readiness/internal/kube/program
          deny:
            - pkg: terraform-provider-readiness/internal
              desc: the relay needs only a connection
        pure:
          files: ["**/internal/kube/status/**", "**/internal/kube/manifest/**", "**/internal/expr/**", "!$test"]
          list-mode: lax
          allow:
            - terraform-provider-readiness/internal/input
            - terraform-provider-readiness/internal/wait
            - terraform-provider-readiness/internal/expr
            - terraform-provider-readiness/internal/kube/status
          deny:
            - pkg: terraform-provider-readiness/internal
              desc: these packages parse and evaluate, and never fetch
            - pkg: net/http
              desc: these packages parse and evaluate, and never fetch
            - pkg: k8s.io/client-go
              desc: these packages parse and evaluate, and never fetch
        netprobe:
          files: ["**/internal/netprobe/**", "!$test"]
          list-mode: lax
          allow:
            - terraform-provider-readiness/internal/input
            - terraform-provider-readiness/internal/wait
            - terraform-provider-readiness/internal/neterr
            - terraform-provider-readiness/internal/transport
            - terraform-provider-readiness/internal/expr
          deny:
            - pkg: terraform-provider-readiness/internal
              desc: imports point down
        transport:
          files: ["**/internal/transport/**", "!$test"]
          list-mode: lax
          allow:
            - terraform-provider-readiness/internal/wait
            - terraform-provider-readiness/internal/neterr
          deny:
            - pkg: terraform-provider-readiness/internal
              desc: the transport knows no client
        bottom:
          files: ["**/internal/neterr/**", "**/internal/wait/**", "**/internal/input/**", "!$test"]
          list-mode: lax
          allow:
            - terraform-provider-readiness/internal/input
            - terraform-provider-readiness/internal/wait
          deny:
            - pkg: terraform-provider-readiness/internal
              desc: imports point down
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
