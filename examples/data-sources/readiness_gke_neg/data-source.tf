data "readiness_gke_neg" "web" {
  kubernetes {
    gke {
      cluster = "projects/my-project/locations/us-central1/clusters/main"
    }
  }

  namespace = "shop"
  service   = "web"
  port      = 80
}

output "negs_by_zone" {
  value = data.readiness_gke_neg.web.self_links
}
