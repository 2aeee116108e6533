"""Simulating a learner on trials, and recording what probes see."""
