"""Inhibitions that suit any model with prototypes."""
