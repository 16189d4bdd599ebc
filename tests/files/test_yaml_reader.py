import subprocess
import sys

import pytest

import bifconv
from bifconv.yaml_reader import Document
from tests.support import ROOT


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line", ["\t- add", "  \t- add", "\tname: add"])
def test_tabs_are_named(encoding, line):
    with pytest.raises(bifconv.DamagedError, match="line 3: it is indented with tabs"):
        Document(f"version: 2.1\r\nkernels:\r\n{line}\r\n".encode(encoding))


def test_other_mistakes_do_not_blame_tabs():
    with pytest.raises(bifconv.DamagedError, match="not valid YAML"):
        Document("a: [1,\tb: }\n")


def test_a_pyyaml_without_libyaml():
    script = """if True:
        import sys
        sys.modules["yaml._yaml"] = None
        import bifconv, yaml
        from bifconv.cli import main
        assert not yaml.__with_libyaml__
        for path in sys.argv[1:]:
            binary = bifconv.load(path)
            assert bifconv.build(bifconv.dump(binary)) == binary
        assert bifconv.fixtures(versions=["2.0"], families=["cpu"])
        main(["info", "--verbose", path])
    """
    files = sorted((ROOT / "fixtures").glob("*.bin"))
    done = subprocess.run([sys.executable, "-c", script, *files], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
