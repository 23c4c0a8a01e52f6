apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  replicas: 3
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web, example.com/trace: 'true'}
    spec:
      containers:
      - name: web
        image: web
        env:
        - {name: OUR_HEAP, value: '800'}
        resources:
          requests: {cpu: '1', memory: 1Gi}
---
apiVersion: v1
kind: Node
metadata:
  name: a
  labels: {pool: cluster, node.kubernetes.io/instance-type: small, kubernetes.io/hostname: a}
status:
  capacity: {cpu: '8', memory: 32Gi, pods: '30'}
  allocatable: {cpu: '8', memory: 32Gi, pods: '30'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Node
metadata:
  name: b
  labels: {pool: cluster, node.kubernetes.io/instance-type: small, kubernetes.io/hostname: b}
status:
  capacity: {cpu: '8', memory: 32Gi, pods: '30'}
  allocatable: {cpu: '8', memory: 32Gi, pods: '30'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Node
metadata:
  name: c
  labels: {pool: cluster, node.kubernetes.io/instance-type: small, kubernetes.io/hostname: c}
status:
  capacity: {cpu: '8', memory: 32Gi, pods: '30'}
  allocatable: {cpu: '8', memory: 32Gi, pods: '30'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata:
  name: web-5d9c7b8f64-bcdfg
  namespace: shop
  labels: {app: web, pod-template-hash: 5d9c7b8f64}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-5d9c7b8f64, controller: true}]
spec:
  nodeName: a
  containers:
  - name: web
    image: web
    env:
    - {name: OUR_HEAP, value: '800'}
    resources:
      requests: {cpu: '1', memory: 1Gi}
  - name: tracer
    image: tracer
    resources:
      requests: {cpu: 200m, memory: 64Mi}
status: {phase: Running}
---
apiVersion: v1
kind: Pod
metadata:
  name: web-5d9c7b8f64-hjklm
  namespace: shop
  labels: {app: web, pod-template-hash: 5d9c7b8f64}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-5d9c7b8f64, controller: true}]
spec:
  nodeName: b
  containers:
  - name: web
    image: web
    env:
    - {name: OUR_HEAP, value: '800'}
    resources:
      requests: {cpu: '1', memory: 1Gi}
  - name: tracer
    image: tracer
    resources:
      requests: {cpu: 200m, memory: 64Mi}
status: {phase: Running}
---
apiVersion: v1
kind: Pod
metadata:
  name: web-5d9c7b8f64-npqrs
  namespace: shop
  labels: {app: web, pod-template-hash: 5d9c7b8f64}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-5d9c7b8f64, controller: true}]
spec:
  nodeName: c
  containers:
  - name: web
    image: web
    env:
    - {name: OUR_HEAP, value: '800'}
    resources:
      requests: {cpu: '1', memory: 1Gi}
  - name: tracer
    image: tracer
    resources:
      requests: {cpu: 200m, memory: 64Mi}
status: {phase: Running}
