"""The loops that numba compiles. Importing one loads numba, so it is done only when needed."""
