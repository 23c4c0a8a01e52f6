# Two services of your own: one by what it uses, and one by the CPU time of a request.
let: {searches: 1200/s}
policy: {zones: 3, survive: zone}
services:
  orders:
    profile: generic
    inputs: {cpu: 6.5, memory: 900 MiB}
  search:
    profile: generic
    inputs: {cpu: =searches * 4 ms, memory: 2 GiB}
    pin: {server: {vcpu: 2}}
