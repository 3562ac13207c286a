"""The exact checks, one a file. Each yields the faults that it finds in one claim."""
