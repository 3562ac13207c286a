"""The outside world: model servers and models run in process."""
