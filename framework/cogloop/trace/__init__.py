"""The trace: assembling it from runs, storing it, and selecting from it."""
