# Where each kind of Kubernetes object keeps its count and its pods. docs/reference/resource-types.md describes the keys.
# A kubernetes/resources.yaml in a folder of profiles adds to these.
# From kubernetes/api at 10b39a3, kedacore/keda at 8b4f083, argoproj/argo-rollouts at 9f8d111, Keycloak's operator,
# strimzi/strimzi-kafka-operator at 8541da1, and cloudnative-pg/cloudnative-pg at a95a534.
format_version: 1
init_profile: generic
resources:
  Deployment:
    nodes: spec.replicas
    pod_template: spec.template
    pod_names: hashed
    rollout:
      recreate: {spec.strategy.type: Recreate}
      max_unavailable: spec.strategy.rollingUpdate.maxUnavailable
      max_surge: spec.strategy.rollingUpdate.maxSurge
    defaults:
      spec.replicas: 1
      spec.strategy.rollingUpdate.maxUnavailable: 25%
      spec.strategy.rollingUpdate.maxSurge: 25%
    ephemeral:   # it has a scratch volume, and no other for data
      - spec.template.spec.volumes[*].emptyDir: "*"
        <<: &no_lasting_volume
          spec.volumeClaimTemplates: []
          spec.template.spec.volumes[*].persistentVolumeClaim: []
          spec.template.spec.volumes[*].hostPath: []
      - {<<: *no_lasting_volume, "spec.template.spec.volumes[*].ephemeral": "*"}
    known_by: &object {name: metadata.name, kind: kind, namespace: metadata.namespace}

  StatefulSet:   # by default it replaces one pod at a time
    extends: Deployment
    pod_names: ordinal
    rollout: {max_unavailable: spec.updateStrategy.rollingUpdate.maxUnavailable, max_surge: 0}
    disk_bytes: spec.volumeClaimTemplates[*].spec.resources.requests.storage

  DaemonSet: {extends: StatefulSet, pod_names: random, nodes: [], no_count: a DaemonSet has a pod on each of the cluster's hosts}

  Rollout:
    extends: Deployment
    template_from: {kind: spec.workloadRef.kind, name: spec.workloadRef.name, template: spec.template}
    rollout: {max_unavailable: spec.strategy.canary.maxUnavailable, max_surge: spec.strategy.canary.maxSurge}
    variants:
      - when: {spec.strategy.canary: "*", spec.strategy.canary.trafficRouting: []}
        defaults: {spec.strategy.canary.maxUnavailable: 25%, spec.strategy.canary.maxSurge: 25%}

  Keycloak:
    nodes: spec.instances
    pod_names: ordinal
    vcpu: [spec.resources.requests.cpu, spec.resources.limits.cpu]
    memory_bytes: spec.resources.requests.memory   # the operator sets this even where only a limit is given
    vcpu_limit: spec.resources.limits.cpu
    memory_limit: spec.resources.limits.memory     # and this, even where the request is more
    env: [spec.env, "spec.unsupported.podTemplate.spec.containers[0].env"]
    defaults: {spec.instances: 1, spec.resources.requests.memory: 1700Mi, spec.resources.limits.memory: 2Gi}
    variants:
      - when: {spec.resources: [], "spec.unsupported.podTemplate.spec.containers[0].resources": "*"}
        vcpu:
          - spec.unsupported.podTemplate.spec.containers[0].resources.requests.cpu
          - &cpu_limit spec.unsupported.podTemplate.spec.containers[0].resources.limits.cpu
        memory_bytes: &memory_request spec.unsupported.podTemplate.spec.containers[0].resources.requests.memory
        vcpu_limit: *cpu_limit
        memory_limit: &memory_limit spec.unsupported.podTemplate.spec.containers[0].resources.limits.memory
        defaults: {*memory_request : 1700Mi, *memory_limit : 2Gi}
    scheduling: [spec.scheduling, spec.unsupported.podTemplate.spec]
    known_by: *object

  KafkaNodePool:
    <<: &operated
      pod_names: ordinal
      vcpu: [spec.resources.requests.cpu, spec.resources.limits.cpu]
      memory_bytes: [spec.resources.requests.memory, spec.resources.limits.memory]
      vcpu_limit: spec.resources.limits.cpu
      memory_limit: spec.resources.limits.memory
      known_by: *object
    nodes: spec.replicas
    init_profile: kafka
    part_of: metadata.labels["strimzi.io/cluster"]
    serves: spec.roles[*]
    pod_label: strimzi.io/pool-name
    disk_bytes: spec.storage.size
    disks_bytes: spec.storage.volumes[*].size
    ephemeral: [{spec.storage.type: ephemeral}, {"spec.storage.volumes[*].type": ephemeral}]
    scheduling: spec.template.pod
    settings:
      - {path: spec.jvmOptions}
      - &of_its_kafka
        through: metadata.labels["strimzi.io/cluster"]
        resource: Kafka
        keys: metadata.name
        path: spec.kafka.config
      - {<<: *of_its_kafka, path: spec.kafka.jvmOptions, when: {spec.jvmOptions: []}}   # a pool's own replace them all

  Cluster:   # CloudNativePG's
    <<: *operated
    init_profile: postgresql
    nodes: spec.instances
    pod_label: cnpg.io/cluster
    pod_labels: {cnpg.io/podRole: instance}   # a pooler's Pods have the cluster's name too
    disks_bytes: [spec.storage.size, spec.walStorage.size]
    variants:   # a volume with no size has it in its template
      - when: {spec.storage.size: []}
        disks_bytes: [&data spec.storage.pvcTemplate.resources.requests.storage, spec.walStorage.size]
      - when: {spec.walStorage.size: []}
        disks_bytes: [spec.storage.size, &log spec.walStorage.pvcTemplate.resources.requests.storage]
      - when: {spec.storage.size: [], spec.walStorage.size: []}
        disks_bytes: [*data, *log]
    scheduling: [spec, spec.affinity]
    settings:
      - {path: spec.postgresql.parameters}
      - name: synchronous_standby_names
        path: spec.postgresql.synchronous.number
        unless: {spec.postgresql.synchronous.dataDurability: preferred}
    ha: active-standby

changers:
  vertical autoscaler:
    resource: VerticalPodAutoscaler
    points_with: {name: spec.targetRef.name, kind: spec.targetRef.kind, namespace: metadata.namespace}
    unless: {spec.updatePolicy.updateMode: "Off"}
    warn: rewrites its pods' requests, and may lower them
  goldilocks: &goldilocks
    resource: &workloads [Deployment, StatefulSet, DaemonSet, Rollout]
    points_with: *object
    when_any:
      - {'metadata.labels["goldilocks.fairwinds.com/vpa-update-mode"]': &updating [auto, recreate, initial, "inplace*"]}
      - {'metadata.annotations["goldilocks.fairwinds.com/vpa-update-mode"]': *updating}
    warn: has Goldilocks run a vertical autoscaler, which rewrites its pods' requests and may lower them
  goldilocks for a namespace: {<<: *goldilocks, resource: Namespace, points_with: &named {namespace: metadata.name}, covers_all: true}

  downscaler: &downscaler
    resource: *workloads
    points_with: *object
    when_any:
      - {'metadata.annotations["downscaler/uptime"]': ["*[0-9]*", never]}
      - {'metadata.annotations["downscaler/downtime"]': &some_time ["*[0-9]*", always, "true"]}
      - {'metadata.annotations["downscaler/downscale-period"]': *some_time}
      - {'metadata.annotations["downscaler/force-downtime"]': *some_time}
    unless: {'metadata.annotations["downscaler/exclude"]': true}
    nodes: &downtime_replicas metadata.annotations["downscaler/downtime-replicas"]
    defaults: {*downtime_replicas : 0}
    because: has a downscaler annotation that shrinks it at some hours
  downscaler for a namespace: {<<: *downscaler, resource: Namespace, points_with: *named, covers_all: true}
  downscaler for an autoscaler:
    <<: *downscaler
    resource: [HorizontalPodAutoscaler, ScaledObject]
    points_with: {name: spec.scaleTargetRef.name, kind: spec.scaleTargetRef.kind, namespace: metadata.namespace}

has_pods:   # the objects of other kinds that `sizer init --from` names as left out
  - {kind: [Prometheus, PrometheusAgent, Alertmanager, ThanosRuler, KafkaConnect, KafkaBridge, KafkaMirrorMaker2, Pooler]}
  - {spec.replicas: "*", spec.partitions: []}   # a topic has replicas too
  - {spec.instances: "*"}
  - {spec.image: "*"}
  - {spec.resources.requests.memory: "*"}
  - {"spec.nodePools[*].replicas": "*"}
  - {"spec.nodeSets[*].count": "*"}

ignore:
  - {'metadata.annotations["helm.sh/hook"]': ["test", "test-*"]}
  - {kind: Cluster, spec.instances: []}   # other projects have a kind of that name too
