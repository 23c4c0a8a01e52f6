# Applies offline: terraform_data stands in for the machines.
#   sizer plan ../workload.yaml --format tfvars -o sizing.auto.tfvars.json
#   terraform init && terraform apply

locals {
  engines = var.sizing.edge.service_engine
}

resource "terraform_data" "engine" {
  count = local.engines.nodes
  input = {
    vcpu       = local.engines.vcpu
    memory_mib = local.engines.memory_mib
  }
}
