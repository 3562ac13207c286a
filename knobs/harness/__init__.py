"""The user's own program as the pipeline, spoken to in JSON lines."""
