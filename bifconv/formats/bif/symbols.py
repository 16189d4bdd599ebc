"""The symbol classifier: what a name means, whichever version it comes from."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from types import MappingProxyType
from typing import NamedTuple, Protocol

from bifconv.errors import UsageError
from bifconv.formats.bif.layouts import FAMILIES, LAYOUTS, ROWS, Row, parse_version, part_name
from bifconv.model.names import source_name
from bifconv.text import decode, nearest

_MOST_DIGITS = 10


class SymbolName(NamedTuple):
    """A symbol's name, taken apart."""

    part: str
    """image, metadata, header, il, function_metadata, constants, entry, stub, ..."""
    owner: str
    """A kernel's name in the source, a function's linkage name, a buffer's number, or empty."""
    scope: str
    """What the owner is: kernel, function, number, unit or program."""


Key = tuple[str, str]
"""A part and its owner."""


class Named(Protocol):
    """A symbol of bifconv's, of lief's or of pyelftools'."""

    @property
    def name(self) -> str | bytes: ...


class Demangler:
    """Matches a name against the rows of every version of one family."""

    def __init__(self, family: str) -> None:
        self._owners_are_mangled = family == "hsail"
        self._fixed: dict[str, SymbolName] = {}
        # A kernel's own name may end like any part, so only the last word is looked at.
        self._by_last_word: dict[str, list[Row]] = defaultdict(list)
        for row in ROWS[family]:
            if row.prefix and row.scope == "program":
                self._fixed[row.prefix] = SymbolName(row.part, "", row.scope)
            elif row.prefix:
                _, _, last_word = row.suffix.rpartition("_")
                self._by_last_word[last_word].append(row)

    def demangle(self, name: str) -> SymbolName | None:
        last_word = name[name.rfind("_") + 1 :]
        for row in self._by_last_word.get(last_word, ()):
            if row.prefix and name.startswith(row.prefix) and name.endswith(row.suffix):
                owner = name[len(row.prefix) : -len(row.suffix)]
                if self._owners_are_mangled:
                    owner = source_name(owner)
                if owner and (row.scope != "number" or _is_number(owner)):
                    return SymbolName(row.part, owner, row.scope)
        return self._fixed.get(name)


def _is_number(text: str) -> bool:
    return text.isascii() and text.isdigit() and len(text) <= _MOST_DIGITS


CLASSIFIERS = {family: lru_cache(maxsize=1024)(Demangler(family).demangle) for family in FAMILIES}
"""A conversion's result has most of its source's names, so recent ones are remembered."""


@dataclass(frozen=True, repr=False)
class Classification:
    """Symbols, grouped. Where several hold one part, the groups give the first of them."""

    names: tuple[str, ...]
    demangled: tuple[SymbolName | None, ...]
    """What each of `names` means, if it is anything that a BIF version defines."""
    _indexes: dict[Key, tuple[int, ...]] = field(compare=False)

    def __repr__(self) -> str:
        groups = ("kernels", "functions", "constants", "program", "other")
        return f"Classification({', '.join(f'{name}={getattr(self, name)!r}' for name in groups)})"

    @property
    def indexes(self) -> Mapping[Key, tuple[int, ...]]:
        """The places in `names` of the symbols that hold each part."""
        return MappingProxyType(self._indexes)

    @cached_property
    def kernel_names(self) -> tuple[str, ...]:
        owners = [name.owner for name in self.demangled if name and name.scope == "kernel"]
        return tuple(dict.fromkeys(owners))

    def by_owner(self, scope: str) -> dict[str, dict[str, int]]:
        """For each owner of one kind, the place in `names` of each of its parts."""
        owners: dict[str, dict[str, int]] = {}
        for indexes in self._indexes.values():
            first = indexes[0]
            name = self.demangled[first]
            if name and name.scope == scope:
                owners.setdefault(name.owner, {})[name.part] = first
        return owners

    def _names_by_owner(self, scope: str) -> dict[str, dict[str, str]]:
        return {
            owner: {part: self.names[index] for part, index in parts.items()}
            for owner, parts in self.by_owner(scope).items()
        }

    @property
    def kernels(self) -> dict[str, dict[str, str]]:
        """The kernels' symbols, by kernel and then by part."""
        return self._names_by_owner("kernel")

    @property
    def functions(self) -> dict[str, str]:
        """The symbol of each function's metadata, by linkage name."""
        owners = self._names_by_owner("function")
        return {owner: parts["function_metadata"] for owner, parts in owners.items()}

    @property
    def constants(self) -> dict[int, str]:
        """The symbols of constant data, by number."""
        owners = self._names_by_owner("number")
        return {int(owner): parts["constants"] for owner, parts in owners.items()}

    @property
    def program(self) -> dict[str, str]:
        """The symbols that belong to the whole program, by part."""
        return self._names_by_owner("program").get("", {})

    @property
    def other(self) -> list[str]:
        """The names that are in none of the groups."""
        pairs = zip(self.names, self.demangled, strict=True)
        return [name for name, meaning in pairs if meaning is None or meaning.scope == "unit"]


def classify(
    symbols: Iterable[str | Named] | str, family: str | None = None, *, version: str | None = None
) -> Classification:
    """Group symbols, or their names, into kernels, functions, constant data and the rest.

    Without `family`, it is told from the names. With `version`, a part's symbol of that version
    comes before a second name that the part has for another version.
    """
    names = _names(symbols)
    family = _parse_family(family or _likely_family(names))
    return classify_names(names, family, parse_version(version) if version else None)


def classify_names(names: tuple[str, ...], family: str, version: str | None) -> Classification:
    """`classify`, for arguments that need no parsing."""
    demangled = tuple(map(CLASSIFIERS[family], names))
    indexes: dict[Key, tuple[int, ...]] = {}
    repeated: dict[Key, list[int]] = {}
    for index, name in enumerate(demangled):
        if name is None:
            continue
        key = name.part, name.owner
        if key in indexes:
            repeated.setdefault(key, [*indexes[key]]).append(index)
        else:
            indexes[key] = (index,)
    if repeated:
        layout = LAYOUTS[version, family] if version else {}
        for (part, owner), several in repeated.items():
            indexes[part, owner] = _own_names_first(several, names, layout.get(part))
    return Classification(names, demangled, indexes)


def _own_names_first(
    indexes: list[int], names: tuple[str, ...], row: Row | None
) -> tuple[int, ...]:
    if row is None or row.names(names[indexes[0]]):
        return tuple(indexes)
    return tuple(sorted(indexes, key=lambda index: not row.names(names[index])))


def _names(symbols: Iterable[str | Named] | str) -> tuple[str, ...]:
    if isinstance(symbols, str):
        return (symbols,)
    names = []
    for symbol in symbols:
        name = symbol if isinstance(symbol, str | bytes) else symbol.name
        names.append(name if isinstance(name, str) else decode(name))
    return tuple(names)


def _parse_family(family: str) -> str:
    if family.lower() not in FAMILIES:
        raise UsageError(f"unknown family {family!r}; choose one of {', '.join(FAMILIES)}")
    return family.lower()


def _likely_family(names: Iterable[str]) -> str:
    for name in names:
        if "_&" in name:
            return "hsail"
        if CLASSIFIERS["amdil"](name):
            continue
        for family in ("hsail", "cpu"):
            if CLASSIFIERS[family](name):
                return family
    return "amdil"


def demangle(name: str, family: str | None = None) -> SymbolName | None:
    """What a symbol's name means in any version; None if nothing.

    `__OpenCL_<k>_kernel` is the `image` of an AMDIL kernel and the `entry` of a CPU one. Without
    `family`, a name that both have is taken for AMDIL's.
    """
    return CLASSIFIERS[_parse_family(family or _likely_family([name]))](name)


def mangle(part: str, owner: str | int = "", *, version: str, family: str = "amdil") -> str:
    """The name of the symbol that holds `owner`'s `part` in a version."""
    version, family = parse_version(version), _parse_family(family)
    part = part_name(part, family)
    rows = {name: row for name, row in LAYOUTS[version, family].items() if row.prefix}
    if part not in rows:
        raise UsageError(
            f"{family} files of version {version} have no symbol for {part!r}; "
            f"the nearest part is {nearest(part, rows)}"
        )
    if rows[part].scope == "program" and owner != "":
        raise UsageError(f"{part} belongs to the program")
    if rows[part].scope != "program" and owner == "":
        raise UsageError(f"{part} belongs to an owner; name it")
    return rows[part].symbol(str(owner), family)
