# What each Terraform resource is sure to run. docs/reference/resource-types.md describes the keys.
# A terraform/resources.yaml in a folder of profiles adds to these.
format_version: 1
resources:
  # Avi, from vmware/terraform-provider-avi at dded6fb
  avi_serviceenginegroup:
    nodes: min_scaleout_per_vs
    ceiling: [max_scaleout_per_vs, max_se]
    vcpu: vcpus_per_se
    memory_mib: memory_per_se
    disk_gb: disk_per_se
    most_vcpu: max_num_se_dps
    ha: active-active
    resizes_only_new_nodes: true
    defaults:
      min_scaleout_per_vs: 1
      max_scaleout_per_vs: 4
      max_se: 10
      vcpus_per_se: 1
      memory_per_se: 2048
      connection_memory_percentage: 50
    variants:
      - &legacy
        when: {ha_mode: HA_MODE_LEGACY_ACTIVE_STANDBY}
        because: it is a legacy active/standby pair, whatever its scale-out says
        ha: active-standby
        nodes: 2
        ceiling: [2, max_se]
      - {<<: *legacy, when: {active_standby: true}}
      - {when: {instance_flavor: "*"}, because: instance_flavor sets its size, machine: instance_flavor, vcpu: [], memory_mib: []}
      - {when: {dedicated_dispatcher_core: true}, because: a dedicated dispatcher core does no TLS work, reserved_vcpu: 1}
      - when: {dedicated_dispatcher_core: true, num_dispatcher_cores: &above_zero "[1-9]*"}   # 0 is automatic
        reserved_vcpu: num_dispatcher_cores
      - {when: {se_bandwidth_type: SE_BANDWIDTH_25M}, because: its bandwidth licence is for 25 Mb/s, most_link_mbps: 25}
      - {when: {se_bandwidth_type: SE_BANDWIDTH_200M}, because: its bandwidth licence is for 200 Mb/s, most_link_mbps: 200}
      - {when: {se_bandwidth_type: SE_BANDWIDTH_1000M}, because: its bandwidth licence is for 1 Gb/s, most_link_mbps: 1000}
      - {when: {se_bandwidth_type: SE_BANDWIDTH_10000M}, because: its bandwidth licence is for 10 Gb/s, most_link_mbps: 10000}
    risks:
      - {when: {se_dp_isolation: true}, warn: se_dp_isolation keeps some cores from carrying traffic}
      - {when: {use_hyperthreaded_cores: false}, warn: use_hyperthreaded_cores leaves any hyper-threads idle}
      - {when: {os_reserved_memory: *above_zero}, warn: os_reserved_memory takes memory from connections}
      - {when: {extra_shared_config_memory: *above_zero}, warn: extra_shared_config_memory takes memory from connections}

  vsphere_virtual_machine:
    vcpu: num_cpus
    memory_mib: memory
    disks_gb: disk[*].size
    most_memory_mib: memory_limit
    host: host_system_id
    known_by: {vsphere_vm: [id, uuid]}
    risks:
      - {when: {cpu_limit: *above_zero}, warn: cpu_limit holds its CPU to a number of MHz}

  # AWS, from real plans of its provider
  aws_instance:
    machine: instance_type
    cores: cpu_options[0].core_count
    threads_per_core: cpu_options[0].threads_per_core
    disks_gb: ["root_block_device[0].volume_size", "ebs_block_device[*].volume_size"]
    known_by: {instance: id}
    links:
      - &template
        block: launch_template[0]
        resource: aws_launch_template
        keys: {id: id, name: name}
        machine: instance_type
        cores: cpu_options[0].core_count
        threads_per_core: cpu_options[0].threads_per_core
        versions: {version: latest_version}
        named_versions: {$Default: default_version}
        defaults: {version: $Default}
        risks:
          - &spot
            when: {"instance_market_options[0].market_type": spot}
            warn: its nodes are spot instances, which can be taken away at any time
    zones:
      - {names: availability_zone}
      - &subnet {through: subnet_id, resource: aws_subnet, keys: id, names: availability_zone, one_each: true}
    variants:   # the provider had these two until its version 6
      - {when: {cpu_core_count: *above_zero}, cores: cpu_core_count}
      - {when: {cpu_threads_per_core: *above_zero}, threads_per_core: cpu_threads_per_core}
    risks: [*spot]

  aws_autoscaling_group:
    nodes: min_size   # scaling may take desired_capacity down to this
    desired: desired_capacity
    ceiling: max_size
    known_by: {group: [name, id]}
    options:
      each: mixed_instances_policy[0].launch_template[0].override[*]
      machine: instance_type
      links:
        - &specification
          <<: *template
          block: launch_template_specification[0]
          keys: {launch_template_id: id, launch_template_name: name}
      only_if: {"instance_requirements[0]": []}   # it leaves the type open
    links:
      - {<<: *specification, block: "mixed_instances_policy[0].launch_template[0].launch_template_specification[0]"}
      - *template
      - resource: aws_launch_configuration
        keys: {launch_configuration: [name, id]}
        machine: instance_type
        risks: [{<<: *spot, when: {spot_price: "*"}}]
    only_if:   # otherwise the sizes count something other than nodes
      desired_capacity_type: [units]
      mixed_instances_policy[0].launch_template[0].override[*].weighted_capacity: [1]
    zones:
      - {names: "availability_zones[*]"}
      - {<<: *subnet, through: "vpc_zone_identifier[*]"}
    stalls:
      - {when: {"suspended_processes[*]": AlarmNotification}, because: "has AlarmNotification suspended, so it runs no scaling policy"}
      - {when: {"suspended_processes[*]": Launch}, because: has Launch suspended}
    risks:
      - {when: {"suspended_processes[*]": Launch}, warn: "Launch is suspended, so it starts no node and replaces none"}
      - when: {"suspended_processes[*]": AddToLoadBalancer}
        warn: AddToLoadBalancer is suspended, so a new node gets no traffic
      - when:
          mixed_instances_policy[0].instances_distribution[0].on_demand_percentage_above_base_capacity: ["?", "??"]
        warn: some of its nodes may be spot instances, which can be taken away at any time

  aws_eks_node_group:
    nodes: scaling_config[0].min_size
    desired: scaling_config[0].desired_size
    ceiling: scaling_config[0].max_size
    machine: instance_types[*]
    default_machine: t3.medium
    known_by: {group: "resources[0].autoscaling_groups[0].name"}
    links: [*template]
    zones:
      - {<<: *subnet, through: "subnet_ids[*]"}
    risks: [{<<: *spot, when: {capacity_type: SPOT}}]

  # Azure, from hashicorp/terraform-provider-azurerm at 69697b7
  azurerm_linux_virtual_machine:
    machine: size
    disks_gb: os_disk[0].disk_size_gb
    known_by: {virtual_machine: id}
    zones:
      - {names: zone}
      - &proximity
        {through: proximity_placement_group_id, resource: azurerm_proximity_placement_group, keys: id, names: zone, one_each: true}
    risks:
      - &azure_spot {<<: *spot, when: {priority: Spot}}
  azurerm_windows_virtual_machine: {extends: azurerm_linux_virtual_machine}

  azurerm_linux_virtual_machine_scale_set:
    nodes: instances
    machine: sku
    disks_gb: ["os_disk[0].disk_size_gb", "data_disk[*].disk_size_gb"]
    defaults: {instances: 0}
    known_by: {scale_set: id}
    zones:
      - {when: {zone_balance: true}, names: "zones[*]"}
      - {names: "zones[*]", at_most: true}
      - *proximity
    risks: [*azure_spot]
  azurerm_windows_virtual_machine_scale_set: {extends: azurerm_linux_virtual_machine_scale_set}

  azurerm_kubernetes_cluster_node_pool:
    nodes: node_count
    desired: node_count
    machine: vm_size
    max_pods: [{path: max_pods}]
    zones: [{names: "zones[*]", at_most: true}]
    variants:
      - &autoscaled {when: {auto_scaling_enabled: true}, nodes: min_count, ceiling: max_count}
      - {<<: *autoscaled, when: {enable_auto_scaling: true}}   # its name until the provider's version 4
    risks: [*azure_spot]

  azurerm_kubernetes_cluster:   # its default pool
    nodes: default_node_pool[0].node_count
    desired: default_node_pool[0].node_count
    machine: default_node_pool[0].vm_size
    max_pods: [{path: "default_node_pool[0].max_pods"}]
    zones: [{names: "default_node_pool[0].zones[*]", at_most: true}]
    variants:
      - &default_pool_autoscaled
        when: {"default_node_pool[0].auto_scaling_enabled": true}
        nodes: default_node_pool[0].min_count
        ceiling: default_node_pool[0].max_count
      - {<<: *default_pool_autoscaled, when: {"default_node_pool[0].enable_auto_scaling": true}}

  # Google Cloud, from hashicorp/terraform-provider-google at e03b762
  google_compute_instance:
    machine: machine_type
    sized_names: &custom ["*custom-{vcpu}-{memory_mib}", "*custom-{vcpu}-{memory_mib}-ext"]
    cores: advanced_machine_features[0].visible_core_count
    threads_per_core: advanced_machine_features[0].threads_per_core
    disks_gb: boot_disk[0].initialize_params[0].size
    known_by: {compute_instance: [name, id, self_link]}
    defaults: &default_zone {zone: the provider's own}
    zones: [{names: zone}]
    variants:
      - when: {desired_status: [TERMINATED, SUSPENDED]}
        because: its desired_status leaves it stopped
        nodes: 0
      - {when: {"attached_disk[*]": "*"}, disks_gb: []}
    risks: &google_risks
      - {<<: *spot, when: {"scheduling[0].preemptible": true}}
      - {<<: *spot, when: {"scheduling[0].provisioning_model": SPOT}}
      - {when: {"scheduling[0].max_run_duration[0]": "*"}, warn: max_run_duration ends its nodes after a time}
      - {when: {"scheduling[0].termination_time": "*"}, warn: termination_time ends its nodes}
      - {when: {"resource_policies[*]": "*"}, warn: resource_policies may hold a schedule that stops its nodes}

  google_compute_instance_group_manager:
    nodes: target_size
    sized_names: *custom
    defaults: {<<: *default_zone, target_size: 0}
    known_by: {manager: [id, self_link, name]}
    options:
      each: version[*]
      links:
        - &instance_template
          resource: google_compute_instance_template
          keys: {instance_template: [id, self_link, self_link_unique, name]}
          machine: machine_type
          cores: advanced_machine_features[0].visible_core_count
          threads_per_core: advanced_machine_features[0].threads_per_core
          risks: *google_risks
        - {<<: *instance_template, resource: google_compute_region_instance_template}
    zones: [{names: zone}, {}]   # one zone, even where its name isn't known

  google_compute_region_instance_group_manager:
    extends: google_compute_instance_group_manager
    machine: instance_flexibility_policy[0].instance_selections[*].machine_types[*]
    zones:
      - {when: {distribution_policy_target_shape: ANY_SINGLE_ZONE}}
      - {when: {distribution_policy_target_shape: [BALANCED, ANY]}, names: "distribution_policy_zones[*]", at_most: true}
      - {when: {"update_policy[0].instance_redistribution_type": NONE}, names: "distribution_policy_zones[*]", at_most: true}
      - {names: "distribution_policy_zones[*]"}
    risks:
      - {when: {distribution_policy_target_shape: ANY}, warn: "its shape is ANY, so every node may be in one zone"}

  google_container_node_pool:
    nodes: [node_count, initial_node_count]
    desired: node_count
    per_zone: true
    machine: node_config[0].machine_type
    default_machine: e2-medium
    max_pods:
      - {path: max_pods_per_node}
      - {path: default_max_pods_per_node, through: cluster, resource: google_container_cluster, keys: [id, name]}
    sized_names: *custom
    threads_per_core: node_config[0].advanced_machine_features[0].threads_per_core
    defaults: {"autoscaling[0].min_node_count": 0, "autoscaling[0].total_min_node_count": 0}
    zones:
      - {names: "node_locations[*]"}
      - &cluster {through: cluster, resource: google_container_cluster, keys: [id, name], names: "node_locations[*]"}
      - &zonal {when: {location: "*-*-?"}, names: location}
      - {<<: [*zonal, *cluster]}
    variants:
      - when: {"autoscaling[0]": "*"}
        nodes: autoscaling[0].min_node_count
        ceiling: autoscaling[0].max_node_count
      - when: {"autoscaling[0].total_max_node_count": *above_zero}
        nodes: autoscaling[0].total_min_node_count
        ceiling: autoscaling[0].total_max_node_count
        desired: []   # node_count is for each zone, unlike these
        per_zone: false
    risks:
      - {<<: *spot, when: {"node_config[0].preemptible": true}}
      - {<<: *spot, when: {"node_config[0].spot": true}}
      - {when: {"node_config[0].max_run_duration": "*"}, warn: max_run_duration ends its nodes after a time}
      - {when: {"autoscaling[0].location_policy": ANY}, warn: "its location_policy is ANY, so every node may be in one zone"}

  # Kubernetes. These are converted to manifests, as are the provider's other resources.
  kubernetes_deployment: {extends: Deployment, nodes: "spec[0].replicas", defaults: {kind: Deployment}}
  kubernetes_deployment_v1: {extends: kubernetes_deployment}
  kubernetes_stateful_set: {extends: StatefulSet, nodes: "spec[0].replicas", defaults: {kind: StatefulSet}}
  kubernetes_stateful_set_v1: {extends: kubernetes_stateful_set}

  helm_release:
    refuse: >-
      a Helm release holds no sizes; pass --against the output of `helm template`,
      and write `kubernetes: KIND/NAME` in place of this address

changers:
  vsphere anti-affinity:
    resource: vsphere_compute_cluster_vm_anti_affinity_rule
    points_with: {vsphere_vm: "virtual_machine_ids[*]"}
    unless: {enabled: false}
    separates_hosts: true

  aws schedule:
    resource: aws_autoscaling_schedule
    points_with: {group: autoscaling_group_name}
    nodes: [min_size, max_size]
    ceiling: max_size
    defaults: {min_size: 0, max_size: 0}   # -1 leaves one as it is
    because: is a schedule that shrinks it
  aws scaling policy:
    resource: aws_autoscaling_policy
    points_with: {group: autoscaling_group_name}
    unless: {enabled: false}
    cpu_targets:
      - each: target_tracking_configuration[0]
        when: {"predefined_metric_specification[0].predefined_metric_type": ASGAverageCPUUtilization}
        percent: target_value
  aws instance state:
    resource: aws_ec2_instance_state
    points_with: {instance: instance_id}
    when: {state: stopped}
    nodes: 0
    because: leaves it stopped
  aws volume: {resource: aws_volume_attachment, points_with: {instance: instance_id}, adds_disk: true}

  azure autoscale:
    resource: azurerm_monitor_autoscale_setting
    points_with: {scale_set: target_resource_id}
    unless: {enabled: false}
    replaces_count: true
    nodes: profile[*].capacity[0].minimum
    ceiling: profile[*].capacity[0].maximum
    because: &scales is an autoscaler that sets its count
    stalls: [{each: "profile[*]", when: {"rule[0]": []}, because: has a profile with no rule}]
    cpu_targets:
      - each: profile[*].rule[*].metric_trigger[0]
        when: {metric_name: Percentage CPU, operator: "GreaterThan*"}
        percent: threshold
  azure shutdown:
    resource: azurerm_dev_test_global_vm_shutdown_schedule
    points_with: {virtual_machine: virtual_machine_id}
    unless: {enabled: false}
    nodes: 0
    because: is a schedule that leaves it stopped
  azure disk:
    {resource: azurerm_virtual_machine_data_disk_attachment, points_with: {virtual_machine: virtual_machine_id}, adds_disk: true}

  google autoscaler:
    resource: [google_compute_autoscaler, google_compute_region_autoscaler]
    points_with: {manager: target}
    unless: {"autoscaling_policy[0].mode": "OFF"}
    replaces_count: true
    nodes: autoscaling_policy[0].min_replicas
    ceiling: autoscaling_policy[0].max_replicas
    because: *scales
    cpu_targets: [{share: "autoscaling_policy[0].cpu_utilization[0].target"}]
  google policy:
    resource: google_compute_resource_policy_attachment
    points_with: {compute_instance: instance}
    warn: attaches a policy, which may be a schedule that stops it
  google disk: {resource: google_compute_attached_disk, points_with: {compute_instance: instance}, adds_disk: true}
