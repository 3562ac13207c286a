"""The quality gate: scribe, judge and climb on a panel."""
