data "readiness_dns" "mail" {
  name = "example.com"
  type = "MX"
}

output "mail_servers" {
  value = data.readiness_dns.mail.records
}
