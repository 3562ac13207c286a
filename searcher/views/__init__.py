"""Read-only views of the store, shared by the command line, the API, pages and reports."""
