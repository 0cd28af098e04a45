terraform {
  required_providers {
    helm      = { source = "hashicorp/helm" }
    kubectl   = { source = "alekc/kubectl" }
    readiness = { source = "terraform.local/readiness/readiness", version = "0.3.0" }
  }
}

variable "kubeconfig" {
  description = "The path of a kubeconfig whose current context is the cluster to use."
  type        = string
}

provider "helm" {
  kubernetes = { config_path = var.kubeconfig }
}

provider "kubectl" {
  config_path = var.kubeconfig
}

provider "readiness" {
  kubernetes {
    config_path = var.kubeconfig
  }
}

locals {
  issuer = {
    apiVersion = "cert-manager.io/v1"
    kind       = "ClusterIssuer"
    metadata   = { name = "self-signed" }
    spec       = { selfSigned = {} }
  }
}

resource "helm_release" "cert_manager" {
  name             = "cert-manager"
  repository       = "https://charts.jetstack.io"
  chart            = "cert-manager"
  namespace        = "cert-manager"
  create_namespace = true

  set = [
    { name = "crds.enabled", value = "true" },
    # The gate below does the work of this Job.
    { name = "startupapicheck.enabled", value = "false" },
  ]
}

# Passes once the kind is served and the webhook admits this very issuer, in a dry run.
resource "readiness_kube_admission" "cert_manager" {
  webhooks = ["webhook.cert-manager.io"]
  yaml     = yamlencode(local.issuer)
  triggers = helm_release.cert_manager.metadata.revision
}

# Not kubernetes_manifest, which needs the CRD when it plans.
resource "kubectl_manifest" "issuer" {
  yaml_body  = yamlencode(local.issuer)
  depends_on = [readiness_kube_admission.cert_manager]
}

resource "readiness_kube_object" "issuer" {
  api_version = local.issuer.apiVersion
  kind        = local.issuer.kind
  name        = local.issuer.metadata.name
  triggers    = [kubectl_manifest.issuer.uid, local.issuer.spec]
}

output "issuer" {
  description = "The issuer's name, known once it can issue."
  value       = local.issuer.metadata.name
  depends_on  = [readiness_kube_object.issuer]
}
