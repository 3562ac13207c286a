"""Text that can be written out again."""


def storable(text: str) -> str:
    """JSON can hold half an emoji, which UTF-8 cannot, and a NUL, which PostgreSQL cannot."""
    return text.encode(errors="replace").decode().replace("\0", "")
