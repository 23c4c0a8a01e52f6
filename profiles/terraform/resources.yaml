# Which attribute of a Terraform resource holds what. docs/terraform.md describes the keys.
# A terraform/resources.yaml in a folder of profiles adds to these.
format_version: 1
resources:
  avi_serviceenginegroup:
    nodes: min_scaleout_per_vs
    ceiling: [max_scaleout_per_vs, max_se]
    vcpu: vcpus_per_se
    memory_mib: memory_per_se
    disk_gb: disk_per_se
    defaults:   # from vmware/terraform-provider-avi at dded6fb
      min_scaleout_per_vs: 1
      max_scaleout_per_vs: 4
      max_se: 10
      vcpus_per_se: 1
      memory_per_se: 2048
      connection_memory_percentage: 50
      ha_mode: HA_MODE_SHARED

  vsphere_virtual_machine:
    vcpu: num_cpus
    memory_mib: memory

  aws_instance:
    machine: instance_type
    links:
      - &template
        block: launch_template[0]
        resource: aws_launch_template
        keys: {id: id, name: name}
        machine: instance_type
        versions: {version: latest_version}

  aws_autoscaling_group:
    nodes: min_size   # scaling may take desired_capacity down to this
    ceiling: max_size
    machine: mixed_instances_policy[0].launch_template[0].override[*].instance_type
    links:
      - <<: *template
        block: mixed_instances_policy[0].launch_template[0].launch_template_specification[0]
        keys: {launch_template_id: id, launch_template_name: name}
      - *template
      - {resource: aws_launch_configuration, keys: {launch_configuration: name}, machine: instance_type}
    only_if:   # otherwise the sizes count something other than nodes, or the type is left open
      desired_capacity_type: [units]
      mixed_instances_policy[0].launch_template[0].override[*].weighted_capacity: [1]
      mixed_instances_policy[0].launch_template[0].override[*].instance_requirements[0]: []

  kubernetes_deployment: &deployment
    nodes: spec[0].replicas
    containers: spec[0].template[0].spec[0].container
    vcpu: ["resources[0].requests.cpu", "resources[0].limits.cpu"]
    memory_bytes: ["resources[0].requests.memory", "resources[0].limits.memory"]

  kubernetes_deployment_v1: *deployment
