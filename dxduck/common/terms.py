"""When two spellings are one diagnosis."""

import unicodedata

# Soft hyphen, zero-width space, word joiner and byte order mark: pasted in, never seen.
_INVISIBLE = dict.fromkeys([0xAD, 0x200B, 0x2060, 0xFEFF])


def tidy(spelling: str) -> str:
    return " ".join(unicodedata.normalize("NFC", spelling.translate(_INVISIBLE)).split())


def term(spelling: str) -> str:
    """Fold Unicode form, case and spaces. SQL has neither NFKC nor full case folding."""
    folded = unicodedata.normalize("NFKC", spelling.translate(_INVISIBLE)).casefold()
    return " ".join(unicodedata.normalize("NFKC", folded).split())
