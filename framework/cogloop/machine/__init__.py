"""Getting speed from the machine: threads, quotas and compiling."""
