"""A bundle, and the host program whose `.hip_fatbin` holds several.

The choice of an entry follows ROCm/clr at 050ac123367dfd45fe992d54f4b7461fd3057a32,
hipamd/src/hip_code_object.cpp.
"""

import io
import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from bifconv import limits
from bifconv.elf.tables import read_tables, section_names
from bifconv.errors import Context, DamagedError, LimitError, RefusedError
from bifconv.formats.bundles import ccob, plain
from bifconv.formats.bundles.ccob import Compression
from bifconv.formats.hsa.code_object import CodeObject
from bifconv.formats.hsa.device import device_target
from bifconv.formats.hsa.target import FEATURES, Target, split_id
from bifconv.model import Binary, Details, Kernel
from bifconv.structs.bundles import CCOB_MAGIC, FATBIN_SECTION
from bifconv.structs.elf import MAGIC
from bifconv.structs.record import Buffer
from bifconv.text import listed

_NOT_ZERO = re.compile(rb"[^\0]")


class Entry(NamedTuple):
    """One payload of a bundle."""

    id: str
    data: bytes

    def __repr__(self) -> str:
        return f"<Entry {self.id!r}, {len(self.data):,} bytes>"

    @property
    def kind(self) -> str:
        """host, hip, hipv4, openmp or hcc."""
        return self.id.partition("-")[0]

    @property
    def is_for_hip(self) -> bool:
        """Whether HIP looks at the entry. It passes over those of the host and of OpenMP."""
        return self.kind in ("hip", "hipv4", "hcc")

    @property
    def is_spirv(self) -> bool:
        """Whether it holds SPIR-V, which recent versions of HIP can compile for any GPU."""
        return self.id.endswith("-amdgcnspirv")

    @property
    def is_code_object(self) -> bool:
        """An entry may also hold bitcode or assembly, which is kept but not read."""
        return self.kind != "host" and self.data.startswith(MAGIC)

    @property
    def target(self) -> Target | None:
        """The GPU that the ID names. Processors hold dashes too, so the cut is at `-gfx`."""
        _, found, rest = self.id.partition("-gfx")
        return split_id("gfx" + rest) if found else None


class _Container(Binary):
    """Has no kernels but those of its members."""

    @cached_property
    def kernels(self) -> tuple[Kernel, ...]:
        return tuple(
            replace(kernel, target=kernel.target or member.target)
            for _, member in self.members
            for kernel in member.kernels
        )

    @property
    def problems(self) -> tuple[str, ...]:
        return tuple(
            f"{label}: {line}" for label, member in self.members for line in member.problems
        )


@dataclass(frozen=True, repr=False, eq=False)
class Bundle(_Container):
    """An offload bundle. A compressed one has been inflated, and its hash verified."""

    format = "bundle"

    entries: tuple[Entry, ...]
    compression: Compression | None

    @classmethod
    def parse(cls, data: bytes, path: str | None = None) -> "Bundle":
        contents, compression, _ = _unwrap(data)
        return cls._of(data, path, contents, compression)

    @classmethod
    def _of(
        cls, data: bytes, path: str | None, contents: Buffer, compression: Compression | None
    ) -> "Bundle":
        slots, _ = plain.read_table(contents)
        entries = tuple(Entry(name, bytes(contents[at : at + size])) for name, at, size in slots)
        version = f"ccob{compression.version}" if compression else None
        return cls(data, path, version, "hsa", None, entries, compression)

    @cached_property
    def _code_objects(self) -> Details:
        found = Details()
        for number, entry in enumerate(self.entries):
            if entry.is_code_object:
                label = entry.id if entry.id not in found.records else f"{entry.id} ({number})"
                found.decode(label, CodeObject.parse, entry.data, self.path)
        return found

    @property
    def members(self) -> tuple[tuple[str, Binary], ...]:
        return tuple(self._code_objects.records.items())

    @property
    def problems(self) -> tuple[str, ...]:
        return *self._code_objects.problems, *super().problems

    def _target_of(self, entry: Entry) -> Target | None:
        """For the old kinds of ID the runtime believes the code object's own header."""
        member = self._code_objects.records.get(entry.id)
        return member.target_id if member and entry.kind in ("hip", "hcc") else entry.target

    def select(self, device: str) -> Entry:
        """The entry that HIP would take on a device such as `gfx906:xnack-` or `Fiji`.

        Code for the very processor beats generic code, and code that names a feature beats code
        that does not. SPIR-V is the last resort. If the choice hangs on a feature that `device`
        leaves out, that is an error.
        """
        with Context(self.path):
            wanted = device_target(device)
            entries = [entry for entry in self.entries if entry.is_for_hip]
            offered: dict[Target, Entry] = {}
            for entry in entries:
                if target := self._target_of(entry):
                    offered.setdefault(target, entry)
            if fitting := [target for target in offered if target.runs_on(wanted)]:
                return offered[_closest(fitting, wanted)]
            for entry in entries:
                if entry.is_spirv:
                    return entry
            if not offered:
                raise RefusedError(f"no entry runs on {wanted}; none is a GPU's hip or hipv4 entry")
            targets = listed(map(str, offered))
            raise RefusedError(f"no entry runs on {wanted}; its targets are: {targets}")


def _closest(fitting: list[Target], wanted: Target) -> Target:
    """The most specific of the targets that all run on `wanted`."""
    exact = [target for target in fitting if target.processor == wanted.processor] or fitting
    for feature in FEATURES:
        if {True, False} <= {getattr(target, feature) for target in exact}:
            raise RefusedError(f"the choice depends on {feature}: add :{feature}+ or :{feature}-")
    return min(exact, key=lambda target: (target.sramecc, target.xnack).count(None))


def _unwrap(data: Buffer) -> tuple[Buffer, Compression | None, int]:
    """The plain form of the bundle that starts `data`, its compression, and its stored length."""
    if data[: len(CCOB_MAGIC)] != CCOB_MAGIC:
        return data, None, plain.read_table(data)[1]
    contents = io.BytesIO()
    compression, length = ccob.inflate(data, contents.write)
    return contents.getbuffer(), compression, length


@dataclass(frozen=True, repr=False, eq=False)
class HostProgram(_Container):
    """A program or library with one bundle for each of its HIP translation units."""

    format = "host"

    bundles: tuple[Bundle, ...]

    @classmethod
    def parse(cls, data: bytes, path: str | None = None) -> "HostProgram":
        tables = read_tables(data)
        section = tables.sections[section_names(data, tables).index(FATBIN_SECTION)]
        cursor, end = section.sh_offset, section.sh_offset + section.sh_size
        bundles, inflated = [], 0
        most = max(limits.INFLATED_BUNDLE_FLOOR, limits.INFLATED_BUNDLE_RATIO * section.sh_size)
        # Payloads may hold the magic themselves, so each bundle is stepped over, not searched for.
        while start := _NOT_ZERO.search(data, cursor, end):
            cursor = start.start()
            with Context(place=f"{FATBIN_SECTION}, bundle at byte {cursor:,}"):
                contents, compression, length = _unwrap(memoryview(data)[cursor:end])
                inflated += len(contents) if compression else 0
                if inflated > most:
                    raise LimitError(f"the bundles so far inflate to {inflated:,} bytes")
                bundles.append(
                    Bundle._of(data[cursor : cursor + length], path, contents, compression)
                )
            cursor += length
        if not bundles:
            raise DamagedError(f"{FATBIN_SECTION} holds no bundle")
        return cls(data, path, None, "hsa", tables.header.bits, tuple(bundles))

    @property
    def members(self) -> tuple[tuple[str, Binary], ...]:
        return tuple((f"bundle {number}", bundle) for number, bundle in enumerate(self.bundles))
