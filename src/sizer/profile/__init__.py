"""Products as data: the profile format, its formulas, and finding and extending profiles."""
