"""Code, IL and metadata as people hand them in: checked, and made as a driver would store them."""

import json
import re

from bifconv import text
from bifconv.errors import Context, UsageError
from bifconv.formats import detection
from bifconv.model import Kernel
from bifconv.model.architectures import architecture_of
from bifconv.model.names import linkage_name
from bifconv.payloads import binary_metadata, text_metadata
from bifconv.payloads.text_metadata import TextMetadata
from bifconv.rules.interface import KNOWN_KEYS
from bifconv.structs.elf import MAGIC

_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_ASSEMBLY = re.compile(r"[\t\r\n -~\u00a0-\u024f\u2010-\u2027]+")
_KERNEL_START = re.compile(rb"(?m)^[ \t]*;ARGSTART:__OpenCL_(\w+)_kernel\b")
_KEYS_BY_FOLDED = {text.fold(key): key for key in (*KNOWN_KEYS, "ARGSTART", "ARGEND")}
_FREE_TEXT_KEYS = ("printf_fmt", "error", "warning")


def kernel_name(name: str) -> str:
    if not _IDENTIFIER.fullmatch(name):
        raise UsageError(f"{name[:80]!r} is not a kernel's name: use letters, digits and _")
    return name


def machine_code(code: bytes, kernel: Kernel) -> bytes:
    """Bare code. The files that people most often give in its place are named."""
    if not code:
        raise UsageError("the new code is empty")
    if code.startswith(MAGIC):
        kind = detection.identify(code)
        if kind.format:
            how = "`bifconv extract --part code` takes the code out"
        else:
            how = "`llvm-objcopy -O binary -j .text` takes the code out"
        raise UsageError(f"the new code is {kind.noun}, not bare machine code; {how}")
    if _ASSEMBLY.fullmatch(_decoded(code[:4096])):
        raise UsageError(
            "the new code is text, not machine code; assemble it first, as with llvm-mc"
        )
    architecture = architecture_of(kernel.target)
    word = architecture.word if architecture else 4
    if len(code) % word:
        raise UsageError(
            f"the new code has {len(code):,} bytes, which is not whole {word}-byte words"
        )
    return code


def _decoded(given: str | bytes) -> str:
    """Text in UTF-8, UTF-16 or UTF-32, with or without a BOM, and with any line ends."""
    if not isinstance(given, str):
        encoding = json.detect_encoding(given)
        given = given.decode(encoding, "surrogateescape" if "8" in encoding else "replace")
    return given.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def il_text(given: str | bytes, kernel: Kernel) -> bytes:
    """IL with plain line ends, and with the kernel's metadata in it tidied."""
    typed = _decoded(given)
    if "\0" in typed.rstrip("\0"):
        raise UsageError("the new IL has NUL bytes: it must be text")
    if not typed.strip():
        raise UsageError("the new IL is empty")
    il = text.encode(typed)
    if block := _own_block(il, kernel):
        with Context(place="the metadata in the new IL"):
            tidied = _text_metadata(text.decode(block.strip()), kernel)
        return il.replace(block, tidied.rstrip())
    if other := _KERNEL_START.search(il):
        raise UsageError(f"the new IL is that of the kernel {text.decode(other[1][:80])}")
    return il


def _own_block(il: bytes, kernel: Kernel) -> bytes | None:
    """A kernel's metadata in IL, however an editor has indented or spaced it."""
    name = re.escape(text.encode(linkage_name(kernel.name)))
    first, last = (
        re.search(rb"(?m)^[ \t]*;[ \t]*(?i:%b):[ \t]*%b[ \t]*$" % (key, name), il)
        for key in (b"ARGSTART", b"ARGEND")
    )
    if first is None:
        return None
    if last is None or last.start() < first.start():
        raise UsageError("the metadata in the new IL has no ;ARGEND with the kernel's name")
    return il[first.start() : last.end()]


def metadata(given: str | bytes, kernel: Kernel) -> bytes:
    """Binary metadata as it is, or text metadata tidied and under the kernel's own name."""
    typed = _decoded(given).strip("\0\n\t ")
    if not typed:
        raise UsageError("the new metadata is empty")
    with Context(place="the new metadata"):
        is_binary = isinstance(given, bytes) and not text_metadata.is_text(given)
        if isinstance(given, bytes) and is_binary and not typed.upper().startswith(";ARGSTART"):
            binary_metadata.decode(given)
            return given
        return _text_metadata(typed, kernel)


def _text_metadata(typed: str, kernel: Kernel) -> bytes:
    old = kernel.records.get("metadata")
    old_lines = set(old.lines) if isinstance(old, TextMetadata) else set()
    old_keys = {line.partition(":")[0] for line in old_lines}
    lines = []
    for number, line in enumerate(typed.split("\n"), 1):
        line = line.lstrip().removeprefix(";")
        if line not in old_lines:
            line = _tidy(line, number, old_keys)
        # Blank lines stay for now, so that an error names the right line.
        lines.append(f";{line}")
    decoded = text_metadata.decode(text.encode("\n".join(lines)))
    return text_metadata.encode(linkage_name(kernel.name), filter(None, decoded.lines))


def _tidy(line: str, number: int, old_keys: set[str]) -> str:
    """A line without stray spaces, and its key in the usual case. A misspelt key is refused."""
    key, colon, rest = line.strip().partition(":")
    key = _KEYS_BY_FOLDED.get(text.fold(key), key.strip())
    if key not in _KEYS_BY_FOLDED.values() and key not in old_keys:
        if meant := text.near_miss(key, KNOWN_KEYS):
            raise UsageError(f"line {number}: unknown key ;{key}; the nearest is ;{meant}")
    elif key not in _FREE_TEXT_KEYS:
        rest = ":".join(field.strip() for field in rest.split(":"))
    return key + colon + rest
