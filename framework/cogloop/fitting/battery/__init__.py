"""Holding learners against a battery of experiments with people."""
