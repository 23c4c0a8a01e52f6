# What each kind of Kubernetes object is sure to run. docs/resource-types.md describes the keys.
# A kubernetes/resources.yaml in a folder of profiles adds to these.
# From kubernetes/api at 10b39a3, kedacore/keda at 8b4f083, and Keycloak's operator.
format_version: 1
resources:
  Deployment:
    nodes: spec.replicas
    containers: spec.template.spec.containers   # init containers serve nothing
    vcpu: [resources.requests.cpu, resources.limits.cpu]
    memory_bytes: [resources.requests.memory, resources.limits.memory]
    defaults: {spec.replicas: 1}
    known_by: &object {name: metadata.name, kind: kind, namespace: metadata.namespace}
    zones:   # a spread constraint isn't here, since it can't prove that the cluster has any zones
      - {names: 'spec.template.spec.nodeSelector["topology.kubernetes.io/zone"]'}
      - {names: 'spec.template.spec.nodeSelector["failure-domain.beta.kubernetes.io/zone"]'}
      - &affinity
        in_each: spec.template.spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms[*]
        names: matchExpressions[key="topology.kubernetes.io/zone"][operator="In"].values[*]
        at_most: true
    risks:
      - &one_host {when: {spec.template.spec.nodeName: "*"}, warn: "all its pods are bound to one host, and are lost with it"}
      - {<<: *one_host, when: {'spec.template.spec.nodeSelector["kubernetes.io/hostname"]': "*"}}
      - &together
        when:
          spec.template.spec.affinity.podAffinity.requiredDuringSchedulingIgnoredDuringExecution[*].topologyKey:
            topology.kubernetes.io/zone
        warn: a required pod affinity may keep all its pods in one zone

  StatefulSet: {extends: Deployment}

  Keycloak:
    nodes: spec.instances
    vcpu: [spec.resources.requests.cpu, spec.resources.limits.cpu]
    memory_bytes: spec.resources.requests.memory   # the operator sets this even where only a limit is given
    defaults: {spec.instances: 1, spec.resources.requests.memory: 1700Mi}
    known_by: *object
    zones:
      - {names: 'spec.unsupported.podTemplate.spec.nodeSelector["topology.kubernetes.io/zone"]'}
      - <<: *affinity
        in_each: spec.scheduling.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms[*]
    risks:
      - <<: *together
        when:
          spec.scheduling.affinity.podAffinity.requiredDuringSchedulingIgnoredDuringExecution[*].topologyKey:
            topology.kubernetes.io/zone

changers:
  pod autoscaler: &autoscaler
    resource: HorizontalPodAutoscaler
    points_with: {name: spec.scaleTargetRef.name, kind: spec.scaleTargetRef.kind, namespace: metadata.namespace}
    replaces_count: true
    nodes: spec.minReplicas
    ceiling: spec.maxReplicas
    defaults: {spec.minReplicas: 1}
    because: is an autoscaler that sets its count
  scaled object:
    <<: *autoscaler
    resource: ScaledObject
    nodes: [spec.minReplicaCount, spec.idleReplicaCount, &paused 'metadata.annotations["autoscaling.keda.sh/paused-replicas"]']
    ceiling: [spec.maxReplicaCount, *paused]
    defaults: {spec.minReplicaCount: 0, spec.maxReplicaCount: 100, spec.scaleTargetRef.kind: Deployment}
  vertical autoscaler:
    resource: VerticalPodAutoscaler
    points_with: {name: spec.targetRef.name, kind: spec.targetRef.kind, namespace: metadata.namespace}
    unless: {spec.updatePolicy.updateMode: "Off"}
    warn: rewrites its pods' requests, and may lower them

ignore:
  - {'metadata.annotations["helm.sh/hook"]': ["test", "test-*"]}
