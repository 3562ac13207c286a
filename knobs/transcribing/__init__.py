"""The values of the `asr` knob."""
