namespace: sso
resources: [../base]
replicas:
  - {name: login, count: 3}
