data "readiness_tcp" "database" {
  host = "db.internal.example.com"
  port = 5432

  timeouts {
    read = "2m"
  }
}
