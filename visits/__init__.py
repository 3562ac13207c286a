"""Visits, transcripts and notes: their types, readers and slices."""
