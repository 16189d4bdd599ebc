"""Text that comes from a binary or a keyboard."""

import unicodedata
from collections.abc import Iterable

_LONGEST_WORD = 64


def decode(data: bytes) -> str:
    """Bytes as text. Those that are not UTF-8 survive as surrogates, as in file names."""
    return data.decode("utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    """The inverse of `decode`."""
    return text.encode("utf-8", "surrogateescape")


def c_string(data: bytes, offset: int = 0) -> str:
    """The text from `offset` to the next NUL, or to the end."""
    end = data.find(0, offset)
    return decode(data[offset:end] if end >= 0 else data[offset:])


def printable(text: str) -> str:
    """`text` on one line, with whatever a terminal would act on spelt out as an escape."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else _escape(char) for char in text)


def storable(text: str | None) -> str | None:
    """`text` as valid Unicode, for a database: a byte that is not UTF-8 is spelt as an escape."""
    if text is None or text.isascii():
        return text
    return encode(text).decode("utf-8", "backslashreplace")


def _escape(char: str) -> str:
    if "\udc80" <= char <= "\udcff":
        return f"\\x{ord(char) - 0xDC00:02x}"
    return char.encode("unicode_escape").decode()


def fold(word: str) -> str:
    """`word` without the case and separators that people vary: `Cape Verde` is `capeverde`."""
    words = unicodedata.normalize("NFKC", word).casefold().split()
    return "".join(words).replace("_", "").replace("-", "")


def split_commas(lists: str | Iterable[object]) -> list[str]:
    """The words of a list such as `a, b`, or of several."""
    joined = lists if isinstance(lists, str) else ",".join(map(str, lists))
    return [word for word in joined.split(",") if word.strip()]


def nearest(word: str, choices: Iterable[str]) -> str:
    """The choice that `word` is most likely a slip for."""
    import difflib

    folded = {fold(choice): choice for choice in choices}
    return folded[difflib.get_close_matches(fold(word), folded, n=1, cutoff=0)[0]]


def near_miss(word: str, choices: Iterable[str]) -> str | None:
    """The choice that `word` is surely a slip for: another case, or a letter or two wrong."""
    import difflib

    folded = {fold(choice): choice for choice in choices}
    matches = difflib.get_close_matches(fold(word[:_LONGEST_WORD]), folded, n=1, cutoff=0.79)
    return folded[matches[0]] if matches else None


def counted(number: int, noun: str) -> str:
    """`1 kernel`, `2 kernels`, `3 binaries`."""
    if number != 1:
        noun = noun[:-1] + "ies" if noun[-1] == "y" else noun + ("es" if noun[-1] == "s" else "s")
    return f"{number:,} {noun}"


def listed(names: Iterable[str], most: int = 20) -> str:
    """Names joined by commas, cut short if there are many."""
    every = list(names)
    more = f" and {len(every) - most:,} more" if len(every) > most else ""
    return ", ".join(every[:most]) + more


def summarise(problems: list[str]) -> str | None:
    """The first of some problems, and how many more there are."""
    more = f" (and {len(problems) - 1:,} more)" if len(problems) > 1 else ""
    return problems[0] + more if problems else None
