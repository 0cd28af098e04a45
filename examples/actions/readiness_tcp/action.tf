action "readiness_tcp" "database" {
  config {
    host = "db.internal.example.com"
    port = 5432
  }
}

# The migration starts only once the port is open.
resource "terraform_data" "migration" {
  lifecycle {
    action_trigger {
      events  = [before_create]
      actions = [action.readiness_tcp.database]
    }
  }
}
