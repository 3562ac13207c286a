"""The search space, and the pipeline or harness that it varies."""
