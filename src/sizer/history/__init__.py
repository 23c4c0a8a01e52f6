"""A service's past load, from Prometheus or an export, to the few figures that a plan needs."""
