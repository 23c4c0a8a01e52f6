"""A service's history, from Prometheus or a CSV, reduced to its peaks and its trend."""
