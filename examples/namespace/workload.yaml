# A namespace of seven services. The exports in usage/ are made up, and stand in for Prometheus.
# With a real cluster, each service has `observe: {kubernetes: shop/Deployment/NAME, container: app}` instead.
name: shop
policy: {zones: 3, survive: zone, optimize: cost}
prices: {vcpu: 25, memory_gib: 3}   # made up: use your own, for a month
services:
  cart:
    profile: generic
    observe: {csv: usage/cart.csv}
    proposed: {server: {kubernetes: shop/Deployment/cart, container: app, zones: 3}}
  catalog:
    profile: generic
    observe: {csv: usage/catalog.csv}
    proposed: {server: {kubernetes: shop/Deployment/catalog, container: app, zones: 3}}
  checkout:
    profile: generic
    observe: {csv: usage/checkout.csv}
    proposed: {server: {kubernetes: shop/Deployment/checkout, container: app, zones: 3}}
  images:
    profile: generic
    observe: {csv: usage/images.csv}
    proposed: {server: {kubernetes: shop/Deployment/images, container: app, zones: 3}}
  orders:
    profile: generic
    observe: {csv: usage/orders.csv}
    proposed: {server: {kubernetes: shop/Deployment/orders, container: app, zones: 3}}
  search:
    profile: generic
    policy: {autoscale: {ramp: observed}}
    observe: {csv: usage/search.csv}
    proposed: {server: {kubernetes: shop/Deployment/search, container: app, zones: 3}}
  sessions:
    profile: generic
    observe: {csv: usage/sessions.csv}
    proposed: {server: {kubernetes: shop/StatefulSet/sessions, container: app, zones: 3}}
