"""From finished runs to the trace, the verdicts on its claims, and the report."""
