# No default: Terraform accepts an empty pipe, and would then plan with it.
variable "sizing" {
  description = "From `sizer plan --format tfvars` or `--format hcl`, by service and role."
  type = map(map(object({
    nodes          = number
    nodes_per_zone = number
    vcpu           = number
    memory_mib     = number
    disk_gb        = number
    scale_out      = string
    machine        = string
    settings       = map(string)
    autoscale = optional(object({
      min_nodes          = number
      max_nodes          = number
      target_utilization = number
      average_nodes      = number
    }))
  })))
}
