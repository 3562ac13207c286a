"""The claim verifier: what a note says, set against what was spoken."""
