"""The search: scheduler, policies, decisions, and the SQL store with its views."""
