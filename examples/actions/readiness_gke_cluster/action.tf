variable "cluster_id" {
  type = string
}

action "readiness_gke_cluster" "idle" {
  config {
    cluster  = var.cluster_id
    endpoint = "none"
  }
}

# GKE refuses a new pool while certain other operations run.
resource "google_container_node_pool" "batch" {
  name    = "batch"
  cluster = var.cluster_id

  lifecycle {
    action_trigger {
      events  = [before_create]
      actions = [action.readiness_gke_cluster.idle]
    }
  }
}
