"""Code, IL and metadata as people hand them in: checked, and made as a driver would store them."""

import json
import re
from collections.abc import Collection

from bifconv import text
from bifconv.errors import Context, UsageError
from bifconv.formats import detection
from bifconv.model import Kernel
from bifconv.model.architectures import architecture_of
from bifconv.model.interface import ACCESSES, IMAGES, MEMORY_SPACES, SCALARS
from bifconv.model.names import linkage_name
from bifconv.payloads import binary_metadata, compiler_record, text_metadata
from bifconv.payloads.text_metadata import GRAMMAR, TextMetadata
from bifconv.rules.interface import KNOWN_KEYS
from bifconv.structs.elf import MAGIC
from bifconv.structs.hsa import KERNEL_CODE

_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_ASSEMBLY = re.compile(r"[\t\r\n -~\u00a0-\u024f\u2010-\u2027]+")
_KERNEL_START = re.compile(rb"(?m)^[ \t]*;ARGSTART:__OpenCL_(\w+)_kernel\b")
_KEYS_BY_FOLDED = {text.fold(key): key for key in (*KNOWN_KEYS, "ARGSTART", "ARGEND")}
_FREE_TEXT_KEYS = ("printf_fmt", "error", "warning")
_TYPES = (*SCALARS, "struct", "union", "opaque", "event", "sampler")
_MEMORY_KINDS = (
    *("private", "local", "region", "hwprivate", "hwlocal", "hwregion", "uavprivate"),
    *("datareqd", "64bitABI", "compilerwrite"),
)
_WORDS: dict[str, dict[str, Collection[str]]] = {
    "memory": {"kind": _MEMORY_KINDS},
    "value": {"type": _TYPES},
    "pointer": {"type": _TYPES, "memory": MEMORY_SPACES, "access": (*ACCESSES, "NA")},
    "image": {"shape": IMAGES, "access": ACCESSES},
}
"""By key, the fields that hold one of a few words."""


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
    if header := _header_before(code):
        raise UsageError(
            f"the new code starts with {header}, so it is not bare machine code; "
            "`bifconv extract --part code` takes the code out"
        )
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


def _header_before(code: bytes) -> str | None:
    """An HSA kernel's image is mostly zeros before its code, and zeros decode as instructions."""
    if len(code) < KERNEL_CODE.size:
        return None
    header = KERNEL_CODE.parse(code)
    if header.version_major <= 1 and header.code_offset == KERNEL_CODE.size:
        return "amd_kernel_code_t"
    if header.version_major == compiler_record.SIZE < len(code):
        return "a compiler record"
    return None


def raw_bytes(given: bytes, what: str) -> bytes:
    """A copy of anything like bytes. `bytes(3)` would give three zeros."""
    try:
        return memoryview(given).tobytes()
    except TypeError:
        raise UsageError(f"{what} must be bytes, not {type(given).__name__}") from None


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
    old_words = {word for line in old_lines for word in line.split(":")}
    lines = []
    for number, line in enumerate(typed.split("\n"), 1):
        line = line.lstrip().removeprefix(";")
        if line not in old_lines:
            with Context(place=f"line {number}"):
                line = _tidy(line, old_words)
        # Blank lines stay for now, so that an error names the right line.
        lines.append(f";{line}")
    decoded = text_metadata.decode(text.encode("\n".join(lines)))
    return text_metadata.encode(linkage_name(kernel.name), filter(None, decoded.lines))


def _tidy(line: str, old_words: set[str]) -> str:
    """A line without stray spaces, and its words in the usual case. A misspelt one is refused."""
    key, colon, rest = line.strip().partition(":")
    key = _KEYS_BY_FOLDED.get(text.fold(key), key.strip())
    if key not in _KEYS_BY_FOLDED.values() and key not in old_words:
        if meant := text.near_miss(key, KNOWN_KEYS):
            raise UsageError(f"unknown key ;{key}; the nearest is ;{meant}")
    elif key not in _FREE_TEXT_KEYS:
        fields = [field.strip() for field in rest.split(":")]
        rest = ":".join(_with_known_words(key, fields, old_words))
    return key + colon + rest


def _with_known_words(key: str, fields: list[str], old_words: set[str]) -> list[str]:
    spelt = list(fields)
    for name, words in _WORDS.get(key, {}).items():
        position = GRAMMAR[key].index(name)
        # Older forms of a line are shorter, and may have a number in this place.
        if position >= len(fields) or fields[position].isdigit():
            continue
        typed = fields[position]
        spellings = {text.fold(word): word for word in words}
        if text.fold(typed) not in spellings and typed not in old_words:
            raise UsageError(f"unknown {name} {typed[:80]!r}; choose from {', '.join(words)}")
        spelt[position] = spellings.get(text.fold(typed), typed)
    return spelt
