variable "sizing" {
  type = map(map(object({ nodes = number, vcpu = number, memory_mib = number })))
}

resource "terraform_data" "engine" {
  count = var.sizing.edge.service_engine.nodes
  input = {
    vcpu       = var.sizing.edge.service_engine.vcpu
    memory_mib = var.sizing.edge.service_engine.memory_mib
  }
}

resource "terraform_data" "identity_server" {
  count = var.sizing.sso.identity_server.nodes
  input = {
    vcpu       = var.sizing.sso.identity_server.vcpu
    memory_mib = var.sizing.sso.identity_server.memory_mib
  }
}

resource "terraform_data" "access_gateway" {
  count = var.sizing.sso.access_gateway.nodes
  input = {
    vcpu       = var.sizing.sso.access_gateway.vcpu
    memory_mib = var.sizing.sso.access_gateway.memory_mib
  }
}
