resources: [login.yaml]
