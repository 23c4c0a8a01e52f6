# Each key that release 1.1 added to workloads.
start: 2027-01
let: {people: 90k to 110k, rush: 1 hour, each: =1 / rush}
policy: {max_utilization: 80%, zones: 2, survive: zone, confidence: 95%}
growth: {rate: 5% to 15%, years: 1}
scenarios:
  more: {set: {let.people: 120k}}
services:
  front:
    profile: queried.yaml
    policy: {ha: active-standby, reconnect_within: 2 min}
    inputs: {requests: =people * each, clients: 5000, kind: {large: 10% to 30%, small: rest}}
  login:
    profile: queried.yaml
    growth: {rate: observed, years: 1}
    observe: {labels: {job: login, pod: [a, b]}, queries: {cpu: "sum(rate(cpu[$step]))"}, ignore: [2026-01-01/2026-01-02], vcpu: 2}
    proposed: {server: {kubernetes: Deployment/login, container: app, zones: 2}}
  exported:
    profile: queried.yaml
    observe: {csv: history.csv, columns: {requests: "pod-*"}}
    proposed: {server: {nodes: 4, vcpu: 2, memory: 2 GiB, zones: {a: 2, b: 2}, ha: active-active}}
