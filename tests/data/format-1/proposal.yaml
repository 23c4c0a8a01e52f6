format_version: 1
widgets:
  front: {nodes: 6, vcpu: 4, memory_mib: 8192, settings: {cache_percent: 15}}
  back: {nodes: 16, vcpu: 2000m, memory: 4 GB}
  store: {nodes: 1, vcpu: 1, memory: 1 GiB, disk_gb: 15}
priced:
  front: {nodes: 2, machine: big}
