"""The read-only HTTP service, its pages, and the report made from the same templates."""
