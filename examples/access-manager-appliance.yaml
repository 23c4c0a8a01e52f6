# A staff portal on the all-in-one appliance.
policy: {max_utilization: 70%}
services:
  portal:
    profile: access-manager-appliance
    inputs: {logins: 80/s, hits: 6000/s, sessions: 90k}
