"""The race: scout many knobs at once, pool the evidence, and try only what probably gains."""
