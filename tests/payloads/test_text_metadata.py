import pytest

import bifconv
from bifconv.payloads import text_metadata

EVERYTHING = b""";ARGSTART:__OpenCL_k_kernel
;version:3:1:111
;device:tahiti
;uniqueid:1024
;memory:hwlocal:256
;memory:local:16
;memory:datareqd
;limitwave:3:x
;cws:8:4:2
;printf_fmt:0:2:4:8:10:%d: a;b%f\\n;
;printf_fmt:1:0:4:a\\nb;
;value:v:float:4:1:0
;pointer:old:i32:1:1:16:uav:11:4
;pointer:middle:i32:1:1:32:hc:2:4:RO
;pointer:new:u8:1:1:48:hl:1:1:RW:1:1
;constarg:3:new
;pointer:plain:float:1:1:64:g:0:WO:0:1
;image:picture:2DA:WO:0:1:80
;counter:hits:32:0:1:112
;sema:gate:0:1:128
;value:how:u32:1:1:144
;sampler:how:0:0:0
;sampler:unknown_20:1:1:20
;function:2:1030:1031
;warning:odd: very odd
;reflection:0:float4
;reflection:3:ns::byte*
;ARGEND:__OpenCL_k_kernel
"""


def test_every_kind_of_argument():
    interface = text_metadata.decode(EVERYTHING).interface
    assert [argument[:7] for argument in interface.args] == [
        ("v", "float4", "value", "private", None, (), 0),
        ("old", None, "pointer", "global", None, (), 16),
        ("middle", None, "pointer", "constant", "read_only", (), 32),
        (
            "new",
            "ns::byte*",
            "pointer",
            "local",
            "read_write",
            ("const", "restrict", "volatile"),
            48,
        ),
        ("plain", None, "pointer", "global", "write_only", ("restrict",), 64),
        ("picture", None, "image", "global", "write_only", (), 80),
        ("hits", None, "counter", None, None, (), 112),
        ("gate", None, "semaphore", None, None, (), 128),
        ("how", None, "sampler", "private", None, (), 144),
    ]
    assert [argument.alignment for argument in interface.args[1:5]] == [4, 4, 1, None]
    assert (interface.lds, interface.required_group_size) == (272, (8, 4, 2))


def test_a_printf_length_tells_an_escape_from_a_backslash():
    printf = text_metadata.decode(EVERYTHING).interface.printf
    assert printf == ((0, (4, 8), "%d: a;b%f\n"), (1, (), "a\\nb"))


def test_unknown_keys_and_order_are_kept():
    metadata = text_metadata.decode(EVERYTHING)
    assert text_metadata.encode(metadata.name, metadata.lines) == EVERYTHING
    entries = dict(metadata.entries())
    assert entries["limitwave"] == ["3", "x"]
    assert entries["version"] == {"major": 3, "minor": 1, "revision": 111}
    assert entries["function"] == {"ids": [1030, 1031]}
    assert entries["warning"] == {"text": "odd: very odd"}


def test_crlf_and_a_bom_change_nothing():
    saved = b"\xef\xbb\xbf" + EVERYTHING.replace(b"\n", b"\r\n") + b"\r\n"
    assert text_metadata.decode(saved) == text_metadata.decode(EVERYTHING)


def test_what_is_not_recorded_is_none():
    interface = text_metadata.decode(b";ARGSTART:f\n;ARGEND:f\n").interface
    assert (interface.lds, interface.required_group_size) == (None, None)


@pytest.mark.parametrize(
    "line", [";value:x:i32:1", ";pointer:p:i32:1:1:zero:uav:1:4", ";printf_fmt:0:999999999:x;"]
)
def test_a_bad_line_is_named(line):
    with pytest.raises(bifconv.DamagedError, match="line 3 is not a valid"):
        text_metadata.decode(f";ARGSTART:f\n;device:x\n{line}\n;ARGEND:f\n".encode())
