"""The rules on what a kernel declares, at the edge of each."""

import pytest

import bifconv
from tests.support import make, real

HSAIL = {"version": "3.1", "family": "hsail"}


def findings(*kernels, **keys):
    binary = make([{"name": f"k{n}", **kernel} for n, kernel in enumerate(kernels)], **keys)
    return [(finding.severity, finding.code) for finding in bifconv.check(binary).findings]


@pytest.mark.parametrize(
    ("keys", "field", "most", "code"),
    [
        ({"chip": "Tahiti"}, "vgprs", 256, "register-limit"),
        ({"chip": "Tahiti"}, "sgprs", 104, "register-limit"),
        ({"chip": "Fiji"}, "sgprs", 102, "register-limit"),
        ({"chip": "Cypress"}, "vgprs", 128, "register-limit"),
        ({"chip": "Tahiti"}, "lds", 32768, "lds-limit"),
        ({"chip": "Hawaii"}, "lds", 65536, "lds-limit"),
        (HSAIL, "vgprs", 256, "register-limit"),
        (HSAIL, "lds", 65536, "lds-limit"),
    ],
)
def test_what_a_chip_has(keys, field, most, code):
    assert findings({field: most}, **keys) == []
    assert ("error", code) in findings({field: most + 1}, **keys)


@pytest.mark.parametrize(
    ("kernel", "keys", "code"),
    [
        ({"args": ["int a", {"declare": "int b", "offset": 0}]}, {}, "argument-overlap"),
        ({"metadata": ["ptr:p:u32:1:1:0:uav:12:4:RW:0:0"]}, {}, "metadata-line"),
        ({"metadata": ["memory:datareqd"]}, {"constants": {2: b""}}, "missing-constants"),
        ({"metadata": ["vaule:n:u32:1:1:0"]}, {}, "metadata-line"),
        ({"metadata": ["Value:n:u32:1:1:0"]}, {}, "metadata-line"),
        ({"metadata": ["memory:datareqd"]}, {}, "missing-constants"),
        ({"kernel_code": {"vgprs": 40}}, HSAIL, "copies-disagree"),
        ({"kernel_code": {"sgprs": 40}}, HSAIL, "copies-disagree"),
        ({"kernel_code": {"kernarg_bytes": 8}}, HSAIL, "copies-disagree"),
        (
            {"required_group_size": [8, 8, 1], "kernel_code": {"group_x": 4}},
            HSAIL,
            "copies-disagree",
        ),
        ({"compiler_record": {0x9D8: 99}}, {**HSAIL, "version": "3.0"}, "copies-disagree"),
    ],
)
def test_errors(kernel, keys, code):
    assert findings(kernel, **keys) == [("error", code)]


def test_what_assemblers_leave_in_files_that_work_is_a_warning():
    same_id = {"metadata": ["uniqueid:1024"]}
    assert findings(same_id, same_id) == [("warning", "duplicate-id")]
    assert findings({"metadata": ["device:pitcairn"]}) == [("warning", "stale-copy")]
    assert findings({"metadata": ["memory:datareqd", "limitwave:4"]}, constants={2: b"1"}) == []


def test_no_real_file_of_any_format_has_an_error():
    results = [r for r in bifconv.map_files(bifconv.check, [real()], jobs=1) if r.value]
    assert len(results) > 100
    assert {r.input: r.value.errors for r in results if r.value.errors} == {}
