"""Hashes of files and of code, by which a change to either is noticed."""
