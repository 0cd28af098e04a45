variable "network_id" {
  type = string
}

action "readiness_network_peering" "services" {
  config {
    network = var.network_id
  }
}

resource "google_redis_instance" "cache" {
  name               = "cache"
  memory_size_gb     = 1
  authorized_network = var.network_id
  connect_mode       = "PRIVATE_SERVICE_ACCESS"

  lifecycle {
    action_trigger {
      events  = [before_create]
      actions = [action.readiness_network_peering.services]
    }
  }
}
