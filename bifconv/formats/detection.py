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

BRIG = Kind(None, "a BRIG module")
MESA = Kind(None, "a Mesa binary")
OTHER_AMDGPU = Kind(None, "an AMDGPU file that is not for HSA")
FOREIGN = (BRIG, MESA, OTHER_AMDGPU)
"""GPU code of the formats that are recognised and not loaded."""

BRIG_MAGIC = b"HSA BRIG"
ENCRYPTED_BIF_MAGIC = b"OCL#107\0"
EM_NONE = 0

_OTHER_MAGICS = {
    b"BC\xc0\xde": "bare LLVM bitcode",
    b"\xde\xc0\x17\x0b": "bare LLVM bitcode",
    b"\x03\x02\x23\x07": "a SPIR-V module",
    BRIG_MAGIC: BRIG.noun,
    ENCRYPTED_BIF_MAGIC: "an encrypted BIF, by its first bytes",
    b"AMD\0": "an entry of AMD's kernel cache",
    b"CLB\0": "an entry of the clBLAS cache",
    b"MZ": "a Windows program",
    b"\xcf\xfa\xed\xfe": "a Mach-O program",
    b"\xce\xfa\xed\xfe": "a Mach-O program",
    b"PK\3\4": "a zip archive",
    b"\x1f\x8b": "a gzip archive",
    b"\xfd7zXZ\0": "an xz archive",
    b"BZh91AY&SY": "a bzip2 archive",
    b"\x28\xb5\x2f\xfd": "a zstd archive",
    b"7z\xbc\xaf\x27\x1c": "a 7z archive",
    b"MSCF\0": "a cab archive",
    b"Rar!\x1a\x07": "a rar archive",
    b"!<arch>\ndebian-binary": "a deb package",
    b"\xed\xab\xee\xdb": "an rpm package",
}
_BRIG_SECTIONS = frozenset(("hsa_code", ".brig_code", ".directives"))
_MESA_SECTION = ".AMDGPU.config"
_OSABI_PAL, _OSABI_MESA = 65, 66
# Mesa's OpenCL writes a count of kernels, then each kernel's name after its length.
_MESA_START = re.compile(rb"(?!\0\0)..\0\0[^\0]\0\0\0[A-Za-z_]", re.DOTALL)
# The ELF file follows that table. Its size stands before it, once with 4 added and once without.
_MESA_CODE = re.compile(rb"(?<=(....)(....))\x7fELF", re.DOTALL)
_MESA_TABLE_BYTES = 1 << 20
_TEXT = re.compile(rb"[^\0-\x08\x0e-\x1f]*")
# The fields that tell ELF files apart lie at the same offsets in both classes.
_EI_DATA, _EI_OSABI, _E_MACHINE = 5, 7, slice(18, 20)
_BIG_ENDIAN = 2


def identify(data: Buffer) -> Kind:
    """The kind of file that starts `data`. Only headers and tables are looked at."""
    head = bytes(data[:32])
    if not head:
        return Kind(None, "empty")
    if elf.MAGIC.startswith(head[:4]):
        if len(head) < _E_MACHINE.stop:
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
    if mesa_code_offset(data):
        return MESA
    return Kind(None, "text" if _TEXT.fullmatch(bytes(data[:1024])) else "data of an unknown kind")


def mesa_code_offset(data: Buffer) -> int | None:
    """Where the ELF file lies in a binary of Mesa's OpenCL, if `data` starts with one."""
    if not _MESA_START.match(data):
        return None
    code = _MESA_CODE.search(data, 0, _MESA_TABLE_BYTES)
    if code is None:
        return None
    outer_size, size = (int.from_bytes(field, "little") for field in code.groups())
    return code.start() if outer_size == size + 4 else None


def _identify_elf(data: Buffer, head: bytes) -> Kind:
    if head[_EI_DATA] == _BIG_ENDIAN:
        return Kind(None, "a big-endian ELF file")
    machine, abi = int.from_bytes(head[_E_MACHINE], "little"), head[_EI_OSABI]
    if machine in (elf.EM_386, elf.EM_X86_64):
        if lookalikes.is_cpu_bif(data):
            return BIF
    elif machine in machines.FAMILIES:
        if machine in machines.EM_HSAIL.values() and lookalikes.is_hsail_debug_file(data):
            return Kind(None, "HSAIL debug information")
        return BIF
    elif machine == cal.EM_CAL and abi == cal.OSABI_CAL:
        return CAL
    elif machine == hsa.EM_AMDGPU and abi == hsa.OSABI_HSA:
        return CODE_OBJECT
    return _identify_by_sections(data, machine, abi)


def _identify_by_sections(data: Buffer, machine: int, abi: int) -> Kind:
    kind = Kind(None, f"an ELF file for machine {machine}")
    if machine in machines.FAMILIES:
        kind = Kind(None, "an x86 program")
    elif machine == hsa.EM_AMDGPU:
        kind = OTHER_AMDGPU
    try:
        tables = read_tables(data)
    except BifError as error:
        return Kind(None, f"{kind.noun}, and a damaged one ({error.reason})")
    names = section_names(data, tables)
    if (
        FATBIN_SECTION in names
        and tables.sections[names.index(FATBIN_SECTION)].sh_type != elf.SHT_NOBITS
    ):
        return HOST
    if machine == EM_NONE and not _BRIG_SECTIONS.isdisjoint(names):
        return BRIG
    # Before AMDGPU had a machine number, LLVM wrote 0.
    if machine in (EM_NONE, hsa.EM_AMDGPU) and abi != _OSABI_PAL:
        return MESA if abi == _OSABI_MESA or _MESA_SECTION in names else kind
    return kind
