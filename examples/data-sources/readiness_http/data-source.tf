# Holds every run until Vault is unsealed. A standby answers 429.
data "readiness_http" "vault" {
  url              = "https://vault.example.com:8200/v1/sys/health"
  status_codes     = [200, 429]
  follow_redirects = false
}
