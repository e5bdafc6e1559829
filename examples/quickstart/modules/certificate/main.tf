# An ordinary Terraform module: a private key, and a certificate that it signs.

terraform {
  required_providers {
    tls = { source = "hashicorp/tls", version = "~> 4.0" }
  }
}

variable "hosts" {
  description = "The DNS names that it is for. The first is its common name."
  type        = list(string)

  validation {
    condition     = length(var.hosts) > 0
    error_message = "Name at least one host."
  }
}

variable "days" {
  description = "How long it is valid."
  type        = number
  default     = 30
  nullable    = false

  validation {
    condition     = var.days >= 1 && var.days <= 90
    error_message = "A certificate is valid for 1 to 90 days."
  }
}

variable "owner" {
  description = "Whose it is."
  type        = object({ organization = string, country = optional(string, "NL") })
  default     = null
}

resource "tls_private_key" "this" {
  algorithm = "ED25519"
}

resource "tls_self_signed_cert" "this" {
  private_key_pem       = tls_private_key.this.private_key_pem
  dns_names             = var.hosts
  validity_period_hours = 24 * var.days
  allowed_uses          = ["digital_signature", "server_auth"]

  subject {
    common_name  = var.hosts[0]
    organization = try(var.owner.organization, null)
    country      = try(var.owner.country, null)
  }
}

output "subject" {
  description = "Its common name, and then its owner's country if it has one."
  value       = join(", ", compact([tls_self_signed_cert.this.subject[0].common_name, tls_self_signed_cert.this.subject[0].country]))
}

output "certificate" {
  description = "In PEM."
  value       = tls_self_signed_cert.this.cert_pem
}

output "key" {
  description = "In PEM."
  value       = tls_private_key.this.private_key_pem
  sensitive   = true
}
