"""Carrying out the runs of a plan: here, in other processes or on a cluster, and resumably."""
