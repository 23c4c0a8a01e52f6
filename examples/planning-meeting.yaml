# When, what if, on which machines and at what cost. Try:
#   sizer forecast examples/planning-meeting.yaml --format html -o forecast.html
name: shop
start: 2027-01
policy: {max_utilization: 70%, zones: 3, survive: zone, optimize: cost}
growth: {rate: 40%, years: 3}
machines:
  from: aws
  allow: [c6i.xlarge, c6i.2xlarge, c6i.4xlarge]
  prices: {c6i.xlarge: 125, c6i.2xlarge: 250, c6i.4xlarge: 500}   # made up: use your own, for a month
scenarios:
  black-friday:
    surge: 2
    policy: {survive: none}
  rsa-clients:
    set: {services.edge.inputs.cipher: {ec: 70%, rsa: 30%}}
services:
  edge:
    profile: avi
    inputs: {tps: 8k, cipher: ec, throughput: 2 Gbps, connections: 100k}
    proposed:
      service_engine: {nodes: 6, machine: c6i.xlarge}
  login:
    profile: keycloak
    inputs: {logins: 45/s, refreshes: 60/s}
    proposed:
      server: {nodes: 6, machine: c6i.xlarge}
