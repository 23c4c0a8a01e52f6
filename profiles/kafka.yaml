format_version: 1
name: kafka
title: Apache Kafka
doc: >-
  Brokers are sized by disk, network, partitions and CPU, and run beside a quorum of KRaft controllers. Amounts of
  traffic are after compression.

sources:
  operations:
    title: Kafka's documentation, Operations
    publisher: The Apache Software Foundation
    reference: apache/kafka at 1eb7644, docs/ops.html
  configuration:
    title: Kafka's documentation, Broker Configs
    publisher: The Apache Software Foundation
    tested_on: Kafka 4.4.0
  practices:
    title: Best practices for Amazon MSK
    publisher: AWS
    reference: awsdocs/amazon-msk-developer-guide at 4342322, doc_source/bestpractices.md
  sizing:
    title: Size and choose an MSK cluster
    publisher: AWS
    year: 2026
    reference: aws/agent-toolkit-for-aws at d6ad2e4, size-and-choose-cluster.md
  model:
    title: Netflix's capacity model for Kafka
    publisher: Netflix
    tested_on: cores of 2.3 GHz
    reference: Netflix-Skunkworks/service-capacity-modeling at dc69307, models/org/netflix/kafka.py

inputs:
  ingress: {demand: bandwidth, aliases: [throughput, bytes_in], doc: What producers write at the peak, example: 20 MB/s}
  mean_ingress: {demand: bandwidth, label: mean ingress, placeholder: 10 MB/s, doc: "What they write on average, which fills the disks; the peak by default"}
  partitions: {demand: count, stored: true, doc: "Partitions of all topics, before replication", example: 300}
  consumer_groups: {traffic: number, label: consumer groups, default: 1, assumed: true, doc: How many times each message is read}
  retention:
    deployment: duration
    default: 7 days
    positive: true
    doc: How long a message is kept; the default is Kafka's
    set_by:   # -1 keeps messages for ever
      - {name: log.retention.ms, unit: ms, means: &for_ever {"-1": 100 years}}
      - {name: log.retention.minutes, unit: min, means: *for_ever}
      - {name: log.retention.hours, unit: h, means: *for_ever}
    unset: 7 days
  segment_size:
    deployment: size
    label: segment size
    default: 1 GiB
    positive: true
    doc: What Kafka deletes at a time; the default is Kafka's
    set_by: [log.segment.bytes]
  replication_factor:
    deployment: count
    label: replication factor
    default: 3
    positive: true
    aliases: [rf, replicas]
    set_by: [default.replication.factor]
    unset: 1
  min_in_sync:
    deployment: count
    label: in-sync minimum
    default: 2
    positive: true
    aliases: [min_isr]
    doc: The copies that a write needs
    set_by: [min.insync.replicas]
    unset: 1
  disk_throughput:
    deployment: bandwidth
    label: disk throughput
    default: 250 MiB/s   # what the sizing guide gives a gp2 or gp3 volume
    positive: true
    doc: What one broker's disks can write
  max_disk: {deployment: size, label: largest disk, default: 16 TiB, positive: true, doc: The most disk on a broker; the default is MSK's}
  nic: {deployment: bandwidth, label: NIC speed, default: 10 Gbps, assumed: true, positive: true, link_speed: true}
  heap:
    deployment: size
    default: 6 GiB
    positive: true
    doc: A broker's; the default is the documentation's example
    set_by:
      - {name: -Xmx, env: KAFKA_HEAP_OPTS}
      - {name: "-XX:MaxRAMPercentage", env: KAFKA_HEAP_OPTS, unit: "%"}

figures:
  read_cost: {doc: CPU time to serve a MiB, value: 0.04 s, per: item, source: model, section: default_desires, note: measured as 71 ms and later tuned}
  write_cost: {doc: CPU time to store a MiB, value: 0.03 s, per: item, grade: assumed, note: Netflix's model calls it a guess}
  partition_limit:
    doc: Partitions on a broker, followers included
    per: node
    source: practices
    section: Number of partitions per broker
    columns: {by: "min(max(node.vcpu, 2), 16)", at: [2, 4, 8, 16], between: previous, outside: nearest}
    values: [1000, 1000, 2000, 4000]
  cached: {doc: The writes that stay in the page cache, value: 30 s, per: item, source: operations, section: Hardware and OS}
  segment_age: {doc: When a segment is closed though it isn't full, value: 7 days, per: item, source: configuration, section: log.roll.hours}
  beside_heap: {value: 1 GiB, per: node, grade: assumed, note: for the JVM and the system}
  controller_memory: {value: 5 GB, per: node, source: operations, section: Deploying Considerations}
  controller_disk: {value: 5 GB, per: node, source: operations, section: Deploying Considerations}

let:
  peak: max(ingress, mean_ingress)
  written: peak * replication_factor
  is_used: peak > 0 or partitions > 0
  mean: mean_ingress if mean_ingress > 0 else ingress
  # Kafka deletes whole segments, so each partition may hold one more than its retention.
  past_retention: min(ceil(partitions) * segment_size, mean * segment_age)

roles:
  broker:
    node_name: broker
    copies: {count: replication_factor, needed: min_in_sync}
    shapes: {vcpu: [4, 8, 16], memory_step: 1 GiB, any_vcpu: true}   # smaller ones would be many, each with a heap
    limits: {max_disk: max_disk}
    rules:
      cpu: {load: (written * write_cost + peak * consumer_groups * read_cost) / 1 MiB / node.vcpu}
      writes: {label: disk writes, load: written / disk_throughput}
      nic: {label: NIC, load: "peak * max(replication_factor, consumer_groups + replication_factor - 1) / nic"}
      partitions: {load: partitions * replication_factor / partition_limit}
      memory: {each_node: heap + beside_heap, shared: written * cached}
      disk:
        spread: (mean * retention + past_retention) * replication_factor
        pieces: ceil(partitions) * replication_factor
    on_resize: restart one broker at a time, once every partition is in sync
    notes:
      - {code: weak-source, message: "its CPU rests on one company's model, in which the cost of a write is a guess"}
      - {code: not-sized, when: partitions == 0, message: "with no `partitions`, its disk has no room for segments past their retention"}
    settings:
      default.replication.factor: {input: replication_factor}
      min.insync.replicas: {input: min_in_sync}
      log.retention.minutes: {input: retention, value: ceil(retention / 1 min) * 1 min, unit: min}
      heap_mib: {input: heap, value: ceil(heap / 1 MiB) * 1 MiB, unit: MiB}
  controller:
    node_name: controller
    doc: No source sizes its CPU by the load, so a plan gives it an assumed 2 vCPU, and any size passes.
    quorum: true
    shapes: {vcpu: [2], memory_step: 1 GiB, any_vcpu: true}
    rules:
      memory: {each_node: controller_memory if is_used else 0}
      disk: {min_disk: controller_disk}

metrics:
  grade: read
  source: strimzi/strimzi-kafka-operator at 8541da1, examples/metrics
  note: these are the JMX exporter's names; give `mean_ingress` yourself
  queries:
    ingress: sum(rate(kafka_server_brokertopicmetrics_bytesin_total{topic!="",$labels}[$step]))
    partitions: sum(max_over_time(kafka_server_replicamanager_leadercount{$labels}[$step]))

examples:
  - name: the guide's 83 MiB/s for each broker, three times over, fills disks of 250 MiB/s
    inputs: {ingress: 249 MiB/s, retention: 1 hour}
    policy: {survive: none}
    pin: {broker: {vcpu: 16}}
    expect: {broker: {nodes: 3, constraints.writes.utilization: 0.996}}
  - name: the guide's 5 groups read 500 MiB/s from brokers of 125, which makes 4, and 6 in three zones
    inputs: {ingress: 100 MiB/s, consumer_groups: 5, nic: 125 MiB/s, replication_factor: 1, min_in_sync: 1, retention: 1 hour}
    policy: {survive: none, zones: 3}
    pin: {broker: {vcpu: 16}}
    expect: {broker: {nodes: 6, constraints.nic.busy_nodes: 4}}
  - name: the 60 brokers of 8 cores in the documentation carry their load, with 100,000 / 2,000 = 50 for partitions
    inputs: {ingress: 300 MB/s, consumer_groups: 3.4, partitions: 50k, replication_factor: 2, min_in_sync: 1}
    pin: {broker: {nodes: 60, vcpu: 8}}
    expect: {broker: {nodes: 60, constraints.partitions.busy_nodes: 50}, controller: {nodes: 3, memory_mib: 5120}}
  - name: 100 MB/s for a week, three times, is 181,440 GB, which takes 11 disks of 16 TiB
    inputs: {ingress: 100 MB/s}
    expect: {broker: {nodes: 11, disk_gb: 16495, bound_by: disk}}
