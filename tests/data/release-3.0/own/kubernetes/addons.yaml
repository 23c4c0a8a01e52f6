format_version: 1
spot_labels: {example.com/lifecycle: [kept, ""]}
sidecars:
  tracer:
    when: {example.com/trace: true}
    unless: {example.com/quiet: true}
    vcpu: {default: 200m, annotation: example.com/tracerCPU}
    memory: {default: 64Mi, annotation: example.com/tracerMemory}
other_proxies: {relay: Our mesh}
heaps: {OUR_HEAP: 1 MiB}
