# Three products from what people know: a head count, and the hour in which everyone signs in.
# The ratios are this example's own guesses. Replace them with yours.
let:
  employees: 100k to 300k   # 200,000, give or take half
  rush: 1 hour
  remote: 1% to 3%          # the share that works through the gateway
  pages: 10 to 30           # that each opens in the rush
policy: {max_utilization: 70%, confidence: 90%}
growth: {rate: 0% to 15%, years: 2}
services:
  sso:
    profile: access-manager
    inputs:
      logins: =employees / rush
      sessions: =employees * 80%
      hits: =sso.logins * pages
    proposed:
      identity_server: {nodes: 4, vcpu: 4, memory: 32 GiB}
      access_gateway: {nodes: 4, vcpu: 4, memory: 32 GiB}
  edge:
    profile: avi
    inputs:
      tps: =sso.logins * 6 + sso.hits
      cipher: {rsa: 10% to 60%, ec: rest}
      throughput: =sso.hits * 200 kB
      connections: =sso.sessions
    proposed:
      service_engine: {nodes: 3, vcpu: 4, memory: 18 GiB}
  gateway:
    profile: secure-gateway
    inputs:
      sessions: =employees * remote
      logons: =gateway.sessions / rush
    proposed:
      gateway: {nodes: 11, vcpu: 4, memory: 1 GiB}
