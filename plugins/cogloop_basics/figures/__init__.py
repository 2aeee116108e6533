"""Figures that suit any model, and their house style."""
