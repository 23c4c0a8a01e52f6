# One copy of the plan in each site. It applies offline, since terraform_data stands in for the VMs.
#   sizer plan ../../vsphere.yaml -o sizing.auto.tfvars.json
#   terraform init && terraform plan -out tfplan

variable "sizing" {
  description = "From `sizer plan`, by service and role. Its figures are for one site."
  type        = map(map(object({ nodes = number, vcpu = number, memory_mib = number })))
}

variable "pools" {
  description = "The hosts that each site must have."
  type        = map(object({ hosts = number }))
}

module "frankfurt" {
  source = "./site"
  sizing = var.sizing
}

module "dublin" {
  source = "./site"
  sizing = var.sizing
}
