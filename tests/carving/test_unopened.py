"""What is recognised and not opened, and what only looks like it."""

import random
import re
import struct
import subprocess
import zlib

import pytest

import bifconv
from bifconv.carving.containers import opened, unopened
from tests.carving.samples import BIF, NOISE, obstacles_in, search, zipped
from tests.support import real, tool

NSIS = "OutFile out\nSection\nSetOutPath $TEMP\nFile k\nSectionEnd\n"
WIX = """<Wix xmlns="http://schemas.microsoft.com/wix/2006/wi">
<Product Id="*" Name="k" Language="1033" Version="1" Manufacturer="none"
 UpgradeCode="00000000-0000-0000-0000-000000000001"><Package InstallerVersion="200"/>
<Directory Id="TARGETDIR" Name="SourceDir"/></Product></Wix>"""
GIT = "init -q && git hash-object -w k | git pack-objects --stdout > out"
INNO = b"Inno Setup Setup Data (5.5.7)".ljust(64, b"\0") + struct.pack("<I", zlib.crc32(bytes(5)))
BRIG = b"HSA BRIG" + struct.pack("<IIQ", 1, 0, 200) + bytes(176)
SECTORS = NOISE[:1024]


def said(data):
    return [(obstacle.kind, obstacle.what, obstacle.offset) for obstacle in obstacles_in(data)]


@pytest.mark.parametrize(
    ("program", "words", "what"),
    [
        ("makensis", "k.nsi", "NSIS installer"),
        ("wixl", "-o out k.wxs", "MSI installer"),
        ("git", GIT, "git pack"),
        ("mksquashfs", "k out", "SquashFS image"),
        ("7z", "a -twim out. k", "WIM image"),
    ],
)
def test_what_real_tools_make(run, tmp_path, program, words, what):
    (tmp_path / "k").write_bytes(BIF)
    (tmp_path / "k.nsi").write_text(NSIS)
    (tmp_path / "k.wxs").write_text(WIX)
    subprocess.run(f"{tool(program)} {words}", shell=True, check=True, capture_output=True)
    data = (tmp_path / "out").read_bytes()
    for wrapped in (data, SECTORS + data + NOISE, zipped({"x": data})):
        assert [(kind, noun) for kind, noun, _ in said(wrapped)] == [("unopened", what)]
    result = run("carve", "out", "-o", "found")
    assert result.exit_code == 1
    assert f"the {what} is not opened: " in result.stderr


@pytest.mark.parametrize(
    ("data", "what", "offset"),
    [
        (b"OCL#107\0" + bytes(64), "encrypted BIF", 0),
        (NOISE + b"OCL#107\0" + NOISE, "encrypted BIF", 3001),
        (b"MZ" + NOISE + INNO + NOISE + INNO + bytes(5), "Inno Setup installer", 3003),
        (NOISE + INNO + bytes(5), "Inno Setup installer", 3001),
        (b"MZ" + NOISE + b"ISSetupStream\0\5\0\0\0\3" + bytes(27), "InstallShield installer", 0),
        (b"ISc(\x0c\x60\0\1" + NOISE, "InstallShield cabinet", 0),
        (SECTORS + b"LUKS\xba\xbe\0\2" + NOISE, "LUKS volume", 1024),
        (b"SZDD\x88\xf0\x27\x33A" + NOISE, "file compressed for MS-DOS", 0),
        (bytes.fromhex("37e45396c9dbd607") + NOISE, "zisofs file", 0),
        (NOISE + b"koly\0\0\0\4\0\0\2\0" + bytes(500), "DMG image", 0),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_headers(data, what, offset):
    assert said(data) == [("unopened", what, offset)]
    with pytest.raises(bifconv.RefusedError, match=what):
        list(bifconv.carve(data))


def test_the_search_goes_on_inside_what_is_not_opened():
    binaries, obstacles = search(b"vhdxfile" + NOISE + BIF)
    assert (binaries, len(obstacles)) == ([BIF], 1)


def test_each_is_named_by_the_command(run, tmp_path):
    (tmp_path / "k").write_bytes(zipped({"a": b"OCL#107\0" + NOISE, "b": b"LZIP\1" + NOISE}))
    result = run("carve", "k", "-o", "found")
    assert "a: the encrypted BIF is not opened" in result.stderr
    assert "b: the lzip stream is not opened" in result.stderr
    assert "it is an encrypted BIF" in run("info", "-", input=b"OCL#107\0" + NOISE).stderr


def test_no_alarm_on_constants_noise_or_documents():
    magics = [signature.magic for signature in (*opened.SIGNATURES, *unopened.SIGNATURES)]
    assert search(b"\0" + b"\0".join(magics) + b"\0HSA BRIG\0" + bytes(200)) == ([], [])
    for signature in (*opened.SIGNATURES, *unopened.SIGNATURES):
        re.compile(signature.header)
    rng = random.Random(1)
    for _ in range(2000):
        assert search(rng.randbytes(600)) == ([], [])
    document = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1".ljust(30, b"\0") + b"\x09" + bytes(1000)
    assert search(document) == ([], [])


def test_a_bare_brig_module_is_named_and_is_no_failure(run, tmp_path):
    assert said(NOISE + BRIG) == [("foreign", "BRIG module", 3001)]
    assert list(bifconv.carve(BRIG)) == []
    (tmp_path / "k").write_bytes(BRIG)
    result = run("carve", "k", "-o", "found")
    assert result.exit_code == 0
    assert "it is a BRIG module" in result.stderr


@pytest.mark.parametrize(
    ("name", "what", "code_offset"),
    [("m2s-tests/fib.brig", "BRIG module", 0), ("clrx/gallium1.clo", "Mesa binary", 215)],
)
def test_real_foreign_code(run, name, what, code_offset):
    data = real(name).read_bytes()
    assert said(data) == [("foreign", what, 0)]
    assert said(NOISE + data) == [("foreign", what, 3001 + code_offset)]
    assert f"it is a {what}" in run("info", real(name)).stderr


def test_mesa_code_from_llvm():
    line = [tool("llvm-mc-14"), "-triple=amdgcn-mesa-mesa3d", "-mcpu=fiji", "-filetype=obj"]
    code = subprocess.run(line, input=b"s_endpgm", capture_output=True, check=True).stdout
    kernels = struct.pack("<II3sIII", 1, 3, b"add", 0, 0, 0)
    section = struct.pack("<6I", 1, 0, 0, len(code), len(code) + 4, len(code))
    for data in (code, kernels + section + code):
        assert said(data) == [("foreign", "Mesa binary", 0)]
        with pytest.raises(bifconv.WrongFormatError, match="it is a Mesa binary"):
            bifconv.load(data)
