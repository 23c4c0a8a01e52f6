# Avi and Access Manager on vSphere, in two data centres. The prices are made up: use your own quotes.
#   sizer forecast vsphere.yaml -o five-years.html
name: Sign-in platform
start: 2027-01
sites: [frankfurt, dublin]
growth: {rate: 20%, years: 5}
prices: {currency: EUR, disk_gb: 0.60/year}
scenarios:
  monday-morning: {surge: 1.25}
pools:
  esx:
    platform: vsphere
    size: {vcpu: 32, sockets: 2, memory: 512 GiB, price: 28k per 5 years}
    license: {vcpu: 190/year}   # for each core of each host
services:
  edge:
    profile: avi
    inputs: {tps: 6400, cipher: ec, throughput: 1.6 Gbps, connections: 200k}
    pin: {service_engine: {vcpu: 8}}
    license: {vcpu: 1200/year}
    proposed:   # for the gate, which terraform/sites has the resources of
      service_engine:
        terraform:
          frankfurt: module.frankfurt.terraform_data.engine
          dublin: module.dublin.terraform_data.engine
        attributes: &size {vcpu: input.vcpu, memory_mib: input.memory_mib}
  sso:
    profile: access-manager
    inputs: {logins: 40, sessions: 40k, hits: 800}
    license: {fixed: 120k per 5 years}
    proposed:
      identity_server:
        terraform:
          frankfurt: module.frankfurt.terraform_data.identity_server
          dublin: module.dublin.terraform_data.identity_server
        attributes: *size
      access_gateway:
        terraform:
          frankfurt: module.frankfurt.terraform_data.access_gateway
          dublin: module.dublin.terraform_data.access_gateway
        attributes: *size
