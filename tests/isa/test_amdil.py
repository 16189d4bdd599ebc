"""The decoder of binary IL, on words put together here and on the streams of 2012."""

import io
import random
import re
import struct

import pytest
from elftools.elf.elffile import ELFFile

import bifconv
from bifconv.isa.amdil import disassemble, is_stream
from tests.isa.test_terascale import assert_whole
from tests.support import real

MODIFIER, INDEX, IMMEDIATE = 1 << 22, 2 << 23, 1 << 26
R, CB, L, MEM = 4 << 16, 31 << 16, 32 << 16, 47 << 16
ADD, COMMENT, END, MOV, PRECISE = 3, 15, 40, 71, 353
HEADER = 0, 0x30200


def stream(*words):
    return struct.pack(f"<{len(words)}I", *words)


def comment(text):
    padded = (text + b"\0").ljust((len(text) + 4) // 4 * 4, b"\xcc")
    return stream(COMMENT, len(padded) // 4) + padded


LINES = {
    "il_cs_2_0": HEADER,
    "mdef(16383)_out(1)_in(2)": (0x3FFF0159, 0x102),
    "mov r1.xyz0, r2.xyxy_neg(yw)": (MOV, R | MODIFIER | 1, 0x95, R | MODIFIER | 2, 0x9090),
    "mov r0._y__, l1.0000": (MOV, R | MODIFIER, 0x04, L | MODIFIER | 1, 0x4444),
    "mov_sat r0, r0_abs_sat": (MOV, R | MODIFIER, 0x155, R | MODIFIER, 0x1103210),
    "if_logicalnz r0.x_sat": (112, R | MODIFIER, 1 << 24),
    "mov r0, cb0[8].x": (MOV, R, CB | MODIFIER | IMMEDIATE, 0, 8),
    "mov r0, cb2[r5.x]": (MOV, R, CB | 2 | INDEX | IMMEDIATE, R | MODIFIER | 5, 0, 0),
    "mov r0, cb2[r5+3].y": (MOV, R, CB | 2 | MODIFIER | INDEX | IMMEDIATE, 0x1111, R | 5, 3),
    "mul_ieee_prec r0, r1, r2": (PRECISE, 1 << 16 | 73, R, R | 1, R | 2),
    "dcl_literal l3, 0x00000004, 0x00000000, 0x00000001, 0xFFFFFFFE": (
        *(121, L | 3),
        *(4, 0, 1, 0xFFFFFFFE),
    ),
    "dcl_num_thread_per_group 256, 1, 1": (3 << 16 | 212, 256, 1, 1),
    "dcl_lds_id(1) 32768": (1 << 16 | 262, 32768),
    "dcl_typeless_uav_id(8)_stride(4)_length(16)_access(private)": (0xDC08 << 16 | 424, 4, 16),
    "dcl_uav_id(0)_type(2d)_fmtx(uint)": (0x240 << 16 | 221,),
    "dcl_resource_id(1)_type(3d)_fmtx(float)_fmty(sint)_fmtz(unknown)_fmtw(unknown)": (
        0x301 << 16 | 128,
        5 << 20 | 3 << 23,
    ),
    "uav_raw_load_id(11)_cached_aligned r0, r1": (0x440B << 16 | 225, R, R | 1),
    "uav_raw_store_id(11) mem0.x___, r0, r1": (11 << 16 | 228, MEM | MODIFIER, 1, R, R | 1),
    "lds_read_add_resource(1) r0, r1, r2": (1 << 16 | 277, R, R | 1, R | 2),
    "sample_resource(2)_sampler(1)_coordtype(unnormalized) r0, r1": (0x81020088, 8, R, R | 1),
    "fence_threads_lds": (3 << 16 | 218,),
    "div_zeroop(infinity) r0, r1, r2": (2 << 16 | 32, R, R | 1, R | 2),
    "ffb_hi r0, r1": (1 << 16 | 296, R, R | 1),
    "ifc_relop(ge) r0, r1": (2 << 16 | 52, R, R | 1),
    "call 1024": (8, 1024),
}


@pytest.mark.parametrize("line", LINES)
def test_instruction(line):
    data = stream(*LINES[line], END)
    listing = disassemble(data)
    assert str(listing) == f"{line}\nend\n"
    assert listing.comparable_lines() == [line, "end"]
    mnemonic, *operands = line.replace(",", "").split()
    assert listing[0] == (0, len(data) - 4, mnemonic, tuple(operands))
    assert listing.flow() == (None, True, None, None)


def test_summary():
    listing = disassemble(stream(*HEADER, MOV, R, R, 218) + comment(b"abc") + stream(END))
    summary = listing.summary()
    assert summary.units == {"declaration": 1, "arithmetic": 1, "memory": 1, "control flow": 1}
    assert (summary.instructions, summary.data_bytes, summary.vgprs) == (4, 12, None)


def test_a_comment_stays_one_harmless_line():
    listing = disassemble(comment("a, b ; é\t\nend\x1b[2J".encode() + b"\xff") + comment(b""))
    assert str(listing) == ";a, b ; é\t\\nend\\x1b[2J\\xff\n;\n"
    assert listing[0][2:] == (".comment", ("a, b ; é\t\\nend\\x1b[2J\\xff",))


def test_an_unknown_control_spoils_one_instruction():
    listing = disassemble(stream(*HEADER, 0x808 << 16 | 232, R, R | 1, END))
    assert str(listing).splitlines()[1:] == [
        ".long 0x080800E8, 0x00040000, 0x00040001 ; uav_arena_store_control(0x808) r0, r1",
        "end",
    ]
    assert listing[1].operands == ("0x080800E8", "0x00040000", "0x00040001")
    assert listing.flow()[:2] == (8, True)


@pytest.mark.parametrize(
    "words",
    [
        (347,),
        (1 << 31 | ADD, R, R, R),
        (MOV, R, R | 1 << 25),
        (MOV, R, 63 << 16),
        (MOV, R, R | MODIFIER, 7),
        (0x1000 << 16 | 136, R, R),
        (COMMENT, 0xFFFFFFFF),
        (MOV, R, *[R | INDEX] * 5000),
        (PRECISE,) * 5000,
    ],
    ids=lambda words: "-".join(map(hex, words[:4])),
)
def test_a_word_of_unknown_length_makes_the_rest_data(words):
    data = stream(*HEADER, *words, END)
    listing = disassemble(data)
    assert {item.mnemonic for item in listing[1:]} == {".long"}
    assert listing.flow()[:2] == (8, False)
    assert_whole(listing, data)


def test_bytes_after_the_end_are_data_and_no_fault():
    listing = disassemble(stream(END, MOV, R, R) + b"\x01")
    assert [item.mnemonic for item in listing] == ["end", ".long", ".byte"]
    assert listing.flow()[:2] == (None, True)


def test_is_stream():
    assert is_stream(stream(0x3FFF0159, 0x102))
    assert is_stream(stream(*HEADER, END))
    assert not any(map(is_stream, (b"", bytes(64), b"mdef(16383)_out(1)_in(2)", b"\x7fELF")))


def test_a_damaged_stream_is_still_listed_whole():
    sound = comment(b"text") + b"".join(stream(*words) for words in LINES.values()) + stream(END)
    generator = random.Random(1)
    for _ in range(600):
        data = bytearray(sound[: generator.randrange(1, 2 * len(sound))])
        data[generator.randrange(len(data))] ^= 1 << generator.randrange(8)
        assert_whole(disassemble(data), data)


def real_streams():
    """Each kernel of 2012, with the first encoding of its image as pyelftools finds it."""
    for folder in ("m2s-kit", "m2s-bench", "m2s-rcsl"):
        for path in sorted(real(folder).glob("*.bin")):
            for kernel in bifconv.load(path).kernels if "x86" not in path.name else ():
                sections = ELFFile(io.BytesIO(kernel.parts["image"])).iter_sections()
                yield kernel, next(part.data() for part in sections if part.name == ".text")


def test_real_streams_decode_whole_and_hold_the_kernels_metadata():
    streams = list(real_streams())
    assert len(streams) >= 34
    for kernel, data in streams:
        assert is_stream(data)
        assert not is_stream(kernel.code)
        listing = disassemble(data)
        assert_whole(listing, data)
        assert listing.flow()[:2] == (None, True)
        assert listing[-1].mnemonic == "end"
        name = f"__OpenCL_{kernel.name}_kernel"
        block = re.search(rf"^;ARGSTART:{name}\n.*?^;ARGEND:{name}\n", str(listing), re.M | re.S)
        assert block[0].encode() == kernel.parts["metadata"]


def test_real_streams_are_spelt_as_a_drivers_own_text():
    """No file has both forms, but every kernel starts with the same macro and declarations."""
    text = bifconv.load(real("rodinia/kernel_gpu_opencl.cl.bin.GPU")).kernels[0].il
    theirs = text.replace(" ; ", "\n; ").splitlines()
    for _, data in real_streams():
        assert str(disassemble(data)).splitlines()[:18] == theirs[:18]
