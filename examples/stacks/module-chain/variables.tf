variable "project" {
  type = string
}

variable "region" {
  type    = string
  default = "us-central1"
}

variable "namespace" {
  type    = string
  default = "default"
}

variable "name" {
  type    = string
  default = "shop"
}
