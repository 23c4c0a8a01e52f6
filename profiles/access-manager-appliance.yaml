format_version: 1
name: access-manager-appliance
title: NetIQ Access Manager Appliance
doc: The all-in-one appliance. The vendor gives no tiers for it, so it is sized from the rates of §1.3.
architectures: [amd64]

sources:
  guide:
    title: Access Manager Performance and Sizing Guidelines
    publisher: Micro Focus
    year: 2020
    tested_on: four appliances of 8 vCPU at 3 GHz and 32 GB, on Dell PowerEdge hosts with ESXi

inputs:
  logins: {demand: rate, doc: Logins, example: 100/s}
  login_type: {traffic: mix, of: login_rate, default: secure-form, doc: How users log in}
  hits: {demand: rate, aliases: [requests, rps], doc: Requests through the gateway, example: 5000/s}
  authorized_pages: {demand: rate, doc: Pages that a policy authorizes}
  sessions:
    demand: count
    aliases: [users, concurrent_users]
    doc: "Sessions open at once, idle ones included"
    example: 100k
  sticky: {deployment: flag, label: persistence, default: true, doc: Persistence on the L4 switch (A.1.3)}

figures:
  login_rate:
    doc: Logins, from the per-second table. Its rates are for a cluster of four (A.1).
    unit: /s
    per: {cluster: 4}
    section: §1.3
    values:
      basic: 650
      secure-basic: 660
      form: 550
      secure-form: 560
      roles: 400
      identity-injection: 300
      form-fill: 290
  hit_rate: {doc: HTTPS public requests, value: 47000/s, per: {cluster: 4}, section: §1.3}
  http_hit_rate:
    {doc: "HTTP public requests, for reference. Hits are all sized as HTTPS.", value: 48000/s, per: {cluster: 4}, section: §1.3}
  single_page_rate: {doc: "Authorized pages, one to a login", value: 24k/min, per: {cluster: 4}, section: §1.3}
  page_rate: {doc: "Authorized pages, ten to a login", value: 2800/s, per: {cluster: 4}, section: §1.3}
  session_limit:
    value: 560k
    per: {cluster: 4}
    section: §1.3
    note: The gateway's figure; the Identity Server on the same appliance held 720,000
  unsticky_cost:
    {formula: 1 / 50%, per: item, section: A.1.3, note: Without persistence it may run at half the speed}
  least_nodes: {value: 2, per: fleet, section: chapter 2}

roles:
  appliance:
    node_name: appliance
    shapes: [{vcpu: 8, memory: 32 GB}]
    limits: {min_nodes: least_nodes}
    rules:
      cpu:
        load: (logins * sum(login_type / login_rate) + hits / hit_rate + authorized_pages / page_rate)
          * (1 if sticky else unsticky_cost)
        measured_on: {vcpu: 8, memory: 32 GB}
      sessions: {load: sessions / session_limit}
    notes:
      - code: test-conditions
        when: authorized_pages > 0
        message: "{page_rate} a node is from the test with ten pages a login; with one, it was {single_page_rate}"

examples:
  - name: the tested cluster of four, with no spare
    inputs: {logins: 560, sessions: 560k}
    policy: {survive: none}
    expect: {appliance: {nodes: 4, vcpu: 8, memory_mib: 32768}}
