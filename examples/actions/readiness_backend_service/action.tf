action "readiness_backend_service" "web" {
  config {
    backend_service = "projects/my-project/global/backendServices/web"
    min_healthy     = 2
  }
}

# Traffic is switched over only once two endpoints are healthy.
resource "terraform_data" "cutover" {
  lifecycle {
    action_trigger {
      events  = [before_create]
      actions = [action.readiness_backend_service.web]
    }
  }
}
