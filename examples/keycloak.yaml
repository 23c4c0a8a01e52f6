# Logins for a mobile app, in three zones.
policy: {max_utilization: 70%, zones: 3, survive: zone}
services:
  login:
    profile: keycloak
    inputs: {logins: 45/s, client_grants: 360/s, refreshes: 360/s, logouts: 5/s}
