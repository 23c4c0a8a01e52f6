"""What the user needs: the workload format, and reading it."""
