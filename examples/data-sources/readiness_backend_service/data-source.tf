data "readiness_backend_service" "internal" {
  backend_service = "internal-api"
  project         = "my-project"
  region          = "us-central1"
}
