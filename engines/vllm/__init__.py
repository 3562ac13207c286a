"""Models that the search serves itself, with vLLM."""
