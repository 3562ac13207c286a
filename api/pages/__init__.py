"""The pages. Each module has a `router(log)`, which `api.app` mounts."""
