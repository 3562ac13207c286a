"""Working out who said what, for the `role_mapping` knob."""
