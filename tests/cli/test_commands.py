import hashlib
import json
import subprocess
import sys

import pytest

import bifconv
from bifconv.cli import main
from tests.support import command, files_under, fixture_set, make, posix_only, validator


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def test_convert_a_folder_with_a_report(run, archive, tmp_path):
    (archive / "cut").write_bytes(make().to_bytes()[:900])
    (archive / "hsail").write_bytes(make(version="3.0", family="hsail").to_bytes())
    result = run("convert", "archive", "--to", "bif2.0", "-o", "out", "--report", "out/r.jsonl")
    assert (result.exit_code, result.stdout) == (1, "")
    assert result.stderr.splitlines()[-1] == "6 files: 3 converted, 1 skipped, 1 refused, 1 failed"
    report = lines((tmp_path / "out/r.jsonl").read_text())
    for line in report:
        validator("report").validate(line)
    assert [line["status"] for line in report[:4]] == ["converted", "failed", "refused", "skipped"]
    assert (report[0]["input_version"], report[0]["output_version"]) == ("2.1", "2.0")
    assert report[0]["changes"] == ["e_type ET_EXEC -> ET_NONE"]
    for side in ("input", "output"):
        assert (
            report[0][f"{side}_sha256"]
            == hashlib.sha256((tmp_path / report[0][side]).read_bytes()).hexdigest()
        )
    assert (
        "3 unchanged"
        in run("convert", "archive", "--to", "20", "-o", "out", "--report", "out/r.jsonl").stderr
    )


@pytest.mark.parametrize("report", ["archive/a.bin", "archive/notes.bin", "out"])
def test_a_report_never_replaces_a_file_of_the_batch(run, archive, report):
    before = files_under(archive)
    assert (
        run(
            "convert", "archive", "--to", "3.1", "-o", "out", "--report", report, "--overwrite"
        ).exit_code
        == 2
    )
    assert files_under(archive) == before


def test_an_empty_file_becomes_the_report_unless_it_is_an_input(run, archive, tmp_path):
    for report, code in ((archive / "empty", 2), (tmp_path / "empty", 0)):
        report.touch()
        result = run("convert", "archive", "--to", "3.1", "-o", "out", "--report", str(report))
        assert (result.exit_code, report.stat().st_size > 0) == (code, code == 0)


def test_a_manifest_of_a_later_version_is_not_replaced(run, archive, tmp_path):
    assert run("extract", "archive/a.bin", "-o", "out").exit_code == 0
    [manifest] = (tmp_path / "out").rglob("manifest.json")
    later = manifest.read_bytes().replace(b'"manifest_version": 1', b'"manifest_version": 12')
    manifest.write_bytes(later)
    assert run("extract", "archive/a.bin", "-o", "out").exit_code == 1
    assert manifest.read_bytes() == later


def test_one_file_to_a_file_a_folder_or_a_pipe(run, archive, tmp_path):
    data = (archive / "a.bin").read_bytes()
    expected = bifconv.convert(bifconv.load(data), "3.1").binary.to_bytes()
    for out, written in (
        ("new/k.bin", "new/k.bin"),
        ("new", "new/a.bin"),
        ("newer/", "newer/a.bin"),
    ):
        assert run("convert", "archive/a.bin", "--to", "31", "-o", out).exit_code == 0
        assert (tmp_path / written).read_bytes() == expected
    piped = command("convert", "-", "--to", "3.1", "-o", "-", input=data)
    assert (piped.returncode, piped.stdout, piped.stderr) == (0, expected, b"1 file: 1 converted\n")


def test_a_named_file_that_is_no_bif_is_one_line(run, archive, tmp_path):
    (tmp_path / "k.cal").write_bytes(make().kernels[0].parts["image"])
    for name, what in (
        ("archive/notes.bin", "not a BIF: it is text"),
        ("k.cal", "not a BIF: it is a CAL image"),
        ("absent", "No such file or directory"),
    ):
        result = run("convert", name, "--to", "3.1", "-o", "out")
        assert (result.exit_code, result.stderr) == (1, f"bifconv: {name}: {what}\n")


@pytest.mark.parametrize(
    "words",
    [
        "convert archive --to 4.0 -o out",
        "convert archive --to 3.1",
        "convert archive --to 3.1 -o -",
        "convert archive --to 3.1 -o archive/a.bin",
        "convert archive --to 3.1 -o out --jobs 0",
        "strip archive -o out --remove everything",
        "check archive --device Tahity",
        "check archive --for cuda",
        "extract archive -o out --part sauce",
        "replace archive/a.bin -o out --kernel a",
        "fixtures -o out --family gpu",
        "diff archive/a.bin absent",
    ],
)
def test_wrong_usage_exits_with_2(run, archive, tmp_path, words):
    assert run(*words.split()).exit_code == 2
    assert not (tmp_path / "out").exists()


def test_info_and_check_print_json_lines(run, archive):
    for name in ("info", "check"):
        result = run(name, "archive", "--json")
        assert (result.exit_code, len(lines(result.stdout))) == (0, 3)
        for line in lines(result.stdout):
            validator(name).validate(line)


def test_check_fails_on_damage_and_on_rejection(run, archive):
    assert run("check", "archive/a.bin", "--device", "Hawaii").exit_code == 1
    (archive / "cut").write_bytes(make().to_bytes()[:900])
    result = run("check", "archive/cut", "--json")
    assert (result.exit_code, lines(result.stdout)[0]["findings"][0]["code"]) == (1, "unreadable")
    assert "model of published source" in run("check", "archive/a.bin").stdout


def test_diff_exits_as_diff_does(run, archive):
    same = run("diff", "archive/a.bin", "archive/a.bin")
    assert (same.exit_code, same.stdout) == (0, "")
    result = run("diff", "archive/a.bin", "archive/deep/b.TXT")
    assert (result.exit_code, result.stdout.splitlines()[0]) == (1, "chip: Tahiti -> Cypress")
    validator("diff").validate(
        json.loads(run("diff", "archive/a.bin", "archive/deep/b.TXT", "--json").stdout)
    )


def test_extract_writes_what_its_manifest_lists(run, archive, tmp_path):
    assert run("extract", "archive", "-o", "out", "--kernel", "a").exit_code == 0
    written = files_under(tmp_path / "out" / "a.bin")
    listed = {
        entry["name"]: entry["sha256"]
        for entry in json.loads(written.pop("manifest.json"))["files"]
    }
    assert listed == {name: hashlib.sha256(data).hexdigest() for name, data in written.items()}
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["a.bin"]
    assert run("extract", "archive/a.bin", "-o", "out", "--kernel", "z").exit_code == 1


def test_extract_saves_what_it_can_of_a_damaged_file(run, tmp_path):
    (tmp_path / "k").write_bytes(fixture_set()["broken/symbol-bounds.bin"].data)
    result = run("extract", "k", "-o", "out")
    assert (result.exit_code, result.stderr.count("\n")) == (1, 1)
    assert (
        "kernel blur" in json.loads((tmp_path / "out/k/manifest.json").read_text())["problems"][0]
    )
    assert (tmp_path / "out/k/kernels/add.code.bin").exists()


def test_extract_keeps_off_an_input_among_its_outputs(run, archive, tmp_path):
    (tmp_path / "out/a.bin").mkdir(parents=True)
    (tmp_path / "out/a.bin/source.cl").write_bytes(make().to_bytes())
    assert (
        run("extract", "archive/a.bin", "out/a.bin/source.cl", "-o", "out", "--overwrite").exit_code
        == 1
    )
    assert (tmp_path / "out/a.bin/source.cl").read_bytes() == make().to_bytes()


@pytest.mark.parametrize(
    "words",
    [
        "convert --to 3.1 -o o",
        "strip -o o",
        "info",
        "check",
        "extract -o o",
        "carve -o o",
        "scan -o o",
    ],
)
def test_the_spawn_start_method(archive, tmp_path, words):
    script = "import multiprocessing as m, bifconv.cli as c; m.set_start_method('spawn'); c.main()"
    done = subprocess.run(
        [sys.executable, "-c", script, *words.split(), "archive", "-j2"],
        cwd=tmp_path,
        capture_output=True,
    )
    assert (done.returncode, done.stderr[:7]) == (0, b"4 files")


def test_strip_and_replace(run, archive, tmp_path):
    result = run("strip", "archive", "-o", "out")
    assert (result.exit_code, b"secret" in (tmp_path / "out/a.bin").read_bytes()) == (0, False)
    assert "remains: " in result.stderr
    (tmp_path / "code").write_bytes(code := bytes.fromhex("000080bf 000081bf"))
    assert (
        run("replace", "out/a.bin", "-o", "new", "--kernel", "a", "--code", "code").exit_code == 0
    )
    assert bifconv.load(tmp_path / "new").kernels[0].code == code
    for out in ("code", "out/a.bin"):
        result = run(
            "replace", "out/a.bin", "-o", out, "--kernel", "a", "--code", "code", "--overwrite"
        )
        assert "inputs are never written to" in result.stderr


@posix_only
def test_what_comes_of_a_private_file_is_private(run, archive, tmp_path):
    (archive / "a.bin").chmod(0o600)
    for words in ("dump -o out/k.yaml", "extract --part source -o out", "carve -o out"):
        assert run(*words.split(), "archive/a.bin").exit_code == 0
    made = [path for path in (tmp_path / "out").rglob("*") if path.is_file()]
    assert [p.stat().st_mode & 0o777 for p in made if p.name != "manifest.json"] == [0o600] * 3


def test_fixtures_build_from_their_descriptions(run, tmp_path):
    assert run("fixtures", "-o", "set", "--family", "cpu").exit_code == 0
    for entry in json.loads((tmp_path / "set/manifest.json").read_text())["fixtures"]:
        assert (
            run("build", f"set/{entry['file'][:-4]}.yaml", "-o", "-").stdout_bytes
            == fixture_set()[entry["file"]].data
        )


def test_escape_sequences_do_not_reach_the_terminal(tmp_path):
    evil = "\x1b]0;owned\x07\x9b2J\u202e"
    kernel = {
        "name": evil,
        "metadata": [f"value:{evil}:i32:1:1:0", f"{evil}:1"],
        "header": {"version": 2},
    }
    (tmp_path / "a").write_bytes(make([kernel], stamp=evil, source=evil).to_bytes())
    (tmp_path / "b").write_bytes(make().to_bytes())
    for words in (
        "info a",
        "info -v a",
        "info --json a",
        "check a",
        "diff a b",
        "scan a -o c",
        "extract a -o d --kernel x",
        "dump a",
    ):
        done = command(*words.split(), cwd=tmp_path)
        printed = (done.stdout + done.stderr).decode()
        assert printed.replace("\n", "").isprintable(), words
        assert "Traceback" not in printed


@pytest.mark.parametrize("name", main.commands)
def test_help_has_an_example(run, name):
    assert f"  bifconv {name} " in run(name, "--help").stdout.partition("Example")[2]


def test_help_does_not_import_lief_and_there_is_a_version_and_completion(run):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "bifconv", "convert", "--help"],
        capture_output=True,
    )
    assert done.returncode == 0
    assert b"lief" not in done.stderr
    assert run("--version").stdout.startswith("bifconv 0.")
    words = {"_BIFCONV_COMPLETE": "bash_complete", "COMP_WORDS": "bifconv con", "COMP_CWORD": "1"}
    assert run(env=words).stdout == "plain,convert\n"
