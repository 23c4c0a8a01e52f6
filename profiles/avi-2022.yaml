format_version: 1
name: avi-2022
title: Avi Service Engines, newer figures
doc: >-
  Avi (NSX Advanced Load Balancer), by the rates and limits of 2022. It takes every input of the profile avi.
  The source names no hardware, and says nothing of memory or disk, so those figures are still avi's.
architectures: [amd64]

sources:
  reference:
    title: Tanzu for Kubernetes Operations on vSphere, reference design
    publisher: VMware
    year: 2022
    tested_on: a virtual machine; no hardware is named
    reference: vmware-tanzu-labs/tanzu-validated-solutions at 0d4ded2, tko-on-vsphere.md
  guide:
    title: Avi Load Balancer 30.2 configuration guide
    publisher: VMware
    reference: only the start of the page could be read
  ssl:
    title: SSL Performance
    publisher: Avi Networks
    year: 2016
  memory:
    title: SE Memory Consumption
    publisher: Avi Networks
    reference: release 16.3, in the repository oletizi/avi-docs at b377613
  controllers:
    title: Avi Load Balancer 30.2 installation guide, Controller sizing
    publisher: VMware
    reference: the smallest size, for up to 100 engines
  legacy:
    title: Legacy HA for Avi Service Engines
    publisher: Avi Networks
    reference: release 16.3, in the repository oletizi/avi-docs at b377613
  design:
    title: NSX Advanced Load Balancer design guide for Cloud Foundation
    publisher: VMware
  provider:
    title: Terraform provider for Avi
    publisher: VMware
    reference: vmware/terraform-provider-avi at dded6fb

inputs:
  tps:
    demand: rate
    label: TLS handshakes
    aliases: [handshakes, ssl_tps, cps, new_connections]
    doc: "New TLS connections, not requests"
    example: 20k
  cipher:
    traffic: mix
    of: handshakes
    required_with: tps
    doc: The suites that clients negotiate, by OpenSSL or IANA name; or just ec or rsa
    example: ec
    hint: A TLS 1.3 suite doesn't name the certificate, which sets the CPU per handshake, so write ec or rsa for it.
  session_reuse: {traffic: share, default: 0%, doc: The share of tps that resumes a session}
  throughput: {demand: bandwidth, label: TLS traffic, aliases: [bandwidth, traffic], doc: TLS traffic, example: 5 Gbps}
  http_throughput: {demand: bandwidth, label: HTTP traffic, placeholder: 1 Gbps, doc: Plain HTTP traffic}
  reencrypt: {deployment: flag, label: re-encryption, default: false, doc: TLS to the servers too}
  requests: {demand: rate, aliases: [rps, qps], placeholder: 50k, doc: HTTP requests}
  connections:
    demand: count
    label: TLS connections
    aliases: [concurrent_connections, open_connections, sessions]
    doc: TLS connections open at once
    example: 100k
  http_connections: {demand: count, label: HTTP connections, placeholder: 20k, doc: Plain HTTP connections open at once}
  tcp_connections: {demand: count, label: TCP connections, placeholder: 20k, doc: Layer 4 connections open at once}
  connection_memory:
    deployment: share
    default: 50%   # the provider's default; release 16.3 had 20%
    range: [10%, 90%]
    doc: The share of an engine's free memory that is for connections
  app_cache:
    deployment: share
    optional: true
    range: [0%, 89%]
    doc: The share of an engine's memory kept for caching
  app_learning: {deployment: share, optional: true, range: [0%, 10%], doc: The share kept for application learning}
  platform: {deployment: choice, of: [esx5, esx6, bare-metal], default: esx6, doc: It changes no figure here}
  packet_size: {traffic: size, default: 1500 B, assumed: true, positive: true, doc: The mean packet}
  nic:
    deployment: bandwidth
    label: NIC speed
    default: 10 Gbps
    assumed: true
    positive: true
    link_speed: true
    doc: One engine's NIC speed
  ecmp: {deployment: flag, label: ECMP, default: true, doc: Whether the network can scale out past 4 engines}

figures:
  handshakes:
    doc: Full TLS handshakes. The source gives one rate for each kind of certificate, and names no suite.
    unit: /s
    per: vcpu
    source: reference
    section: Appendix B
    values:
      ec: &ec 2000
      rsa: &rsa 750
      ECDH-ECDSA-AES256-SHA:
        {value: *ec, aliases: [TLS_ECDH_ECDSA_WITH_AES_256_CBC_SHA]}
      ECDHE-ECDSA-AES256-SHA:
        {value: *ec, aliases: [TLS_ECDHE_ECDSA_WITH_AES_256_CBC_SHA]}
      ECDHE-ECDSA-AES128-GCM-SHA256:
        {value: *ec, aliases: [TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256]}
      AES128-GCM-SHA256:
        {value: *rsa, aliases: [TLS_RSA_WITH_AES_128_GCM_SHA256]}
      DHE-RSA-AES128-GCM-SHA256:
        {same_as: rsa, aliases: [TLS_DHE_RSA_WITH_AES_128_GCM_SHA256]}
      ECDHE-RSA-AES128-GCM-SHA256:
        {value: *rsa, aliases: [TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256]}
      ECDHE-RSA-AES256-GCM-SHA384:
        {value: *rsa, aliases: [TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384]}
  handshake_ceiling: {doc: Full TLS handshakes, value: 40000/s, per: node, source: reference, section: Appendix B}
  bulk_rate: {doc: TLS traffic, value: 1 Gb/s, per: vcpu, source: reference, section: Appendix B}
  clear_rate: {doc: Plain HTTP traffic, value: 5 Gb/s, per: vcpu, source: reference, section: Appendix B}
  bandwidth_ceiling: {doc: TLS or plain traffic, value: 7 Gb/s, per: node, source: reference, section: Appendix B}
  reencrypt_cost:
    {doc: What re-encryption multiplies the bulk cost by, value: 2, per: item, source: ssl, section: Bulk Throughput}
  request_rate: {doc: HTTP requests, value: 50000/s, per: vcpu, source: reference, section: Appendix B}
  request_ceiling: {doc: HTTP requests, value: 175000/s, per: node, source: reference, section: Appendix B}
  full_packet: {value: 1500 B, per: item, grade: assumed, note: an engine's most bandwidth is for full packets}
  tls_bytes: {doc: One TLS connection, value: 40 kB, per: item, source: ssl, section: Concurrent Connections}
  http_bytes: {doc: One HTTP connection, formula: tls_bytes / 2, per: item, source: ssl, section: Memory}
  tcp_bytes: {doc: One layer 4 connection, formula: tls_bytes / 4, per: item, source: ssl, section: Memory}
  base_memory: {value: 500 MB, per: node, source: memory, section: Memory Allocation}
  vcpu_memory: {value: 100 MB, per: vcpu, source: memory, section: Memory Allocation}
  counted_per_gib:
    doc: What the vendor's formula counts each GiB of an engine as
    value: 1000 MB
    per: item
    source: memory
    section: Memory Allocation
  least_memory: {value: 2 GiB, per: node, source: reference, section: Appendix B}
  memory_without_connections:
    value: 2 GiB
    per: vcpu
    grade: assumed
    note: the least engine holds only about a second of the connections that its vCPU can open
  most_memory: {value: 256 GiB, per: node, source: reference, section: Appendix B}
  most_vcpu: {value: 64, per: node, source: reference, section: Appendix B}
  native_engines: {value: 4, per: fleet, source: guide, section: scale-out}
  ecmp_engines: {doc: Engines for one service with BGP, value: 64, per: fleet, source: guide, section: scale-out}
  legacy_engines: {doc: Engines in legacy active/standby, value: 2, per: fleet, source: legacy, section: introduction}
  least_disk: {value: 15 GB, per: node, source: design, section: disk}
  base_disk: {value: 5 GB, per: node, source: design, section: disk}
  disk_per_gib: {doc: Disk for each GiB of memory, value: 2 GB, per: item, source: design, section: disk}

let:
  full_handshakes: tps * (1 - session_reuse)
  traffic: throughput + http_throughput
  unreserved: 1 - app_cache - app_learning

roles:
  service_engine:
    node_name: Service Engine
    shapes: {vcpu: [1, 2, 4, 8, 16, 24, 32, 48, 64], memory_step: 1 GiB}
    limits: {min_vcpu: 1, max_vcpu: most_vcpu, min_memory: least_memory, max_memory: most_memory}
    planned_memory: {value: memory_without_connections, when: tps > 0, without: connections, doc: 2 GiB for each vCPU}
    scale_out:
      none: {up_to: 1, label: "no"}
      native: {up_to: native_engines}
      ecmp: {up_to: ecmp_engines, label: ECMP, when: ecmp, avoid: true}
    rules:
      cpu:
        load: full_handshakes * sum(cipher / handshakes) + requests / request_rate
          + throughput * (reencrypt_cost if reencrypt else 1) / bulk_rate + http_throughput / clear_rate
      handshakes: {load: full_handshakes / handshake_ceiling}
      bandwidth: {load: traffic / bandwidth_ceiling}
      packets: {when: traffic > 0 and packet_size < full_packet, load: traffic / bandwidth_ceiling * full_packet / packet_size}
      nic: {label: NIC, load: traffic / nic}
      requests: {load: "max(requests, tps) / request_ceiling"}
      memory:
        each_node: (base_memory + vcpu_memory) * 1 GiB / counted_per_gib / unreserved
        shared: connections * tls_bytes + http_connections * http_bytes + tcp_connections * tcp_bytes
        usable: connection_memory * counted_per_gib / 1 GiB * unreserved
      disk: {min_disk: "max(least_disk, disk_per_gib * node.memory / 1 GiB + base_disk)"}
    clients:
      connections: {returns_as: tps, without: session_reuse}   # the session was on the lost engine
      http_connections: {returns_as: []}   # the vendor gives no cost for opening these
      tcp_connections: {returns_as: []}
    on_resize: only new engines get the new size, so replace those that exist
    standby:
      max_nodes: legacy_engines
      settings: {ha_mode: HA_MODE_LEGACY_ACTIVE_STANDBY}
    warnings:
      - code: extrapolated
        when: tps > 0 and session_reuse > 90%
        message: above 90% session reuse, the unmeasured cost of resuming a session may be most of the load
    notes:
      - code: assumed
        when: tps > 0 and session_reuse > 0
        message: resumed sessions are counted as free, since the vendor measured full handshakes only
      - code: test-conditions
        when: platform != 'esx6'
        message: the figures are for a virtual engine on no named platform, so {platform} changes nothing
    settings:   # arguments of avi_serviceenginegroup; the spares are active engines, so none is a buffer
      vcpus_per_se: ceil(node.vcpu)
      memory_per_se: ceil(node.memory / 1 MiB)
      instance_flavor: {value: node.machine, when: node.machine != ''}   # on a cloud, this sets the size
      disk_per_se: {value: node.disk, unit: GB}
      connection_memory_percentage: {input: connection_memory, value: ceil(connection_memory / 1%) * 1%, unit: "%"}
      app_cache_percent: {input: app_cache, value: floor(app_cache / 1%) * 1%, unit: "%"}   # the provider's default is 10
      app_learning_memory_percent: {input: app_learning, value: floor(app_learning / 1%) * 1%, unit: "%"}
      max_se: fleet.nodes
      min_scaleout_per_vs: fleet.nodes
      max_scaleout_per_vs: fleet.nodes
      buffer_se: 0

management:   # the smallest size for production, which manages up to 100 engines
  - {node_name: Controller, nodes: 3, vcpu: 6, memory: 32 GiB, disk: 128 GB, source: controllers}

metrics:   # gauges, which the Controller has already averaged
  grade: read
  source: the fixtures of DataDog/integrations-core
  note: all of a virtual service's traffic counts as TLS
  queries:
    tps: sum(max_over_time(avi_l7_client_avg_ssl_handshakes_new{$labels}[$step]))
      + sum(max_over_time(avi_l7_client_avg_ssl_handshakes_reused{$labels}[$step]))
    throughput: sum(max_over_time(avi_l4_client_avg_rx_bytes{$labels}[$step]))
      + sum(max_over_time(avi_l4_client_avg_tx_bytes{$labels}[$step]))
    requests: sum(max_over_time(avi_l7_client_avg_total_requests{$labels}[$step]))
    connections: sum(max_over_time(avi_l4_client_max_open_conns{$labels}[$step]))

examples:
  - name: the vendor's two cores, 2,000 / 2,000 + 1
    inputs: {tps: 2000, cipher: ec, throughput: 1 Gbps}
    policy: {survive: none}
    expect: {service_engine: {nodes: 1, vcpu: 2, required.vcpu: 2}}
  - name: an engine carries 7 Gb/s at most, however many cores it has
    inputs: {throughput: 15 Gbps}
    policy: {survive: none}
    pin: {service_engine: {vcpu: 64}}
    expect: {service_engine: {nodes: 3, bound_by: bandwidth}}
