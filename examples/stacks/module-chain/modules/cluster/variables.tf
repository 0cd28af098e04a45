variable "after" {
  description = "The gate to wait for. Only the dependency counts, not the value."
  type        = string
}

variable "name" {
  type = string
}

variable "region" {
  type = string
}

variable "network" {
  type = string
}

variable "subnetwork" {
  type = string
}
