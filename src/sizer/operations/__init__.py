"""What the commands do: each puts the engine to work on a workload, and gives a result."""
