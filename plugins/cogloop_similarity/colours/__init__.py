"""The colour stimuli of Laakso and Cottrell, and their four encodings."""
