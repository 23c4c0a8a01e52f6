autoscaling: {min: 3, max: 9}
requests: {cpu: "4", memory: 2Gi}
