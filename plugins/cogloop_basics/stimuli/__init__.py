"""Stimuli that are generated or downloaded."""
