"""Mending misheard medical terms, and refusing the edits that could do harm."""
