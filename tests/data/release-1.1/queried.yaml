# Each key that release 1.1 added to profiles.
name: queried
sources: {doc: {title: A made-up table}}
accuracy: {median_error: 5%, worst_error: 9%, method: made up, wild_rows: 1%}
inputs:
  requests: {demand: rate}
  clients: {demand: count}
  kind: {traffic: mix, of: rate, default: small}
figures:
  rate:
    per: vcpu
    unit: /s
    columns: {by: node.vcpu, at: [1, 2, 8], formerly_at: [1, 8], outside: nearest}
    values: {small: [15, 15, 15], large: [10, 10, 10]}
roles:
  server:
    shapes: {vcpu: [2, 8]}
    planned_memory: 2 GiB
    on_resize: pods restart
    standby: {max_nodes: 2, settings: {mode: pair}}
    clients: {clients: {returns_as: requests}}
    rules:
      cpu: {load: requests * sum(kind / rate)}
      memory: {each_node: 1 GiB}
    settings: {flavor: {value: node.machine, when: node.machine != ''}}
metrics:
  grade: read
  source: nowhere
  note: it is made up
  nodes: count(up{$labels})
  queries:
    requests: {query: "sum(rate(requests_total{$labels}[$step]))", absent_is_zero: true}
