"""Models written item by item in plain NumPy: the tests' oracles and the benchmarks' yardsticks."""
