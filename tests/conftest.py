import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from bifconv.cli import main
from tests.support import make

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture
def run(tmp_path, monkeypatch):
    """The command, run in this process from an empty folder."""
    monkeypatch.chdir(tmp_path)
    return lambda *words, **options: CliRunner().invoke(
        main, list(map(str, words)), catch_exceptions=False, **options
    )


@pytest.fixture
def archive(tmp_path):
    """A folder with three BIFs and a file that is not one."""
    folder = tmp_path / "archive"
    (folder / "deep" / "er").mkdir(parents=True)
    (folder / "a.bin").write_bytes(make(["a"], source="secret").to_bytes())
    (folder / "deep" / "b.TXT").write_bytes(make(["b"], chip="Cypress").to_bytes())
    (folder / "deep" / "er" / "c").write_bytes(make(["c"], family="cpu").to_bytes())
    (folder / "notes.bin").write_text("not a binary\n")
    return folder
