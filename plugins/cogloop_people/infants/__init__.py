"""Infants look longer at what is new. The findings are published; the stimuli are ours."""
