action "readiness_compute_unused" "old_neg" {
  config {
    resources = ["projects/my-project/zones/us-central1-a/networkEndpointGroups/web"]
    until     = "gone"
  }
}

# A Service that asks for the same NEG name is created only once the old NEG has gone.
resource "terraform_data" "service" {
  lifecycle {
    action_trigger {
      events  = [before_create]
      actions = [action.readiness_compute_unused.old_neg]
    }
  }
}
