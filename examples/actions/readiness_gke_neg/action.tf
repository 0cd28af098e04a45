action "readiness_gke_neg" "web" {
  config {
    kubernetes {
      gke {
        cluster = "projects/my-project/locations/us-central1/clusters/main"
      }
    }

    namespace     = "shop"
    service       = "web"
    port          = 80
    min_endpoints = 2
  }
}

# Traffic is switched over only once two Pods are in the NEGs.
resource "terraform_data" "cutover" {
  lifecycle {
    action_trigger {
      events  = [before_create]
      actions = [action.readiness_gke_neg.web]
    }
  }
}
