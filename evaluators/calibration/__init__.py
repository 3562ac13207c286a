"""How far the judges and the exact checks can be trusted."""
