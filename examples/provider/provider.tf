terraform {
  required_providers {
    readiness = {
      source  = "terraform.local/readiness/readiness"
      version = "0.3.0"
    }
  }
}

# Optional: a shell that is set up for hashicorp/google needs no block.
provider "readiness" {
  google {
    project = "my-project"
    region  = "europe-west1"
  }
}
