# 12,000 remote desktops, whose users all log on within a quarter of an hour and reconnect once.
policy: {max_utilization: 70%}
services:
  desktops:
    profile: secure-gateway
    inputs:
      sessions: 12k
      logons: 24000 per 15 min
      deployment: most-secure
