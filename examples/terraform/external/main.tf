# Runs sizer on every plan, so there is no file to keep up to date.

terraform {
  required_providers {
    external = { source = "registry.terraform.io/hashicorp/external" }
  }
}

variable "overrides" {
  description = "Paths and values, as for --set."
  type        = map(string)
  default     = {}
}

data "external" "sizer" {
  program = ["sizer", "external"]
  query   = merge(var.overrides, { workload = "${path.module}/../workload.yaml" })
}

locals {
  engines = jsondecode(data.external.sizer.result.json).edge.service_engine
}

resource "terraform_data" "engine" {
  count = local.engines.nodes
  input = {
    vcpu       = local.engines.vcpu
    memory_mib = local.engines.memory_mib
  }
}

# Terraform hides a data source's stderr.
output "sizer_warnings" {
  value = data.external.sizer.result.warnings
}
