variable "metrics_server_yaml" {
  description = "The text of the release's components.yaml."
  type        = string
}

resource "kubectl_manifest" "metrics_server" {
  for_each = {
    for text in split("\n---\n", var.metrics_server_yaml) :
    "${yamldecode(text).kind}/${yamldecode(text).metadata.name}" => text
  }

  yaml_body = each.value
}

# Checks the cluster against the whole file, whatever the loop above made of it.
resource "readiness_kube_manifest" "metrics_server" {
  kubernetes {
    gke {
      cluster  = "main"
      location = "us-central1"
    }
  }

  yaml = var.metrics_server_yaml

  depends_on = [kubectl_manifest.metrics_server]
}
