"""Items, trials and named arrays: the plain data that everything else works on."""
