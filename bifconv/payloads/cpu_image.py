"""The x86 image in a CPU BIF: an ELF object, an ELF library or a DLL."""

from typing import NamedTuple

from bifconv import text
from bifconv.elf.quiet_lief import name_of, parse_pe
from bifconv.elf.reader import dynamic_symbols, read
from bifconv.elf.relocations import read_relocations
from bifconv.errors import DamagedError, LimitError
from bifconv.limits import shared_bytes
from bifconv.model.interface import KIND_SPACES, Argument, Interface, group_size
from bifconv.model.names import linkage_name
from bifconv.structs import cpu, elf
from bifconv.structs.cpu import CPU_DESCRIPTOR, CPU_KERNEL_HEADER, CpuDescriptor, CpuKernelHeader
from bifconv.structs.record import truncated

_KINDS = {
    cpu.POINTER: "pointer",
    cpu.SAMPLER: "sampler",
    cpu.SEMAPHORE: "semaphore",
    cpu.QUEUE: "queue",
}
_ACCESSES = {cpu.READ: "read_only", cpu.WRITE: "write_only", cpu.READ | cpu.WRITE: "read_write"}
_PE32_PLUS = 0x20B


class Location(NamedTuple):
    section: int
    offset: int


class _Section(NamedTuple):
    address: int | None
    """None for a section that has no address before it is linked."""
    data: bytes


class CpuMetadata(NamedTuple):
    header: CpuKernelHeader
    descriptors: tuple[CpuDescriptor, ...]
    interface: Interface


class CpuImage:
    """An image's sections and symbols, with pointers resolved as a loader would."""

    def __init__(self, data: bytes) -> None:
        self._sections: list[_Section] = []
        self._symbols: dict[str, tuple[Location | None, int]] = {}
        self._relocated: dict[Location, tuple[Location | None, int | None]] = {}
        self._budget = shared_bytes(len(data))
        if data.startswith(b"MZ"):
            self._read_dll(data)
        else:
            self._read_elf(data)

    def __repr__(self) -> str:
        return f"<CpuImage: {self.bits}-bit {self.kind}>"

    def _read_dll(self, data: bytes) -> None:
        dll = parse_pe(data)
        self.kind = "DLL"
        self.bits = 64 if dll.optional_header.magic.value == _PE32_PLUS else 32
        base = dll.optional_header.imagebase
        if sum(section.size for section in dll.sections) > self._budget:
            raise DamagedError("the DLL's sections are larger than the DLL")
        for section in dll.sections:
            body = data[section.offset : section.offset + section.size]
            self._sections.append(_Section(base + section.virtual_address, body))
        export = dll.get_export()
        for entry in export.entries if export else ():
            name = name_of(entry.name)
            # 32-bit Windows may put one more underscore in front.
            name = name[1:] if name.startswith("___OpenCL_") else name
            self._symbols[name] = self._locate(base + entry.address), 0

    def _read_elf(self, data: bytes) -> None:
        image = read(data)
        is_object = image.header.e_type == elf.ET_REL
        self.kind = "ELF object" if is_object else "ELF library"
        self.bits = image.header.bits
        for section in image.sections:
            has_address = section.flags & elf.SHF_ALLOC and not is_object
            self._sections.append(_Section(section.address if has_address else None, section.data))
        symbols = image.symbols or dynamic_symbols(data, image)
        # In an object, values count from the section's start even where sh_addr is not 0.
        places: list[Location | None] = []
        for symbol in symbols:
            if not 0 < symbol.section < len(image.sections):
                places.append(None)
            else:
                base = 0 if is_object else image.sections[symbol.section].address
                places.append(Location(symbol.section, symbol.value - base))
        self._symbols = {s.name: (place, s.size) for s, place in zip(symbols, places, strict=True)}
        for relocation in read_relocations(image):
            if is_object and relocation.symbol < len(places):
                pointer_at = Location(relocation.section, relocation.offset)
                self._relocated[pointer_at] = places[relocation.symbol], relocation.addend
            elif not is_object and not relocation.symbol:
                location = self._locate(relocation.offset)
                if location:
                    self._relocated[location] = None, relocation.addend

    def _locate(self, address: int) -> Location | None:
        self._spend(len(self._sections) // 16)
        for index, (start, body) in enumerate(self._sections):
            if start is not None and start <= address < start + len(body):
                return Location(index, address - start)
        return None

    def _spend(self, cost: int) -> None:
        self._budget -= cost
        if self._budget < 0:
            raise LimitError("its descriptors point at the same bytes many times")

    def _string(self, pointer_at: Location, stored: int) -> str | None:
        base, addend = self._relocated.get(pointer_at, (None, None))
        value = stored if addend is None else addend
        location = None
        if base:
            location = Location(base.section, base.offset + value)
        elif value:
            location = self._locate(value)
        if location is None:
            return None
        string = text.c_string(self._sections[location.section].data, max(location.offset, 0))
        self._spend(len(string))
        return string or None

    def code(self, kernel: str) -> bytes | None:
        """The bytes of the kernel's own function. A DLL does not record their extent."""
        location, size = self._symbols.get(linkage_name(kernel), (None, 0))
        if location is None or not size:
            return None
        index, start = location
        body = self._sections[index].data
        if not 0 <= start <= len(body) - size:
            raise truncated(linkage_name(kernel), start + size, len(body))
        return body[start : start + size]

    def metadata(self, kernel: str) -> CpuMetadata:
        """The kernel's attributes and argument descriptors."""
        name = f"__OpenCL_{kernel}_metadata"
        location, _ = self._symbols.get(name, (None, 0))
        if location is None:
            raise DamagedError(f"the image has no symbol {name}")
        index, cursor = location
        body, record = self._sections[index].data, CPU_DESCRIPTOR[self.bits]
        header = CPU_KERNEL_HEADER[self.bits].parse(body, cursor)
        cursor += CPU_KERNEL_HEADER[self.bits].size
        descriptors, arguments = [], []
        first: tuple[CpuDescriptor, str | None] | None = None
        depth = 0
        while True:
            descriptor = record.parse(body, cursor)
            pointer_at = Location(index, cursor + record.offsets["name"])
            cursor += record.size
            self._spend(record.size)
            if first is None and descriptor.type == cpu.END:
                break
            descriptors.append(descriptor)
            if first is None:
                first = descriptor, self._string(pointer_at, descriptor.name)
            if descriptor.type == cpu.STRUCT:
                depth += 1
            elif descriptor.type == cpu.END and depth:
                depth -= 1
            elif descriptor.type == cpu.END:
                arguments.append(_argument(*first, self._string(pointer_at, descriptor.name)))
                first = None
        required = group_size(header.group_x, header.group_y, header.group_z)
        interface = Interface(tuple(arguments), (), header.local_bytes, required)
        return CpuMetadata(header, tuple(descriptors), interface)


def _argument(descriptor: CpuDescriptor, name: str | None, c_type: str | None) -> Argument:
    kind = _KINDS.get(descriptor.type, "value")
    access = _ACCESSES.get(descriptor.qualifiers & (cpu.READ | cpu.WRITE))
    qualifiers = [word for word, bit in cpu.QUALIFIERS.items() if descriptor.qualifiers & bit]
    if "pipe" in qualifiers:
        kind = qualifiers.pop()
    elif kind == "pointer" and access:
        # An image is a global pointer with an access qualifier, which nothing else has.
        kind = "image"
    space = KIND_SPACES.get(kind)
    if kind == "pointer" and descriptor.space < len(cpu.SPACES):
        space = cpu.SPACES[descriptor.space]
    return Argument(
        name, c_type, kind, address_space=space, access=access, qualifiers=tuple(qualifiers)
    )
