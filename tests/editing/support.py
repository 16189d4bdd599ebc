"""Literal GCN code, and one file of each form that has GPU code."""

NOP = bytes.fromhex("000080bf")
END = bytes.fromhex("000081bf")
FORMS = [
    {"version": "2.1"},
    {"version": "3.0"},
    {"version": "3.0", "family": "hsail"},
    {"version": "3.1", "family": "hsail"},
]


def move(vgpr, sgpr):
    """`v_mov_b32 vN, sM`, which is the same word from gfx6 to gfx9."""
    return (0x7E000200 | vgpr << 17 | sgpr).to_bytes(4, "little")
