action "readiness_dns" "proof" {
  config {
    name     = "example.com"
    type     = "TXT"
    expected = ["site-verification=abc123"]
  }
}

# The domain is claimed only once the proof can be seen.
resource "terraform_data" "claim" {
  lifecycle {
    action_trigger {
      events  = [before_create]
      actions = [action.readiness_dns.proof]
    }
  }
}
