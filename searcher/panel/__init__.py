"""Fictional panels: making one, and checking that its transcripts hold its sheets."""
