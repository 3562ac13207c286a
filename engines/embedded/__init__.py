"""Models run in this process by CTranslate2."""
