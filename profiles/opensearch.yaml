format_version: 1
name: opensearch
title: OpenSearch
doc: Data nodes are sized from what they store, and run beside a quorum of cluster managers.

sources:
  sizing:
    title: Sizing Amazon OpenSearch Service domains
    publisher: AWS
    year: 2022
    reference: awsdocs/amazon-opensearch-service-developer-guide at 1dc7818, doc_source/sizing-domains.md
  practices:
    title: Operational best practices for Amazon OpenSearch Service
    publisher: AWS
    reference: the same repository at 8eb0a35, doc_source/bp.md
  managers:
    title: Dedicated master nodes in Amazon OpenSearch Service
    publisher: AWS
    reference: the same repository at c012b41, doc_source/managedomains-dedicatedmasternodes.md

inputs:
  data: {demand: size, stored: true, label: source data, doc: "The size of the source, before indexing and replicas", example: 500 GiB}
  active_shards: {demand: count, label: active shards, placeholder: 20, doc: "Shards that serve requests at once, replicas included"}
  usage:
    traffic: choice
    of: storage_for_a_vcpu
    default: light
    doc: Heavy means many shards, costly aggregations, frequent updates or many queries
  replicas: {deployment: count, default: 1, doc: The copies of each shard beside its primary}
  shard_size: {deployment: size, label: shard size, default: 30 GiB, positive: true, doc: "10 to 30 GiB for search, and 30 to 50 for logs"}
  heap:
    placeholder: 8 GiB
    deployment: size
    optional: true
    doc: A data node's, if it isn't the planned one
    set_by: [{name: -Xmx, env: [OPENSEARCH_JAVA_OPTS, ES_JAVA_OPTS]}]
    unset: 1 GiB   # in the jvm.options that it comes with
  data_nodes: {deployment: count, label: data nodes, optional: true, nodes_of: data, placeholder: 6, doc: "Those that the managers track, if not the plan's own"}

figures:
  indexing: {doc: What indexing adds to the source, value: 10%, per: item, source: sizing, section: Calculating storage requirements}
  system_reserve: {value: 5%, per: node, source: sizing, section: Calculating storage requirements}
  service_reserve: {doc: For merges and logs at worst, value: 20%, per: node, source: sizing, section: Calculating storage requirements}
  storage_for_a_vcpu:
    by: usage
    values: {light: 256 GiB, heavy: 50 GiB}
    per: item
    source: sizing
    section: Choosing instance types and testing
  memory_for_a_vcpu: {value: 4 GiB, per: item, source: sizing, section: Choosing instance types and testing}
  least_memory: {value: 8 GiB, per: node, source: sizing, section: Calculate storage requirements per node}
  shards_in_a_gib: {doc: Shards for each GiB of heap, value: 25, per: item, source: sizing, section: Choosing the number of shards}
  heap_share: {value: 50%, per: node, grade: derived, source: sizing, section: Choosing the number of shards, note: 4 GiB of an m5.large}
  most_heap:
    value: 31 GiB
    per: node
    grade: derived
    source: practices
    section: Shards per data node
    note: just under the guide's 32 GiB, at which the JVM turns compressed pointers off
  shard_vcpu: {doc: For each shard that serves a request, value: 1.5, per: item, source: practices, section: Shard to CPU ratio}
  large_node: {value: 16, per: node, grade: assumed, note: "the vCPU of a data node, to count them where no fleet of them is known"}
  by_shards:
    source: managers
    section: Choosing instance types
    note: the guide gives its 32 GiB tier 4 vCPU, which is raised to the 8 of the tier below
    spare_nodes: 0
    tiers:
      - {up_to: 10k, nodes: 1, vcpu: 2, memory: 8 GiB}
      - {up_to: 30k, nodes: 1, vcpu: 8, memory: 16 GiB}
      - {up_to: 40k, nodes: 1, vcpu: 8, memory: 32 GiB}
      - {up_to: 75k, nodes: 1, vcpu: 8, memory: 64 GiB}
  by_nodes:
    source: managers
    section: Choosing instance types
    note: the guide gives its 32 GiB tier 4 vCPU, which is raised to the 8 of the tier below
    spare_nodes: 0
    tiers:
      - {up_to: 10, nodes: 1, vcpu: 2, memory: 8 GiB}
      - {up_to: 30, nodes: 1, vcpu: 8, memory: 16 GiB}
      - {up_to: 75, nodes: 1, vcpu: 8, memory: 32 GiB}
      - {up_to: 125, nodes: 1, vcpu: 8, memory: 64 GiB}
      - {up_to: 200, nodes: 1, vcpu: 16, memory: 128 GiB}

let:
  indexed: data * (1 + indexing)
  storage: indexed * (1 + replicas) / (1 - system_reserve) / (1 - service_reserve)
  primaries: ceil(indexed / shard_size)
  shards: max(active_shards, primaries * (1 + replicas))
  vcpus: max(storage / storage_for_a_vcpu, active_shards * shard_vcpu)

roles:
  data:
    node_name: data node
    copies: {count: 1 + replicas, needed: 1}
    shapes: {vcpu: [2, 4, 8, 16], memory_step: 2 GiB, any_vcpu: true}
    limits: {min_memory: least_memory}
    planned_memory: {value: node.vcpu * memory_for_a_vcpu, without: data, doc: 4 GiB for each vCPU}
    rules:
      cpu: {load: vcpus / node.vcpu}
      shards: {load: shards / shards_in_a_gib * 1 GiB / most_heap}
      memory: {shared: storage / storage_for_a_vcpu * memory_for_a_vcpu}
      heap: {shared: shards / shards_in_a_gib * 1 GiB, usable: heap_share}
      fixed_heap: {label: heap, when: heap > 0, load: "shards / shards_in_a_gib * 1 GiB / min(heap, most_heap)"}
      room_for_heap: {when: heap > 0, each_node: heap}
      disk: {spread: storage, pieces: primaries * (1 + replicas)}
    on_resize: restart one node at a time, once the cluster is green
    notes:
      - {code: weak-source, message: "it is sized from its storage, for {usage} use, since no source gives a rate of queries"}
    settings:
      number_of_shards: max(1, primaries)
      number_of_replicas: {input: replicas}
      heap_mib:
        input: heap
        value: floor((heap if heap > 0 else min(node.memory * heap_share, most_heap)) / 1 MiB) * 1 MiB
        unit: MiB
  manager:
    node_name: manager
    quorum: true
    shapes: {vcpu: [2, 8, 16], memory_step: 1 GiB, any_vcpu: true}
    rules:
      shards: {tier: by_shards, demand: shards}
      data_nodes: {when: data_nodes > 0, tier: by_nodes, demand: data_nodes}
      likely_data_nodes: {when: data_nodes == 0, tier: by_nodes, demand: ceil(vcpus / large_node)}

metrics:
  grade: read
  source: prometheus-community/elasticsearch_exporter at 9bc4295
  note: the exporter needs --es.indices
  queries:   # what is stored has the indexing overhead already
    data: sum(max by (index) (max_over_time(elasticsearch_indices_store_size_bytes_primary{$labels}[$step]))) / 1.1

examples:
  - name: the guide's 200 MiB an hour for 14 days is 65.6 GiB, which needs 190 GiB
    inputs: {data: =200 MiB / 1 hour * 14 days}
    expect: {data: {required.disk_gb: 203.98}}
  - name: the guide's 66 GiB need 191 GiB, which is 205 GB, in 3 primary shards
    inputs: {data: 66 GiB}
    expect: {data: {required.disk_gb: 205.14, settings.number_of_shards: 3}, manager: {nodes: 3, memory_mib: 8192}}
  - name: four times that takes the guide's 10
    inputs: {data: 264 GiB}
    expect: {data: {settings.number_of_shards: 10}}
  - name: the guide's light 184 GiB, on 3 nodes of 2 vCPU and 8 GiB, with 61 GiB or 66 GB each
    inputs: {data: =184 GiB * 0.95 * 0.8 / 1.1 / 2}
    policy: {min_nodes: 3}
    expect: {data: {nodes: 3, vcpu: 2, memory_mib: 8192, disk_gb: 66}}
  - name: the guide's heavy 14,336 GiB, on 18 nodes with 288 vCPU and 1,152 GiB
    inputs: {data: =14336 GiB * 0.95 * 0.8 / 1.1 / 2, usage: heavy}
    policy: {survive: none}
    expect: {data: {nodes: 18, vcpu: 16, memory_mib: 65536}}
  - name: at the guide's 25 for each GiB, 775 shards take a heap of 31 GiB
    inputs: {data: =775 GiB / 1.1, shard_size: 1 GiB, replicas: 0}
    policy: {survive: none, optimize: nodes}
    expect: {data: {nodes: 1, settings.heap_mib: 31744}}
  - name: 8 vCPU serve 5 shards at 1.5 each, which the guide rounds up to 6
    inputs: {active_shards: 5, replicas: 0}
    policy: {survive: none}
    expect: {data: {nodes: 1, vcpu: 8, required.vcpu: 7.5}}
