"""Files to models: workloads and profiles, with every fault reported at its line."""
