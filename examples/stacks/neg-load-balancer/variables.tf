variable "project" {
  type = string
}

variable "cluster" {
  type = string
}

variable "location" {
  type = string
}

variable "network" {
  type    = string
  default = "default"
}

variable "namespace" {
  type    = string
  default = "default"
}

variable "name" {
  type    = string
  default = "web"
}
