format_version: 1
name: keycloak
title: Keycloak
doc: One cluster of pods. vcpu and memory are each pod's requests; its limits are among the settings.
architectures: [amd64, arm64]

sources:
  recommendations:
    title: Keycloak high-availability guide, performance recommendations
    publisher: The Keycloak project
    year: 2025   # the project's benchmark of October 2025 sizes by these figures
    tested_on: three pods on c7g.2xlarge hosts, OpenJDK 21, Argon2, Aurora PostgreSQL
    reference: keycloak/keycloak at c56d85e, perf_recommendations.adoc
  pbkdf2:
    title: The maintainers' measurement of PBKDF2
    publisher: The Keycloak project
    reference: keycloak/keycloak#27900

inputs:
  logins: {demand: rate, aliases: [sign_ins, authentications], doc: Password logins, example: 45/s}
  client_grants: {demand: rate, aliases: [client_credentials], doc: Client credential grants, example: 360/s}
  refreshes:
    demand: rate
    label: token refreshes
    aliases: [token_refreshes, refresh_tokens]
    doc: Refresh token requests
    example: 360/s
  logouts: {demand: rate, doc: "Logouts, which load only the database"}
  password_hashing: {traffic: choice, of: [argon2, pbkdf2], default: argon2, doc: How the realm's passwords are hashed}
  heap:
    deployment: size
    optional: true
    env: [JAVA_OPTS_APPEND, JAVA_OPTS, JAVA_OPTS_KC_HEAP]   # each overrides those after it
    env_prefix: -Xmx
    doc: A fixed heap, which overrides the one that the memory limit would give

figures:
  login_rate: {value: 15/s, per: vcpu, source: recommendations, section: Recommendations}
  pbkdf2_login_rate: {value: 8/s, per: vcpu, source: pbkdf2, section: the thread}
  grant_rate: {value: 120/s, per: vcpu, source: recommendations, section: Recommendations}
  refresh_rate: {value: 120/s, per: vcpu, source: recommendations, section: Recommendations}
  tested_logins: {value: 300/s, per: fleet, source: recommendations, section: Recommendations}
  tested_grants: {value: 2000/s, per: fleet, source: recommendations, section: Recommendations}
  tested_refreshes: {value: 435/s, per: fleet, source: recommendations, section: Recommendations}
  pod_memory:
    {value: 1250 MiB, per: node, source: recommendations, section: Recommendations, note: "With the realm's caches and 10,000 cached sessions"}
  least_pod_memory:
    doc: The vendor's own manifest requests the guide's 1250 MB as 1250M, which is 1,192 MiB
    formula: 1250 MB if pod_memory == 1250 MiB else pod_memory
    per: node
    source: recommendations
    section: Recommendations
  non_heap: {value: 300 MiB, per: node, source: recommendations, section: Recommendations}
  heap_share: {doc: The share of the memory limit that is heap, value: 70%, per: item, source: recommendations, section: Recommendations}
  cpu_headroom: {doc: The CPU limit's room above the request, value: 150%, per: item, source: recommendations, section: Recommendations}
  database_batch: {doc: The load that the database figures are for, value: 100/s, per: item, source: recommendations, section: Recommendations}
  database_iops: {value: 1400, per: item, source: recommendations, section: Recommendations}
  database_least_vcpu: {value: 0.35, per: item, source: recommendations, section: Recommendations}
  database_most_vcpu: {value: 0.7, per: item, source: recommendations, section: Recommendations}

let:
  database_batches: (logins + logouts + refreshes) / database_batch

roles:
  server:
    node_name: pod
    shapes: {vcpu: [2, 3, 4, 5, 6, 7, 8]}
    limits: {min_vcpu: 0}   # the guide sets no least CPU, so a smaller pod only warns
    planned_memory: pod_memory
    rules:
      cpu:
        load: logins / (pbkdf2_login_rate if password_hashing == 'pbkdf2' else login_rate)
          + client_grants / grant_rate + refreshes / refresh_rate
      memory: {each_node: least_pod_memory}
    warnings:
      - code: capacity-at-risk
        when: heap > 0 and heap < least_pod_memory - non_heap
        message: -Xmx limits the heap to {heap}, and the guide's pod has {least_pod_memory - non_heap}
      - {code: extrapolated, when: logins > tested_logins, message: "logins were tested up to {tested_logins}"}
      - code: extrapolated
        when: client_grants > tested_grants
        message: client grants were tested up to {tested_grants}
      - code: extrapolated
        when: refreshes > tested_refreshes
        message: refreshes were tested up to {tested_refreshes}
    notes:
      - code: not-sized
        when: database_batches > 0
        message: >-
          database (not included): {database_batches * database_least_vcpu} to
          {database_batches * database_most_vcpu} vCPU, {database_batches * database_iops} write IOPS
    settings:
      cpu_request: node.vcpu
      cpu_limit: node.vcpu * (1 + cpu_headroom)
      memory_request_mib: {value: node.memory, unit: MiB}
      # Never below the request, which Kubernetes refuses.
      memory_limit_mib: ceil(max(node.memory, (node.memory - non_heap) / heap_share) / 10 MiB) * 10
    estimates:
      database_least_vcpu: database_batches * database_least_vcpu
      database_most_vcpu: database_batches * database_most_vcpu
      database_write_iops: database_batches * database_iops

metrics:
  grade: tried
  source: Keycloak 26.7.3
  note: they need --metrics-enabled=true and --event-metrics-user-enabled=true
  nodes: count(count by (instance) (keycloak_user_events_total{$labels}))
  queries:
    logins:   # the event `login` would count logins by cookie too
      query: sum(rate(keycloak_credentials_password_hashing_validations_total{$labels}[$step]))
      absent_is_zero: true
    client_grants:
      query: sum(rate(keycloak_user_events_total{event="client_login",$labels}[$step]))
      absent_is_zero: true
      needs: &events count(keycloak_user_events_total{$labels})   # off by default, while the password counter is on
    refreshes:
      query: sum(rate(keycloak_user_events_total{event="refresh_token",$labels}[$step]))
      absent_is_zero: true
      needs: *events
    logouts:
      query: sum(rate(keycloak_user_events_total{event="logout",$labels}[$step]))
      absent_is_zero: true

examples:
  - name: the vendor's example (perf_single_cluster_calculation.adoc at 5ffdbd9)
    inputs: {logins: 45, client_grants: 360, refreshes: 360, logouts: 5}
    policy: {survive: none}
    pin: {server: {nodes: 3}}
    expect:
      server:
        nodes: 3
        vcpu: 3
        memory_mib: 1250
        required.vcpu: 9
        settings.cpu_limit: 7.5
        settings.memory_limit_mib: 1360
        estimates.database_least_vcpu.value: 1.435
        estimates.database_most_vcpu.value: 2.87
