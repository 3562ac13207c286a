"""The knobs of the built-in pipeline, one to a file."""
