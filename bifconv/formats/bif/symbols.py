"""The symbol classifier: what a name means, whichever version it comes from."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from bifconv.errors import UsageError
from bifconv.formats.bif.layouts import FAMILIES, LAYOUTS, ROWS, parse_version
from bifconv.model.names import source_name
from bifconv.text import nearest


class SymbolName(NamedTuple):
    """A symbol's name, taken apart."""

    part: str
    """image, metadata, header, il, function_metadata, constants, entry, stub, ..."""
    owner: str
    """A kernel's name in the source, a function's linkage name, a buffer's number, or empty."""
    scope: str
    """What the owner is: kernel, function, number, unit or program."""


class Classification(NamedTuple):
    """Symbols' names, grouped. Of two names for one part, the first given is kept."""

    kernels: dict[str, dict[str, str]]
    """By kernel, then by part."""
    functions: dict[str, str]
    constants: dict[int, str]
    program: dict[str, str]
    """By part."""
    other: list[str]


Classifier = Callable[[str], SymbolName | None]


def _classifier(family: str) -> Classifier:
    """A function that matches a name against the rows of every version of one family."""
    is_hsail = family == "hsail"
    fixed: dict[str, SymbolName] = {}
    # A kernel's own name may end like any part, so only the last word is looked at.
    by_last_word: dict[str, list[tuple[str, str, slice, str, str]]] = defaultdict(list)
    for row in ROWS[family]:
        if row.prefix and row.scope == "program":
            fixed[row.prefix] = SymbolName(row.part, "", row.scope)
        elif row.prefix:
            middle = slice(len(row.prefix), -len(row.suffix))
            pattern = row.prefix, row.suffix, middle, row.part, row.scope
            by_last_word[row.suffix.rpartition("_")[2]].append(pattern)

    def meaning(name: str) -> SymbolName | None:
        for prefix, suffix, middle, part, scope in by_last_word.get(name.rpartition("_")[2], ()):
            if name.startswith(prefix) and name.endswith(suffix):
                owner = source_name(name[middle]) if is_hsail else name[middle]
                if owner and (scope != "number" or _is_number(owner)):
                    return SymbolName(part, owner, scope)
        return fixed.get(name)

    return meaning


def _is_number(text: str) -> bool:
    return text.isascii() and text.isdigit() and len(text) <= 10


CLASSIFIERS = {family: _classifier(family) for family in FAMILIES}


def _family(family: str) -> str:
    if family.lower() not in FAMILIES:
        raise UsageError(f"unknown family {family!r}; choose one of {', '.join(FAMILIES)}")
    return family.lower()


def _likely_family(names: list[str]) -> str:
    for name in names:
        if "_&" in name or (CLASSIFIERS["hsail"](name) and not CLASSIFIERS["amdil"](name)):
            return "hsail"
        if CLASSIFIERS["cpu"](name) and not CLASSIFIERS["amdil"](name):
            return "cpu"
    return "amdil"


def demangle(name: str, family: str | None = None) -> SymbolName | None:
    """What a symbol's name means in any version; None if nothing.

    `__OpenCL_<k>_kernel` is the `image` of an AMDIL kernel and the `entry` of a CPU one. Without
    `family`, a name that both have is taken for AMDIL's.
    """
    return CLASSIFIERS[_family(family or _likely_family([name]))](name)


def mangle(part: str, owner: str | int = "", *, version: str, family: str = "amdil") -> str:
    """The name of the symbol that holds `owner`'s `part` in a version."""
    version, family = parse_version(version), _family(family)
    rows = {name: row for name, row in LAYOUTS[version, family].items() if row.prefix}
    if part not in rows:
        raise UsageError(
            f"{family} files of version {version} have no symbol for {part!r}; "
            f"the nearest part is {nearest(part, rows)}"
        )
    if (rows[part].scope == "program") != (owner == ""):
        raise UsageError(
            f"{part} belongs to {'the program' if owner != '' else 'an owner; name it'}"
        )
    return rows[part].symbol(str(owner), family)


def classify(names: Iterable[str], family: str | None = None) -> Classification:
    """Group symbols' names into kernels, functions, constant data and the rest."""
    every = list(names)
    classifier = CLASSIFIERS[_family(family or _likely_family(every))]
    groups = Classification({}, {}, {}, {}, [])
    for name in every:
        part, owner, scope = classifier(name) or ("", "", "")
        if scope == "kernel":
            groups.kernels.setdefault(owner, {}).setdefault(part, name)
        elif scope == "function":
            groups.functions.setdefault(owner, name)
        elif scope == "number":
            groups.constants.setdefault(int(owner), name)
        elif scope == "program":
            groups.program.setdefault(part, name)
        else:
            groups.other.append(name)
    return groups
