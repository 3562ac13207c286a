"""Policies: what to evaluate next, and when a trial is decided. No database, no clock."""
