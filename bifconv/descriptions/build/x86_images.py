"""The x86 image of a described CPU file: an ELF object, as drivers since 2014 make."""

from bifconv import text
from bifconv.descriptions.build.arguments import LANES
from bifconv.descriptions.build.kernels import KernelBuilder
from bifconv.descriptions.schema.mistakes import at
from bifconv.elf.assembly import Entry, assemble, table_sections
from bifconv.elf.model import Section
from bifconv.elf.relocations import Relocation, write_relocations
from bifconv.elf.writer import write
from bifconv.formats.bif.machines import EM_X86
from bifconv.model import Argument
from bifconv.model.names import linkage_name
from bifconv.structs import cpu, elf
from bifconv.structs.cpu import CPU_DESCRIPTOR, CPU_KERNEL_HEADER, CpuDescriptor, CpuKernelHeader

RET = b"\xc3"

_SCALARS = {"8": 1, "16": 2, "half": 2, "32": 3, "64": 4, "float": 5, "double": 6}
_FIRST_VECTOR = 8
_KINDS = {"sampler": cpu.SAMPLER, "semaphore": cpu.SEMAPHORE, "queue": cpu.QUEUE}
_ACCESSES = {"read_only": cpu.READ, "write_only": cpu.WRITE, "read_write": cpu.READ | cpu.WRITE}
_ABSOLUTE = 1
"""R_386_32 and R_X86_64_64."""
_FUNCTION, _OBJECT = (elf.STB_GLOBAL << 4 | kind for kind in (elf.STT_FUNC, elf.STT_OBJECT))
DATA = ".data.rel.local"


def image(kernels: list[KernelBuilder], bits: int) -> bytes:
    """Each kernel's code, a stub that returns, and its argument descriptors."""
    record, is_rela = CPU_DESCRIPTOR[bits], bits == 64
    strings, relocations = bytearray(), []
    entries = [Entry("", ".rodata", info=elf.STT_SECTION)]
    cursor = 0
    for kernel in kernels:
        with at("kernels", kernel.position):
            name, interface = kernel.spec.name, kernel.interface
        table = bytearray(CPU_KERNEL_HEADER[bits].size)
        for descriptor, label in (pair for a in interface.args for pair in _descriptors(a)):
            pointer_at = cursor + len(table) + record.offsets["name"]
            relocations.append(
                Relocation(0, pointer_at, _ABSOLUTE, 1, len(strings) if is_rela else None)
            )
            table += record.build(descriptor._replace(name=0 if is_rela else len(strings)))
            strings += text.encode(label or "") + b"\0"
        table += record.build(CpuDescriptor())
        header = CpuKernelHeader(
            len(table), interface.lds or 0, *interface.required_group_size or ()
        )
        table[: CPU_KERNEL_HEADER[bits].size] = CPU_KERNEL_HEADER[bits].build(header)
        cursor += len(table)
        entries += [
            Entry(linkage_name(name), ".text", kernel.code.code, _FUNCTION, align=16),
            Entry(f"__OpenCL_{name}_metadata", DATA, bytes(table), _OBJECT),
            Entry(f"__OpenCL_{name}_stub", ".text", RET, _FUNCTION, align=16),
        ]
    sections = table_sections(bits)
    sections[".symtab"] = sections[".symtab"]._replace(info=2)
    table_name = f".rel{'a' * is_rela}{DATA}"
    sections |= {
        ".text": Section(".text", flags=elf.SHF_ALLOC | elf.SHF_EXECINSTR, align=16),
        ".rodata": Section(".rodata", bytes(strings), flags=elf.SHF_ALLOC),
        DATA: Section(DATA, flags=elf.SHF_ALLOC | elf.SHF_WRITE, align=8),
    }
    sections[table_name] = Section(
        table_name,
        write_relocations(relocations, bits),
        elf.SHT_RELA if is_rela else elf.SHT_REL,
        link=list(sections).index(".symtab"),
        info=list(sections).index(DATA),
        align=bits // 8,
        entry_size=(elf.RELA if is_rela else elf.REL)[bits].size,
    )
    return write(assemble(elf.new_header(bits, elf.ET_REL, EM_X86[bits]), sections, entries))


def _descriptors(argument: Argument) -> list[tuple[CpuDescriptor, str | None]]:
    """An argument's own descriptor, any members, and the one that carries its C type."""
    qualifiers = sum(
        bit for word, bit in cpu.QUALIFIERS.items() if word in (*argument.qualifiers, argument.kind)
    )
    if argument.kind == "image":
        qualifiers |= _ACCESSES[argument.access or "read_only"]
    members = []
    if argument.kind != "value":
        kind = _KINDS.get(argument.kind, cpu.POINTER)
    elif argument.element == "struct":
        kind, members = cpu.STRUCT, [CpuDescriptor(_SCALARS["8"]), CpuDescriptor()]
    else:
        kind = _SCALARS[(argument.element or "").lstrip("iu")]
        if argument.length in LANES:
            kind = _FIRST_VECTOR + (kind - 1) * len(LANES) + LANES.index(argument.length)
    own = CpuDescriptor(kind, cpu.SPACES.index(argument.address_space or "global"), qualifiers)
    return [
        *((descriptor, argument.name) for descriptor in (own, *members)),
        (CpuDescriptor(), argument.type),
    ]
