"""What a file is, told from its content."""

import re
from typing import NamedTuple

from bifconv.elf.tables import read_tables, section_names
from bifconv.errors import BifError
from bifconv.formats.bif import lookalikes, machines
from bifconv.structs import bundles, cal, elf, hsa
from bifconv.structs.bundles import FATBIN_SECTION
from bifconv.structs.record import Buffer, truncated


class Kind(NamedTuple):
    format: str | None
    """The `Binary.format` that the file loads as, if any."""
    noun: str


BIF = Kind("bif", "a BIF")
CAL = Kind("cal", "a CAL image")
CODE_OBJECT = Kind("code-object", "an HSA code object")
BUNDLE = Kind("bundle", "an offload bundle")
HOST = Kind("host", "a host program with offload bundles")
KINDS = {kind.format: kind for kind in (BIF, CAL, CODE_OBJECT, BUNDLE, HOST)}

_OTHER_MAGICS = {
    b"BC\xc0\xde": "bare LLVM bitcode",
    b"\xde\xc0\x17\x0b": "bare LLVM bitcode",
    b"\x03\x02\x23\x07": "a SPIR-V module",
    b"HSA BRIG": "a BRIG module",
    b"AMD\0": "an entry of AMD's kernel cache",
    b"CLB\0": "an entry of the clBLAS cache",
    b"MZ": "a Windows program",
    b"\xcf\xfa\xed\xfe": "a Mach-O program",
    b"\xce\xfa\xed\xfe": "a Mach-O program",
    b"PK\3\4": "a zip archive",
    b"\x1f\x8b": "a gzip archive",
}
_TEXT = re.compile(rb"[^\0-\x08\x0e-\x1f]*")
_MACHINE_END = 20


def identify(data: Buffer) -> Kind:
    """The kind of file that starts `data`. Only headers and tables are looked at."""
    head = bytes(data[:32])
    if not head:
        return Kind(None, "empty")
    if elf.MAGIC.startswith(head[:4]):
        if len(head) < _MACHINE_END:
            raise truncated("the ELF header", elf.ELF_HEADER[32].size, len(head))
        return _identify_elf(data, head)
    if head.startswith(bundles.BUNDLE_MAGIC) or (head[:4] == bundles.CCOB_MAGIC and 0 in head[4:8]):
        return BUNDLE
    if bundles.BUNDLE_MAGIC.startswith(head) or (
        bundles.CCOB_MAGIC.startswith(head[:4]) and len(head) < 6
    ):
        raise truncated("a bundle's header", bundles.BUNDLE_HEADER.size, len(head))
    for magic, noun in _OTHER_MAGICS.items():
        if head.startswith(magic):
            return Kind(None, noun)
    return Kind(None, "text" if _TEXT.fullmatch(bytes(data[:1024])) else "data of an unknown kind")


def _identify_elf(data: Buffer, head: bytes) -> Kind:
    if head[5] == 2:
        return Kind(None, "a big-endian ELF file")
    machine = head[18] | head[19] << 8
    if machine in (elf.EM_386, elf.EM_X86_64):
        if lookalikes.is_cpu_bif(data):
            return BIF
    elif machine in machines.FAMILIES:
        if machine in machines.EM_HSAIL.values() and lookalikes.is_hsail_debug_file(data):
            return Kind(None, "HSAIL debug information")
        return BIF
    elif machine == cal.EM_CAL and head[7] == cal.OSABI_CAL:
        return CAL
    elif machine == hsa.EM_AMDGPU:
        return (
            CODE_OBJECT
            if head[7] == hsa.OSABI_HSA
            else Kind(None, "an AMDGPU file that is not for HSA")
        )
    noun = (
        "an x86 program" if machine in machines.FAMILIES else f"an ELF file for machine {machine}"
    )
    try:
        tables = read_tables(data)
    except BifError as error:
        return Kind(None, f"{noun}, and a damaged one ({error.reason})")
    names = section_names(data, tables)
    if (
        FATBIN_SECTION in names
        and tables.sections[names.index(FATBIN_SECTION)].sh_type != elf.SHT_NOBITS
    ):
        return HOST
    return Kind(None, "a BRIG module" if machine == 0 else noun)
