format_version: 1
name: access-manager
title: NetIQ Access Manager
doc: >-
  Identity Servers, Access Gateways and the Analytics Server on separate machines. The tiers of chapter 2
  decide the size, and gateways that serve hits or pages must also keep within the measured rates of chapter 1.
  Left unused: the "Megabits per minute" figures, which imply a few hundred bytes for each
  50 KB page; the sessions per server of §1.1, §1.2 and §1.6, which are test loads and not limits; and §2.4,
  whose graphs are missing from the copy that was read.
architectures: [amd64]

sources:
  guide:
    title: Access Manager Performance and Sizing Guidelines
    publisher: Micro Focus
    year: 2020
    tested_on: four Identity Servers and four gateways of 4 vCPU and 16 GB, on Dell PowerEdge hosts with ESXi

inputs:
  logins: {demand: rate, doc: Logins, example: 100/s}
  sessions:
    demand: count
    aliases: [users, concurrent_users]
    doc: "Sessions open at once, idle ones included"
    example: 50k
  hits: {demand: rate, aliases: [requests, rps], doc: Requests through the gateways, example: 2000/s}
  login_type: {traffic: mix, of: login_rate, default: secure-form, doc: How users log in}
  gateway:
    deployment: choice
    of: [appliance, service]
    default: appliance
    doc: The Access Gateway Appliance (§1.1) or the Access Gateway Service (§1.2)
  basis:
    deployment: choice
    of: [benchmark, tables]
    default: benchmark
    doc: Whether gateways must keep within the measured rates too, or within the sizing tables alone
  session_assurance: {deployment: flag, default: false, doc: Advanced Session Assurance (§1.5)}
  sticky: {deployment: flag, label: persistence, default: true, doc: Persistence on the L4 switch (A.1.3)}
  oauth: {demand: rate, label: OAuth requests, of: oauth_rate, doc: OAuth requests for each flow}
  authorized_pages: {demand: rate, doc: Pages that a policy authorizes}
  websockets: {demand: count, label: WebSockets, placeholder: 5000, doc: WebSocket connections open at once}
  daily_logins: {demand: count, label: logins a day, placeholder: 120k, doc: "Logins in a day, for the Analytics Server"}
  retention: {deployment: duration, default: 180 days, positive: true, doc: How long events are kept (§2.5.2)}

figures:
  login_rate:
    doc: Logins. The rates of §1.1 to §1.3 are for a cluster of four (A.1).
    unit: /s
    per: {cluster: 4}
    section: [§1.1, §1.2]
    columns: {by: gateway, at: [appliance, service]}
    values:
      basic: [700, 700]
      secure-basic: [700, 650]
      form: [700, 650]
      secure-form: [700, 650]
      roles: [500, 500]
      identity-injection: [425, 400]
      form-fill: [350, 450]
  plain_login_rate: {doc: The logins that the tiers count, value: 700/s, per: {cluster: 4}, section: §1.1}
  hit_rate:
    doc: HTTPS public requests
    by: gateway
    values: {appliance: 28k, service: 43k}
    unit: /s
    per: {cluster: 4}
    section: [§1.1, §1.2]
  tested_vcpu:
    doc: A tested gateway's. The rate of hits is in proportion to vCPU, as the table of §2.3 is.
    value: 4
    per: node
    section: A.1.2
  http_hit_rate:
    doc: HTTP public requests, for reference. Hits are all sized as HTTPS.
    by: gateway
    values: {appliance: 35k, service: 37k}
    unit: /s
    per: {cluster: 4}
    section: [§1.1, §1.2]
  single_page_rate: {doc: "Authorized pages, one to a login", value: 30k/min, per: {cluster: 4}, section: [§1.1, §1.2]}
  page_rate: {doc: "Authorized pages, ten to a login", value: 2500/s, per: {cluster: 4}, section: [§1.1, §1.2]}
  oauth_rate:
    doc: OAuth requests on one Identity Server of 8 vCPU and 16 GB (A.3)
    unit: /s
    per: node
    section: §1.4
    values:
      client-credentials: 820
      client-credentials-refresh: 800
      resource-owner: 600
      resource-owner-refresh: 200
      authorization-code: 120
      authorization-code-refresh: 110
      implicit-access-token: 140
      implicit-id-token: 140
      implicit-both: 130
      validation: 540
      refresh: 460
      userinfo: 540
  idp_login_rate: {doc: Logins on one Identity Server, value: 250/s, per: node, section: §1.5.1}
  idp_assurance: {doc: The share of logins left with session assurance, formula: 230 / 250, per: item, section: §1.5.1}
  gateway_assurance:
    doc: The same for a gateway
    formula: 130 / 160
    per: item
    section: §1.5.2
    note: The guide's "18%" is 18.75%
  unsticky_cost:
    {formula: 1 / 50%, per: item, section: A.1.3, note: Without persistence it may run at half the speed}
  websocket_limit: {value: 30000, per: node, section: A.2.3}
  login_tiers:
    unit: /s
    section: §2.1
    tiers:
      - {up_to: 200, nodes: 2, vcpu: 4, memory: 16 GB}
      - {up_to: 500, nodes: 4, vcpu: 4, memory: 16 GB}
      - {up_to: 650, nodes: 6, vcpu: 4, memory: 16 GB}
  session_tiers:
    section: §2.2
    tiers:
      - {up_to: 200k, nodes: 2, vcpu: 2, memory: 16 GB}
      - {up_to: 300k, nodes: 2, vcpu: 4, memory: 32 GB}
      - {up_to: 400k, nodes: 4, vcpu: 4, memory: 32 GB}
  hit_tiers:
    unit: /s
    section: §2.3
    tiers:
      - {up_to: 10k, nodes: 2, vcpu: 2, memory: 16 GB}
      - {up_to: 20k, nodes: 2, vcpu: 4, memory: 16 GB}
      - {up_to: 40k, nodes: 2, vcpu: 8, memory: 16 GB}
  least_nodes: {value: 2, per: fleet, section: chapter 2}
  tested_identity_servers: {value: 12, per: fleet, section: §1.6}
  tested_gateways: {by: gateway, values: {appliance: 18, service: 8}, per: fleet, section: §1.6}
  event_bytes:
    doc: Disk for one login's events
    value: 13 kB
    per: item
    section: §2.5.1
    grade: corrected
    note: >-
      Every cell of the table is 13 kB a login once the column headed 500000 is read as 50,000;
      its values lie between those of 25,000 and 100,000
  least_disk: {value: 50 GB, per: node, section: §2.5.1, note: Given for a demonstration; kept as the floor}
  analytics_rate: {doc: Logins that are graphed in real time, value: 100/s, per: node, section: §2.5.3}
  heap_share: {value: 70%, per: item, section: A.5.3, note: A.2 advises 50% to 75%}
  tomcat_open_files: {value: 16384, per: node, section: A.5.3}
  console_nodes: {doc: Administration Consoles in the tests, value: 2, per: fleet, section: A.1.2}
  console_vcpu: {value: 2, per: item, section: A.1.2}
  console_memory: {value: 4 GiB, per: item, section: A.1.2}
  tomcat_threads: {value: 1000, per: node, section: [A.2.1, A.2.2]}
  free_memory_threshold: {value: 10, per: node, section: [A.2.1, A.2.2]}
  ldap_connections: {value: 600, per: node, section: A.2.1}
  esp_busy_threshold: {value: 5000, per: node, section: A.2.2}
  apache_clients: {value: 9000, per: node, section: A.2.2}
  apache_threads: {value: 1000, per: node, section: A.2.2}
  apache_servers: {value: 10, per: node, section: A.2.2}
  websocket_threads: {value: 3000, per: node, section: A.2.3}
  websocket_open_files: {value: 8192, per: node, section: A.2.3}

let:
  slowdown: 1 if sticky else unsticky_cost
  form_logins: logins * slowdown * sum(login_type * max(1, plain_login_rate / login_rate))
  idp_logins: form_logins / (idp_assurance if session_assurance else 1)
  gateway_logins: form_logins / (gateway_assurance if session_assurance else 1)
  busy_with_hits: hits * slowdown / hit_rate
  busy_with_the_rest: gateway_logins / plain_login_rate + authorized_pages * slowdown / page_rate
  benchmark_gateways: busy_with_hits + busy_with_the_rest
  by_tables: basis == 'tables' or not (hits > 0 or authorized_pages > 0)

roles:
  identity_server:
    node_name: Identity Server
    shapes: {vcpu: [2, 4, 8]}
    limits: {min_nodes: least_nodes}
    rules:
      logins: {tier: login_tiers, demand: idp_logins}
      sessions: {tier: session_tiers, demand: sessions}
      oauth:
        label: OAuth
        when: sum(oauth) > 0
        load: sum(oauth / oauth_rate) * slowdown + idp_logins / idp_login_rate
        measured_on: {vcpu: 8, memory: 16 GB}
    warnings:
      - code: untested-size
        when: fleet.nodes > tested_identity_servers
        message: the vendor tested no more than {tested_identity_servers} Identity Servers (§1.6)
    settings:
      heap_mib: floor(node.memory * heap_share / 1 MiB)
      maxThreads: tomcat_threads
      nids.freemem.threshold: free_memory_threshold
      ldapLoadThreshold: ldap_connections
      open_files: tomcat_open_files
  access_gateway:
    node_name: Access Gateway
    shapes: {vcpu: [2, 4, 8]}
    limits: {min_nodes: least_nodes}
    rules:
      logins: {tier: login_tiers, demand: gateway_logins}
      sessions: {tier: session_tiers, demand: sessions}
      hits: {tier: hit_tiers, demand: hits * slowdown}
      benchmark:
        label: traffic
        when: not by_tables
        load: busy_with_hits * tested_vcpu / node.vcpu + busy_with_the_rest
      authorized_pages: {load: authorized_pages * slowdown / page_rate, measured_on: {vcpu: 4, memory: 16 GB}}
      websockets: {label: WebSockets, load: websockets / websocket_limit, measured_on: {vcpu: 4, memory: 16 GB}}
    warnings:
      - code: benchmark-exceeded
        when: by_tables and benchmark_gateways > fleet.survivors and not fleet.standby
        message: >-
          the tiers allow this fleet, but at the vendor's measured rates (§1.1, §1.2) the load fills
          {benchmark_gateways} gateways, with {fleet.survivors} surviving;
          min_nodes: {nodes_for(benchmark_gateways)} clears this
      - code: benchmark-exceeded
        when: by_tables and benchmark_gateways > fleet.survivors and fleet.standby
        message: >-
          the tiers allow this fleet, but at the vendor's measured rates (§1.1, §1.2) the load fills
          {benchmark_gateways} gateways, and under active/standby one carries it all
      - code: untested-size
        when: fleet.nodes > tested_gateways
        message: the vendor tested no more than {tested_gateways} gateways of this kind (§1.6)
    notes:
      - {code: by-tables, when: by_tables, message: "it is sized by the vendor's tables, and not by the measured rates"}
      - code: test-conditions
        when: authorized_pages > 0
        message: "{page_rate} a node is from the test with ten pages a login; with one, it was {single_page_rate}"
    settings:
      heap_mib: floor(node.memory * heap_share / 1 MiB)
      maxThreads: tomcat_threads
      nids.freemem.threshold: free_memory_threshold
      ESP_Busy_Threshold: esp_busy_threshold
      MaxClients: websocket_limit if websockets > 0 else apache_clients
      ThreadsPerChild: websocket_threads if websockets > 0 else apache_threads
      ThreadLimit: websocket_threads if websockets > 0 else apache_threads
      ServerLimit: apache_servers
      open_files: {value: websocket_open_files, when: websockets > 0}
  analytics_server:
    node_name: Analytics Server
    doc: The production machine of §2.5.1
    singleton: true
    shapes: [{vcpu: 8, memory: 24 GB}]
    rules:
      disk: {disk: daily_logins * event_bytes * retention / 1 day, min_disk: least_disk}
    warnings:
      - code: analytics-lag
        when: max(logins, daily_logins / 1 day) > analytics_rate
        message: above {analytics_rate} of logins, the real-time graphs fall behind (§2.5.3)

management:   # as in the vendor's tests; with sites, one is the primary and the others are its secondaries
  - node_name: Administration Console
    nodes: console_nodes
    nodes_in_each_site: 1
    vcpu: console_vcpu
    memory: console_memory
    source: guide
    section: A.1.2

examples:
  - name: the middle row of §2.1
    inputs: {logins: 300}
    expect:
      identity_server: {nodes: 4, vcpu: 4, memory_mib: 16384}
      access_gateway: {nodes: 4, vcpu: 4, memory_mib: 16384}
  - name: the last cell of §2.5.1
    inputs: {daily_logins: 100k, retention: 365 days}
    expect: {analytics_server: {nodes: 1, disk_gb: 475, required.disk_gb: 474.5}}
