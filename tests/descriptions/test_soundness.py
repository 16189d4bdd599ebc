"""`build` makes no broken file unless the description asks for it."""

import pytest
import yaml

import bifconv
from bifconv.descriptions.build import soundness
from bifconv.rules import SEVERITIES
from tests.support import fixture_set, make

TOO_MANY = "version: 3.1\nfamily: hsail\nkernels:\n- a\n- name: b\n  vgprs: 260\n"
CUT = "version: 2.1\nkernels: [a]\noverrides: {cut: -8}\n"


def codes(binary):
    return {finding.code for finding in bifconv.check(binary).findings}


@pytest.mark.parametrize("head", ["", "description_version: 2\n"])
def test_an_error_is_refused_with_its_line_and_key(head):
    with pytest.raises(bifconv.DescriptionError) as caught:
        bifconv.build(TOO_MANY + head)
    assert str(caught.value).startswith("line 6: kernels[1].vgprs: register-limit: kernel b: ")
    assert "write findings: [register-limit" in str(caught.value)


def test_a_broken_file_is_asked_for_by_its_findings():
    unsound = bifconv.build(TOO_MANY + "description_version: 1")
    named = f"findings: [{', '.join(codes(unsound))}]"
    assert bifconv.build(TOO_MANY + named) == unsound
    with pytest.raises(bifconv.DescriptionError, match=r"findings\[0\]: the file would not have"):
        bifconv.build(TOO_MANY.replace("260", "26") + named)


def test_version_1_is_never_refused_but_the_command_warns(run, tmp_path):
    (tmp_path / "k.yaml").write_text(TOO_MANY + "description_version: 1")
    result = run("build", "k.yaml", "-o", "k.bin")
    assert (result.exit_code, bifconv.load("k.bin").kernels[1].vgprs) == (0, 260)
    assert "k.yaml: warning: register-limit: kernel b" in result.stderr


def test_overrides_alone_ask_for_a_broken_file_only_without_a_version():
    assert bifconv.build(CUT).problems
    with pytest.raises(bifconv.DescriptionError, match="line 3: overrides: unreadable: "):
        bifconv.build(CUT + "description_version: 2")
    assert bifconv.build(CUT + "description_version: 2\nfindings: [unreadable]").problems


def test_dump_names_the_errors_and_an_edit_can_add_none():
    unsound = make([{"name": "a", "header": {"version": 2}, "vgprs": 3}])
    text = bifconv.dump(unsound)
    assert yaml.safe_load(text)["findings"] == ["header-version"]
    assert bifconv.build(text) == unsound
    with pytest.raises(bifconv.DescriptionError, match="register-limit"):
        bifconv.build(text.replace("vgprs: 3", "vgprs: 300"))


def test_a_rule_of_a_later_release_refuses_no_stored_description(monkeypatch):
    monkeypatch.setitem(SEVERITIES, "novel", "error")
    monkeypatch.setattr(
        soundness.rules, "findings", lambda *_, **__: [soundness.Finding("novel", "a fault")]
    )
    assert bifconv.build("description_version: 2\nversion: 2.1\nkernels: [a]").kernels


def test_every_error_of_this_release_refuses():
    assert {code for code, kind in SEVERITIES.items() if kind == "error"} == soundness.REFUSING


def test_the_fixture_set_has_a_file_for_each_finding():
    named = {code for each in fixture_set().values() for code in each.expected["findings"]}
    assert named == set(SEVERITIES)


def test_a_dump_names_faults_in_code():
    unsound = make([{"name": "a", "code": "ff ff ff ff"}])
    assert yaml.safe_load(bifconv.dump(unsound))["findings"] == ["bad-code"]


def test_much_code_is_examined_only_once_it_is_changed():
    unsound = make([{"name": "a", "code": b"\xff" * 70_000, "vgprs": 3}])
    text = bifconv.dump(unsound)
    assert "unexamined_code: " in text
    assert bifconv.build(text) == unsound
    assert bifconv.build(text.replace("name: a", "name: b")).kernels[0].name == "b"
    for old, new in (("vgprs: 3", "vgprs: 2"), ("Tahiti", "Tonga"), ("ffffffff\n", "fffffffe\n")):
        with pytest.raises(bifconv.DescriptionError, match="bad-code"):
            bifconv.build(text.replace(old, new, 1))
