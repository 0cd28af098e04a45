variable "health_url" {
  type = string
}

action "readiness_http" "api" {
  config {
    url = var.health_url
  }
}

resource "terraform_data" "client" {
  lifecycle {
    action_trigger {
      events  = [before_create]
      actions = [action.readiness_http.api]
    }
  }
}
