"""Probes that suit any model, and the stopping rules that read them."""
