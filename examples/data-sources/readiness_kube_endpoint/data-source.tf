# Holds every run until the cluster answers.
data "readiness_kube_endpoint" "staging" {
  kubernetes {
    config_path    = "~/.kube/config"
    config_context = "staging"
  }

  stable_for = "0s"
}
