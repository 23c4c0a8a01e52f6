# What each kind of Kubernetes object is sure to run. docs/resource-types.md describes the keys.
# A kubernetes/resources.yaml in a folder of profiles adds to these.
# From kubernetes/api at 10b39a3, kedacore/keda at 8b4f083, argoproj/argo-rollouts at 9f8d111, and Keycloak's operator.
format_version: 1
init_profile: generic
resources:
  Deployment:
    nodes: spec.replicas
    containers: spec.template.spec.containers
    sidecars: spec.template.spec.initContainers[restartPolicy="Always"]   # other init containers serve nothing
    default_container: spec.template.metadata.annotations["kubectl.kubernetes.io/default-container"]
    whole_pod: spec.template.spec
    pod_names: hashed
    vcpu: [resources.requests.cpu, resources.limits.cpu]
    memory_bytes: [resources.requests.memory, resources.limits.memory]
    vcpu_limit: resources.limits.cpu
    memory_limit: resources.limits.memory
    env: env
    labels: spec.template.metadata.labels
    one_in_each_zone: >-
      spec.template.spec.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution[topologyKey="topology.kubernetes.io/zone"].labelSelector
    rollout:
      recreate: {spec.strategy.type: Recreate}
      max_unavailable: spec.strategy.rollingUpdate.maxUnavailable
      max_surge: spec.strategy.rollingUpdate.maxSurge
    defaults:
      spec.replicas: 1
      spec.strategy.rollingUpdate.maxUnavailable: 25%
      spec.strategy.rollingUpdate.maxSurge: 25%
    known_by: &object {name: metadata.name, kind: kind, namespace: metadata.namespace}
    zones:   # a spread constraint isn't here, since it can't prove that the cluster has any zones
      - {names: 'spec.template.spec.nodeSelector["topology.kubernetes.io/zone"]'}
      - {names: 'spec.template.spec.nodeSelector["failure-domain.beta.kubernetes.io/zone"]'}
      - &affinity
        in_each: spec.template.spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms[*]
        names: matchExpressions[key="topology.kubernetes.io/zone"][operator="In"].values[*]
        excluded: matchExpressions[key="topology.kubernetes.io/zone"][operator="NotIn"].values[*]
        at_most: true
      - <<: *affinity
        names: matchExpressions[key="failure-domain.beta.kubernetes.io/zone"][operator="In"].values[*]
        excluded: matchExpressions[key="failure-domain.beta.kubernetes.io/zone"][operator="NotIn"].values[*]
    risks:
      - &one_host {when: {spec.template.spec.nodeName: "*"}, warn: "all its pods are bound to one host, and are lost with it"}
      - {<<: *one_host, when: {'spec.template.spec.nodeSelector["kubernetes.io/hostname"]': "*"}}
      - &named_hosts
        when:
          ? spec.template.spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms[*].matchExpressions[key="kubernetes.io/hostname"].operator
          : In
        warn: a required node affinity may put all its pods on one host
      - <<: *named_hosts
        when:
          ? spec.template.spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms[*].matchFields[key="metadata.name"].operator
          : In
      - &same_host
        when:
          spec.template.spec.affinity.podAffinity.requiredDuringSchedulingIgnoredDuringExecution[*].topologyKey:
            kubernetes.io/hostname
        warn: a required pod affinity may put all its pods on one host
      - &same_zone
        when:
          spec.template.spec.affinity.podAffinity.requiredDuringSchedulingIgnoredDuringExecution[*].topologyKey:
            "*.kubernetes.io/zone"
        warn: a required pod affinity may keep all its pods in one zone

  StatefulSet: {extends: Deployment, pod_names: ordinal, rollout: null}   # it replaces one pod at a time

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
    one_in_each_zone: >-
      spec.scheduling.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution[topologyKey="topology.kubernetes.io/zone"].labelSelector
    known_by: *object
    zones:
      - {names: 'spec.unsupported.podTemplate.spec.nodeSelector["topology.kubernetes.io/zone"]'}
      - <<: *affinity
        in_each: spec.scheduling.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms[*]
    risks:
      - {<<: *one_host, when: {spec.unsupported.podTemplate.spec.nodeName: "*"}}
      - {<<: *one_host, when: {'spec.unsupported.podTemplate.spec.nodeSelector["kubernetes.io/hostname"]': "*"}}
      - <<: *named_hosts
        when:
          ? spec.scheduling.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms[*].matchExpressions[key="kubernetes.io/hostname"].operator
          : In
      - <<: *same_host
        when: {"spec.scheduling.affinity.podAffinity.requiredDuringSchedulingIgnoredDuringExecution[*].topologyKey": kubernetes.io/hostname}
      - <<: *same_zone
        when: {"spec.scheduling.affinity.podAffinity.requiredDuringSchedulingIgnoredDuringExecution[*].topologyKey": "*.kubernetes.io/zone"}

changers:
  pod autoscaler: &autoscaler
    resource: HorizontalPodAutoscaler
    points_with: &target {name: spec.scaleTargetRef.name, kind: spec.scaleTargetRef.kind, namespace: metadata.namespace}
    unless: &made_by_keda {"metadata.ownerReferences[*].kind": ScaledObject}
    replaces_count: true
    off_at_zero: true
    must_be_alone: true
    nodes: spec.minReplicas
    ceiling: spec.maxReplicas
    defaults: {spec.minReplicas: 1}
    because: &scales is an autoscaler that sets its count
    stalls: [{when: {spec.behavior.scaleUp.selectPolicy: Disabled}, because: &disabled has scale-up disabled}]
    tolerance: spec.behavior.scaleUp.tolerance
    cpu_targets:
      - {each: 'spec.metrics[*].resource[name="cpu"]', percent: target.averageUtilization, vcpu: target.averageValue}
      - each: spec.metrics[*].containerResource[name="cpu"]
        container: container
        percent: target.averageUtilization
        vcpu: target.averageValue
      - {each: 'spec.metrics[*].resource[name="cpu"]', percent: targetAverageUtilization, vcpu: targetAverageValue}
      - {percent: spec.targetCPUUtilizationPercentage}
      - {when: {"spec.metrics[*]": [], spec.targetCPUUtilizationPercentage: []}, percent: 80}
  pod autoscaler of a scaled object:   # `kubectl get` lists it beside its owner, which is no rival
    {<<: *autoscaler, when: *made_by_keda, unless: {}, must_be_alone: false, off_at_zero: false}
  scaled object:
    resource: ScaledObject
    points_with: *target
    unless:   # paused, it leaves the count as it is
      metadata.annotations["autoscaling.keda.sh/paused"]: true
      &paused_at metadata.annotations["autoscaling.keda.sh/paused-replicas"]: []
    replaces_count: true
    must_be_alone: true
    nodes: [spec.minReplicaCount, spec.idleReplicaCount, *paused_at]
    ceiling: [spec.maxReplicaCount, *paused_at]
    defaults: {spec.minReplicaCount: 0, spec.maxReplicaCount: 100, spec.scaleTargetRef.kind: Deployment}
    because: *scales
    stalls:
      - {when: {'metadata.annotations["autoscaling.keda.sh/paused-scale-out"]': true}, because: has scale-out paused}
      - {when: {spec.advanced.horizontalPodAutoscalerConfig.behavior.scaleUp.selectPolicy: Disabled}, because: *disabled}
    tolerance: spec.advanced.horizontalPodAutoscalerConfig.behavior.scaleUp.tolerance
    cpu_targets:
      - {each: &cpu 'spec.triggers[type="cpu"]', container: metadata.containerName, when: {metricType: Utilization}, percent: metadata.value}
      - {each: *cpu, container: metadata.containerName, when: {metadata.type: Utilization}, percent: metadata.value}
      - {each: *cpu, container: metadata.containerName, when: {metricType: AverageValue}, vcpu: metadata.value}
      - {each: *cpu, container: metadata.containerName, when: {metadata.type: AverageValue}, vcpu: metadata.value}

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
  downscaler for an autoscaler: {<<: *downscaler, resource: [HorizontalPodAutoscaler, ScaledObject], points_with: *target}

  limit range:
    resource: LimitRange
    points_with: &in_namespace {namespace: metadata.namespace}
    covers_all: true
    container_defaults:   # the API server fills in each from the next
      vcpu:
        - spec.limits[type="Container"].defaultRequest.cpu
        - &default_cpu spec.limits[type="Container"].default.cpu
        - &max_cpu spec.limits[type="Container"].max.cpu
        - spec.limits[type="Container"].min.cpu
      memory_bytes:
        - spec.limits[type="Container"].defaultRequest.memory
        - &default_memory spec.limits[type="Container"].default.memory
        - &max_memory spec.limits[type="Container"].max.memory
        - spec.limits[type="Container"].min.memory
      vcpu_limit: [*default_cpu, *max_cpu]
      memory_limit: [*default_memory, *max_memory]
    container_maximums:
      vcpu_limit: [*max_cpu, 'spec.limits[type="Pod"].max.cpu']
      memory_limit: [*max_memory, 'spec.limits[type="Pod"].max.memory']
  resource quota:
    resource: ResourceQuota
    points_with: *in_namespace
    covers_all: true
    unless: {"spec.scopes[*]": [BestEffort, Terminating]}   # no sized, long-running pod is in these
    quota:
      pods: [spec.hard.pods, 'spec.hard["count/pods"]']
      vcpu: [spec.hard.cpu, 'spec.hard["requests.cpu"]']
      memory_bytes: [spec.hard.memory, 'spec.hard["requests.memory"]']
      vcpu_limit: spec.hard["limits.cpu"]
      memory_limit: spec.hard["limits.memory"]

ignore:
  - {'metadata.annotations["helm.sh/hook"]': ["test", "test-*"]}
