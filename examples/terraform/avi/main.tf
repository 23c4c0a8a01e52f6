# Add ../variables/variables.tf and your own provider block. To gate it:
#   proposed: {service_engine: {terraform: avi_serviceenginegroup.edge}}

locals {
  # It has instance_flavor only with `machines`, and ha_mode only with `ha: active-standby`.
  settings = var.sizing.edge.service_engine.settings
}

resource "avi_serviceenginegroup" "edge" {
  name                         = "edge"
  vcpus_per_se                 = local.settings.vcpus_per_se
  memory_per_se                = local.settings.memory_per_se
  disk_per_se                  = local.settings.disk_per_se
  connection_memory_percentage = local.settings.connection_memory_percentage
  app_cache_percent            = local.settings.app_cache_percent
  app_learning_memory_percent  = local.settings.app_learning_memory_percent
  max_se                       = local.settings.max_se
  min_scaleout_per_vs          = local.settings.min_scaleout_per_vs
  max_scaleout_per_vs          = local.settings.max_scaleout_per_vs
  buffer_se                    = local.settings.buffer_se
  instance_flavor              = lookup(local.settings, "instance_flavor", null)
  ha_mode                      = lookup(local.settings, "ha_mode", null)
}
