# Static files for a busy site.
policy: {max_utilization: 70%}
services:
  assets:
    profile: nginx
    inputs: {tps: 3470/s, requests: 96808/s, reply_size: 10 kB}
    pin:
      server: {vcpu: 4}
