"""Recodings of items."""
