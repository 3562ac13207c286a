"""Grading a note against its case sheet."""
