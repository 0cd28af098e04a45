action "readiness_http" "api" {
  config {
    url = "https://api.example.com/healthz"
  }
}

# The seed data is loaded only once the API answers.
resource "terraform_data" "seed" {
  lifecycle {
    action_trigger {
      events  = [before_create]
      actions = [action.readiness_http.api]
    }
  }
}
