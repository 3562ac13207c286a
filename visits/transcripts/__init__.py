"""The file formats of recorded transcripts, one a module."""
