format_version: 1
name: avi
title: Avi Service Engines
doc: Avi (NSX Advanced Load Balancer). A service is one virtual service and the engines that carry it.
architectures: [amd64]

sources:
  ssl:
    title: SSL Performance
    publisher: Avi Networks
    year: 2016   # the page is undated; this table is in the vendor's docs from September 2016
    tested_on: VMware ESX 6 on a 2.4 GHz Xeon E5-2630 v3, session reuse off
  memory:
    title: SE Memory Consumption
    publisher: Avi Networks
    reference: release 16.3, in the repository oletizi/avi-docs at b377613
  legacy:
    title: Legacy HA for Avi Service Engines
    publisher: Avi Networks
    reference: release 16.3, in the repository oletizi/avi-docs at b377613
  design:
    title: NSX Advanced Load Balancer design guide for Cloud Foundation
    publisher: VMware
  controllers:
    title: Avi Load Balancer 30.2 installation guide, Controller sizing
    publisher: VMware
    reference: the smallest size, for up to 100 engines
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
    doc: The suites that clients negotiate, by OpenSSL or IANA name; ec and rsa are the rules of thumb
    example: ECDHE-ECDSA-AES128-GCM-SHA256
    hint: A TLS 1.3 suite doesn't name the certificate, which sets the CPU per handshake, so write ec or rsa for it.
  session_reuse: {traffic: share, default: 0%, doc: The share of tps that resumes a session}
  throughput: {demand: bandwidth, label: TLS traffic, aliases: [bandwidth, traffic], doc: TLS traffic, example: 5 Gbps}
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
  platform: {deployment: choice, of: [esx5, esx6, bare-metal], default: esx6, doc: What the engines run on}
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
    doc: >-
      Full TLS handshakes, dispatcher core included. The prose's ratios (RSA 4 times EC, PFS 15%)
      disagree with this table (3 to 6.5 times, 18 to 33%), so they are never applied to a row.
    unit: /s
    per: node
    source: ssl
    section: Transactions Per Second
    columns: {by: node.vcpu, at: [2, 4, 8, 16], between: linear, outside: proportional}
    values:
      ECDH-ECDSA-AES256-SHA:
        {values: [5107, 9352, 16091, 34543], aliases: [TLS_ECDH_ECDSA_WITH_AES_256_CBC_SHA]}
      ECDHE-ECDSA-AES256-SHA:
        {values: [4011, 7950, 12173, 26040], aliases: [TLS_ECDHE_ECDSA_WITH_AES_256_CBC_SHA]}
      ECDHE-ECDSA-AES128-GCM-SHA256:
        {values: [4543, 9237, 15979, 33994], aliases: [TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256]}
      AES128-GCM-SHA256:
        {values: [1476, 2740, 5314, 9586], aliases: [TLS_RSA_WITH_AES_128_GCM_SHA256]}
      DHE-RSA-AES128-GCM-SHA256:
        {values: [828, 1538, 2939, 5220], aliases: [TLS_DHE_RSA_WITH_AES_128_GCM_SHA256]}
      ECDHE-RSA-AES128-GCM-SHA256:
        {same_as: DHE-RSA-AES128-GCM-SHA256, aliases: [TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256]}
      ECDHE-RSA-AES256-GCM-SHA384:
        {same_as: DHE-RSA-AES128-GCM-SHA256, aliases: [TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384]}
      ec: {value: 2000, per: vcpu, note: The vendor's rule of thumb}
      rsa: {value: 500, per: vcpu, note: The vendor's rule of thumb}
  bulk_rate: {doc: TLS traffic, value: 1 Gb/s, per: vcpu, source: ssl, section: Bulk Throughput}
  reencrypt_cost:
    {doc: What re-encryption multiplies the bulk cost by, value: 2, per: item, source: ssl, section: Bulk Throughput}
  request_rate: {doc: HTTP requests, value: 40000/s, per: vcpu, source: design, section: request rates}
  request_ceiling:
    {doc: HTTP requests on a virtual engine, value: 160000/s, per: node, source: design, section: request rates}
  packet_rate:
    {doc: Packets, by: platform, values: {esx5: 550k, esx6: 1M}, unit: /s, per: node, source: ssl, section: NIC}
  packet_trips: {value: 2, per: item, grade: assumed, note: each packet comes in and goes out}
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
  least_memory:
    value: 2 GiB
    per: node
    source: provider
    section: memory_per_se
    note: The product takes 1 GB, but the provider no less than this
  memory_without_connections:
    value: 2 GiB
    per: vcpu
    grade: assumed
    note: the least engine holds only about a second of the connections that its vCPU can open
  most_memory: {value: 128 GiB, per: node, source: ssl, section: Memory}
  most_vcpu: {value: 36, per: node, source: ssl, section: CPU}
  native_engines: {value: 4, per: fleet, source: ssl, section: Scale Out Across Service Engines}
  ecmp_engines: {value: 32, per: fleet, source: ssl, section: Scale Out Across Service Engines}
  legacy_engines: {doc: Engines in legacy active/standby, value: 2, per: fleet, source: legacy, section: introduction}
  least_disk: {value: 15 GB, per: node, source: design, section: disk}
  base_disk: {value: 5 GB, per: node, source: design, section: disk}
  disk_per_gib: {doc: Disk for each GiB of memory, value: 2 GB, per: item, source: design, section: disk}

let:
  unreserved: 1 - app_cache - app_learning

roles:
  service_engine:
    node_name: Service Engine
    shapes: {vcpu: [2, 4, 8, 16], fallback_vcpu: [24, 32, 36], memory_step: 1 GiB}
    limits: {min_vcpu: 1, max_vcpu: most_vcpu, min_memory: least_memory, max_memory: most_memory}
    planned_memory: {value: memory_without_connections, when: tps > 0, without: connections, doc: 2 GiB for each vCPU}
    scale_out:
      none: {up_to: 1, label: "no"}
      native: {up_to: native_engines}
      ecmp: {up_to: ecmp_engines, label: ECMP, when: ecmp, avoid: true}
    rules:
      cpu:
        load: tps * (1 - session_reuse) * sum(cipher / handshakes)
          + throughput * (reencrypt_cost if reencrypt else 1) / bulk_rate + requests / request_rate
      packets: {when: platform != 'bare-metal', load: throughput * packet_trips / packet_size / packet_rate}
      nic: {label: NIC, load: throughput / nic}
      requests: {when: platform != 'bare-metal', load: "max(requests, tps) / request_ceiling"}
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
      - {code: newer-profile, message: "the profile avi-2022 has newer figures, and takes the same inputs"}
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
  - name: the vendor's 15 cores, 20,000 / 2,000 + 5
    inputs: {tps: 20k, cipher: ec, throughput: 5 Gbps}
    policy: {survive: none}
    expect: {service_engine: {nodes: 1, vcpu: 16, required.vcpu: 15}}
  - name: the same load by the table, 20,000 / 15,979 + 5 / 8 = 1.88 engines and a spare
    inputs: {tps: 20k, cipher: ECDHE-ECDSA-AES128-GCM-SHA256, throughput: 5 Gbps}
    expect: {service_engine: {nodes: 3, vcpu: 8, memory_mib: 16384, scale_out: native}}
  - name: the vendor's 306,000 layer 4 connections, (4,000 − 600) MB × 90% / 10 kB
    inputs: {tcp_connections: 306k, connection_memory: 90%}
    policy: {survive: none}
    pin: {service_engine: {vcpu: 1, nodes: 1}}
    expect: {service_engine: {memory_mib: 4096}}
