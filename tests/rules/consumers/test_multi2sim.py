import csv
from functools import cache

import pytest

import bifconv
from bifconv.structs.cal import PROGRAM_INFO_KEYS
from bifconv.yaml_reader import read_schema
from tests.rules.consumers.support import assert_verdict
from tests.support import ROOT, make, real


def simulated(binary, action, reason="", **options):
    return assert_verdict(binary, action, reason, consumer="multi2sim", **options)


def with_lines(*lines, **keys):
    return make([{"name": "k", "metadata": {"extra_lines": list(lines)}}], **keys)


def pointer(element="i32", memory="uav", access="RW", qualifiers="0:0"):
    return f"pointer:p:{element}:1:1:0:{memory}:12:4:{access}:{qualifiers}"


def test_it_agrees_with_what_the_simulator_did():
    @cache
    def verdicts(name):
        return {v.kernel: v for v in bifconv.check(real(name), consumer="multi2sim").verdicts}

    rows = list(csv.DictReader(real("multi2sim.tsv").read_text().splitlines(), delimiter="\t"))
    assert len(rows) > 200
    for row in rows:
        verdict = verdicts(row["file"])[row["kernel"]]
        loads = verdict.action == "load" or "at launch" in verdict.reason
        assert loads == (row["5.0"] == "load"), (row, verdict)


@pytest.mark.parametrize(
    "line",
    [
        pointer(),
        pointer("struct", "hc"),
        pointer("i64", "hl"),
        "value:v:i64:1:1:0",
        "memory:hwprivate:0",
        "",
    ],
)
def test_lines_that_it_takes(line):
    simulated(with_lines(line), "load")


@pytest.mark.parametrize(
    "line",
    [
        *("printfid:9", "cbid:10", "cws:64:1:1", "limitwave:4"),
        *("memory:64bitABI", "memory:compilerwrite", "memory:hwprivate:4", "memory:hwregion:4"),
        *("function:2:1:2", "function:0", "reflection:0:std::size_t"),
        *("value:v:i32:1:2:0", "image:i:2D:RO:0:1:0", "sampler:s:0:1:18"),
        *(pointer(qualifiers="1:0"), pointer(qualifiers="0:1"), pointer()[:-4]),
        *(pointer(access="NA"), pointer("half")),
    ],
)
def test_lines_that_it_dies_of(line):
    verdict = simulated(with_lines(line), "reject", f"dies on loading: line 11, ';{line}'")
    assert "at launch" not in verdict.reason


@pytest.mark.parametrize(
    "lines",
    [
        [pointer(memory="c")],
        *([pointer(element)] for element in ("i64", "u64", "opaque", "union")),
        ["", pointer()],
    ],
)
def test_lines_that_it_dies_of_at_launch(lines):
    simulated(with_lines(*lines), "reject", "loads, and dies at launch: line 11")


def with_info(key, old, new_key, new):
    before, after = (
        PROGRAM_INFO_KEYS[name].to_bytes(4, "little") + value.to_bytes(4, "little")
        for name, value in ((key, old), (new_key, new))
    )
    data = make().to_bytes()
    assert before in data
    return data.replace(before, after)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (("rsrc2", 0x98, "stack", 0), "COMPUTE_PGM_RSRC2"),
        (("user_data_count", 3, "stack", 0), "no user data"),
        (("user_data_0_class", 23, "user_data_0_class", 17), "class 17"),
        (("user_data_0_class", 23, "user_data_0_class", 24), "class 24"),
    ],
)
def test_program_info_that_it_dies_of_at_launch(change, reason):
    assert "at launch" in simulated(with_info(*change), "reject", reason).reason


def test_it_names_every_line_that_is_in_the_way():
    binary = with_lines("cbid:10", "uavid:3", "printfid:9", pointer("i64"), version="3.0")
    reason = simulated(binary, "reject", "only BIF 2.x").reason
    assert [number for number in range(2, 16) if f"line {number}," in reason] == [11, 13, 14]


@pytest.mark.parametrize(
    ("keys", "action", "reason"),
    [
        ({}, "load", ""),
        ({"version": "2.0", "chip": "Capeverde"}, "load", ""),
        ({"chip": "Oland"}, "reject", "for Oland"),
        ({"chip": "Bonaire"}, "reject", "machine 33"),
        ({"chip": "Cypress"}, "reject", "needs Multi2Sim 4.2"),
        ({"bits": 64}, "reject", "32-bit"),
        ({"family": "cpu"}, "unknown", "CPU"),
        ({"family": "hsail", "version": "3.1"}, "reject", "AMDIL"),
        ({"overrides": {"missing": ["add.header"]}}, "reject", "no header"),
        ({"kernels": [{"name": "k", "metadata": {"pointer_form": 9}}]}, "reject", "version:2"),
        ({"kernels": [{"name": "k", "image": {"il_encoding": "auto"}}]}, "load", ""),
        (
            {"kernels": [{"name": "k", "image": {"encodings": [{"machine": 25}]}}]},
            "reject",
            "machine 25",
        ),
        (
            {"kernels": [{"name": "k", "image": {"encodings": [{"data": b"1234"}]}}]},
            "reject",
            "not 4,736",
        ),
    ],
)
def test_the_container(keys, action, reason):
    simulated(make(**keys), action, reason)


def test_constant_data_0_is_silently_wrong():
    simulated(with_lines("memory:datareqd", constants={0: b"1234"}), "reject", "silently wrong")
    simulated(with_lines("memory:datareqd", constants={2: b"1234"}), "load")


def test_options_are_honoured_or_refused():
    simulated(make(), "load", device="verde", bits=32)
    for options in ({"device": "Fiji"}, {"bits": 64}, {"driver": 1912.5}, {"debug_il": True}):
        with pytest.raises(bifconv.UsageError, match="Multi2Sim"):
            bifconv.check(make(), consumer="multi2sim", **options)


def test_it_warns_of_instructions_that_the_simulator_lacks():
    def with_code(code):
        return make([{"name": "k", "vgprs": 8, "code": f"{code} 000081bf"}])

    # v_madak_f32, and v_mul_hi_i32
    lacking = with_code("01050042 0000c842 0000d8d2 01050200")
    simulated(lacking, "load", "warning: it lacks v_madak_f32, v_mul_hi_i32,")
    assert bifconv.convert(lacking, consumer="multi2sim")
    # It has v_sub_f32 in the short encoding only.
    assert "warning" not in simulated(with_code("01050008"), "load").reason
    simulated(with_code("000008d2 01050200"), "load", "it lacks v_sub_f32_e64,")


def test_its_instructions_are_in_the_opcode_table():
    rows = (ROOT / "schemas/gcn-opcodes.tsv").read_text().splitlines()
    names = read_schema("multi2sim.yaml")["instructions"].split()
    assert {name.removesuffix("_e64") for name in names} <= {row.split()[0] for row in rows}
