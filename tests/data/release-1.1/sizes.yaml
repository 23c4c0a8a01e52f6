front: {server: {nodes: 2, vcpu: 8, memory: 2 GiB, zones: 2, ha: active-standby}}
exported: {server: {nodes: 4, vcpu: 8, memory: 2 GiB}}
