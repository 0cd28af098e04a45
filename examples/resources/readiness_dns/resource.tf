resource "google_dns_managed_zone" "main" {
  name     = "example-com"
  dns_name = "example.com."
}

resource "google_dns_record_set" "shop" {
  managed_zone = google_dns_managed_zone.main.name
  name         = "shop.example.com."
  type         = "A"
  ttl          = 300
  rrdatas      = ["192.0.2.7"]
}

resource "readiness_dns" "shop" {
  name        = google_dns_record_set.shop.name
  type        = google_dns_record_set.shop.type
  expected    = google_dns_record_set.shop.rrdatas
  nameservers = google_dns_managed_zone.main.name_servers
}

# Google checks the record before it issues the certificate.
resource "google_compute_managed_ssl_certificate" "shop" {
  name = "shop"

  managed {
    domains = ["shop.example.com"]
  }

  depends_on = [readiness_dns.shop]
}
