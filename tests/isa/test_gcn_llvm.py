"""The GCN decoder against LLVM's assembler and disassembler, and on real code."""

import csv
import io
import os
import random
import re
import struct
import subprocess
from functools import cache
from pathlib import Path

import pytest
from elftools.elf.elffile import ELFFile

import bifconv
from bifconv.isa.gcn import PROCESSORS, disassemble
from tests.support import ROOT, lacking, real, tool

# One processor for each instruction set.
DISTINCT = ("gfx600", "gfx700", "gfx801", "gfx803", "gfx810", "gfx900")
assemblers = pytest.mark.parametrize("assembler", ["llvm-mc-14", "llvm-mc-22"])

# For each encoding: its fixed bits, and the lowest bit and the width of its opcode.
GFX8 = {
    "SOP2": (0x80000000, 23, 7),
    "SOPK": (0xB0000000, 23, 5),
    "SOP1": (0xBE800000, 8, 8),
    "SOPC": (0xBF000000, 16, 7),
    "SOPP": (0xBF800000, 16, 7),
    "VOP2": (0x00000000, 25, 6),
    "VOP1": (0x7E000000, 9, 8),
    "VOPC": (0x7C000000, 17, 8),
    "SMEM": (0xC0000000, 18, 8),
    "EXP": (0xC4000000, 26, 0),
    "VOP3": (0xD0000000, 16, 10),
    "VINTRP": (0xD4000000, 16, 2),
    "DS": (0xD8000000, 17, 8),
    "FLAT": (0xDC000000, 18, 7),
    "SCRATCH": (0xDC004000, 18, 7),
    "GLOBAL": (0xDC008000, 18, 7),
    "MUBUF": (0xE0000000, 18, 7),
    "MTBUF": (0xE8000000, 15, 4),
    "MIMG": (0xF0000000, 18, 7),
}
GFX6 = GFX8 | {
    "SMEM": (0xC0000000, 22, 5),
    "EXP": (0xF8000000, 26, 0),
    "VOP3": (0xD0000000, 17, 9),
    "VINTRP": (0xC8000000, 16, 2),
    "DS": (0xD8000000, 18, 8),
    "MTBUF": (0xE8000000, 16, 3),
}
SRC0, SRC1, SRC2 = 0x100 << 32, 0x100 << 41, 0x100 << 50  # v0 in VOP3
# Operand bits with which at least one instruction of each opcode can be spelled.
PLAIN_OPERANDS = {
    "VOP2": (0x100, 0x060606 << 40 | 0xF9, 0xFF << 56 | 0xFA, 0),
    "VOP1": (0x100, 0x0606 << 40 | 0xF9, 0xFF << 56 | 0xFA, 0),
    "VOPC": (0x100, 0x060600 << 40 | 0xF9),
    "VOP3": (0, 0x4000, SRC0, SRC1, SRC1 | SRC2, 8 | SRC0 | SRC1 | SRC2),
    "DS": (0, 1 << 16, 1 << 17),
    "MUBUF": (0, 1 << 16),
    "MIMG": (0x100, 0x300),
}
LITERALS = (0, 64, 65, 0xFF, 0x3C00, 0xFFF0, 0x12345, 0x3E22F983, 0x3FF00000, 0xFFFFFFF0)
SPECIAL_SOURCES = (102, 104, 106, 108, 112, 124, 126, 193, 235, 240, 248, 249, 250, 253, 254, 255)


def assemble(assembler, processor, text):
    line = [tool(assembler), "-triple=amdgcn", f"-mcpu={processor}", "-filetype=obj"]
    done = subprocess.run(line, input=text.encode(), capture_output=True)
    assert done.stderr.decode()[:2000] == ""
    return ELFFile(io.BytesIO(done.stdout)).get_section_by_name(".text").data()


def assert_round_trip(assembler, processor, codes):
    listings = [
        disassemble(code, processor, label_prefix=f".L{n}_") for n, code in enumerate(codes)
    ]
    assembled = assemble(assembler, processor, "".join(map(str, listings)))
    start = 0
    for code, listing in zip(codes, listings, strict=True):
        if assembled[start : start + len(code)] != code:
            for item in listing:
                expected = code[item.offset : item.offset + item.size]
                assert assembled[start + item.offset :][: item.size] == expected, item
        start += len(code)
    assert assembled == b"".join(codes)


def in_step(words):
    """Each 64-bit word and then s_nop, which a decoder that is out of step takes for a literal."""
    return b"".join(struct.pack("<QI", word, 0xBF800000) for word in words)


@cache
def every_opcode(processor):
    """The bytes and the line of every opcode with plain operands, whether it is known or not."""
    words = []
    for encoding, (fixed, low, width) in (GFX6 if processor < "gfx8" else GFX8).items():
        for number in range(1 << width):
            words += [fixed | number << low | bits for bits in PLAIN_OPERANDS.get(encoding, (0,))]
    code = in_step(words)
    listing = disassemble(code, processor)
    return {
        code[item.offset : item.offset + item.size]: line
        for item, line in zip(listing, listing.exact_lines(), strict=True)
        if item.offset % 12 == 0
    }


def plain_instructions(processor):
    lines = every_opcode(processor)
    return [piece for piece, line in lines.items() if ";" in line or not line.startswith(".")]


@cache
def varied_instructions(processor):
    """The plain instructions, each with a few of its fields changed."""
    generator = random.Random(processor)
    words = []
    for piece in plain_instructions(processor):
        for _ in range(2):
            word = int.from_bytes(piece, "little")
            low = generator.choice((0, 0, 8, 32, 41, 50))
            word = word & ~(0x1FF << low) | generator.choice(SPECIAL_SOURCES) << low
            if len(piece) == 4:
                word |= generator.choice(LITERALS) << 32
            words.append(word)
            word = int.from_bytes(piece, "little")
            for bit in generator.choices([*range(18), *range(32, 64)], k=generator.randrange(5)):
                word ^= 1 << bit
            words.append(word)
    return in_step(words)


@assemblers
@pytest.mark.parametrize("processor", DISTINCT)
def test_every_opcode_with_varied_fields_assembles_back(assembler, processor):
    plain = b"".join(plain_instructions(processor))
    assert_round_trip(assembler, processor, [plain, varied_instructions(processor)])


@assemblers
@pytest.mark.parametrize("processor", sorted(PROCESSORS - {"gfx804"}))
def test_random_bytes_assemble_back(assembler, processor):
    generator = random.Random(processor)
    codes = [generator.randbytes(size) for size in (4000, *range(12))]
    # Branches to instructions, into them, and to before and after the code.
    branches = [(0xBF820000 | distance & 0xFFFF, 0xBE8000FF, 0x100) for distance in range(-9, 9)]
    codes.append(b"".join(struct.pack("<3I", *words) for words in branches))
    assert_round_trip(assembler, processor, codes)
    for code in codes:
        listing = disassemble(code, processor)
        assert sum(item.size for item in listing) == len(code)
        assert len(listing.comparable_lines()) == len(listing)
        assert listing.flow().vgprs <= 256


def opcode_name(mnemonic):
    return re.sub("_(e32|e64|sdwa|dpp)$", "", mnemonic)


@pytest.mark.parametrize("processor", DISTINCT)
def test_the_round_trip_spells_every_row_of_the_table(processor):
    with (ROOT / "schemas" / "gcn-opcodes.tsv").open() as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row[processor[:4]] != "-"]
    names = {opcode_name(row["name"]) for row in rows if "raw" not in row["options"]}
    listing = disassemble(b"".join(plain_instructions(processor)), processor)
    assert names - {opcode_name(item.mnemonic) for item in listing} == set()


@pytest.mark.parametrize("processor", ["gfx803", "gfx900"])
def test_every_opcode_that_llvm_decodes_is_known(processor):
    lines = [str(list(piece)) for piece in every_opcode(processor)]
    command = [tool("llvm-mc-14"), "-triple=amdgcn", f"-mcpu={processor}", "--disassemble"]
    done = subprocess.run(command, input="\n".join(lines), capture_output=True, text=True)
    theirs = {opcode_name(name) for name in re.findall(r"^\t(\w+)", done.stdout, re.MULTILINE)}
    text = str(disassemble(b"".join(plain_instructions(processor)), processor))
    assert len(theirs) > 900
    assert theirs - set(map(opcode_name, re.findall(r"\w+", text))) == set()


def gcn_kernels(binary):
    """Each kernel of a binary and of those inside it that has GCN code, with its processor."""
    for kernel in binary.kernels:
        target = str(kernel.target or binary.target).partition(":")[0]
        processor = {"gfx6": "gfx600", "gfx7": "gfx700", "gfx8": "gfx803"}.get(target, target)
        if kernel.code and processor in PROCESSORS:
            yield processor, kernel
    for _, member in binary.members:
        yield from gcn_kernels(member)


@cache
def corpus_kernels():
    found = []
    for path in sorted(path for path in real().rglob("*") if path.is_file()):
        try:
            found += gcn_kernels(bifconv.load(path))
        except bifconv.BifError:
            continue
    assert len(found) > 400
    return found


@cache
def rocrand_kernels():
    if not os.environ.get("BIFCONV_ROCRAND"):
        lacking("set BIFCONV_ROCRAND to the library from Debian's librocrand1")
    return list(gcn_kernels(bifconv.load(Path(os.environ["BIFCONV_ROCRAND"]))))


real_code = pytest.mark.parametrize("kernels", [corpus_kernels, rocrand_kernels])


def codes_for(wanted, kernels):
    return sorted({kernel.code for processor, kernel in kernels if processor == wanted})


@real_code
def test_real_kernels_decode_end_and_keep_to_their_registers(kernels):
    for processor, kernel in kernels():
        flow = disassemble(kernel.code, processor).flow()
        assert (flow.undecoded, flow.reaches_end) == (None, True), kernel.name
        if kernel.vgprs is not None:
            assert flow.vgprs <= kernel.vgprs, kernel.name
            assert flow.sgprs <= kernel.sgprs, kernel.name


@assemblers
@real_code
def test_real_kernels_assemble_back(assembler, kernels):
    for processor in {processor for processor, _ in kernels()}:
        assert_round_trip(assembler, processor, codes_for(processor, kernels()))


def test_real_gfx6_code_is_not_taken_for_tongas():
    codes = [code for code in codes_for("gfx600", corpus_kernels()) if len(code) > 8]
    assert len(codes) > 100
    assert all(disassemble(code, "gfx802").flow().undecoded is not None for code in codes)


@pytest.mark.parametrize("processor", ["gfx803", "gfx900"])
def test_real_code_reads_as_in_llvm(processor):
    code = b"".join(codes_for(processor, rocrand_kernels()))
    command = [tool("llvm-mc-14"), "-triple=amdgcn", f"-mcpu={processor}", "--disassemble"]
    done = subprocess.run(command, input=" ".join(map(str, code)), capture_output=True, text=True)
    theirs = [line.strip() for line in done.stdout.splitlines()[1:]]
    ours = disassemble(code, processor).exact_lines()
    # LLVM gives a branch's distance, where we give a label.
    pairs = zip(ours, theirs, strict=True)
    different = [line for line, other in pairs if line != other and " .L" not in line]
    assert [line for line in different if not line.startswith(".long")] == []
    assert len(different) < 0.002 * len(ours)
