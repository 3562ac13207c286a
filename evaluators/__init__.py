"""Metrics, claims, judges, and paired comparisons with their intervals."""
