"""A search as files to keep, commit or open elsewhere."""
