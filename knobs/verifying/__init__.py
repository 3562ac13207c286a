"""Drop or rewrite the claims of a note that a verifier finds unsupported."""
