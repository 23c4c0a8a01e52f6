# An API gateway. Most requests carry a key, and the rest are only rate-limited.
policy: {max_utilization: 70%}
services:
  api:
    profile: kong
    inputs: {requests: 150k, plugins: {key-auth: 80%, rate-limit: 20%}, routes: 100}
