"""What is deployed, from a workload's `proposed:` blocks and the files given to `--against`."""
