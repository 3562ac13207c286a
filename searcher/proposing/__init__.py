"""An optional model that writes new prompts from what went wrong on validation."""
