resource "google_project_service" "api" {
  for_each = toset(["compute.googleapis.com", "container.googleapis.com"])
  service  = each.key
}

resource "readiness_google_access" "apis" {
  services = [for api in google_project_service.api : api.id]
}

resource "google_compute_network" "main" {
  name = "main"

  depends_on = [readiness_google_access.apis]
}
