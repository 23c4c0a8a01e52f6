"""The fleet that a Terraform resource or a Kubernetes object is sure to run. What each type means is data.

These files hold secrets, so no message quotes a value that isn't a size, a count or a name of a resource.
"""
