"""Writing the ready fixture set."""

import os
from collections.abc import Iterable
from typing import Any

from bifconv.batch import mirror
from bifconv.descriptions.fixture_set import Fixture, fixtures
from bifconv.files import manifests, output
from bifconv.files.inputs import PathLike


def write_fixtures(
    folder: PathLike,
    *,
    versions: Iterable[str] = (),
    families: Iterable[str] = (),
    chips: Iterable[str] = (),
    overwrite: bool = False,
) -> list[Fixture]:
    """Write `fixtures(...)` to `folder`, each beside its description, with `manifest.json`."""
    target = os.fspath(folder)
    mirror.require_folder(target)
    chosen = fixtures(versions=versions, families=families, chips=chips)
    files = [(fixture.name, fixture.data) for fixture in chosen]
    files += [(os.path.splitext(f.name)[0] + ".yaml", f.description.encode()) for f in chosen]
    output.save_tree(target, files, overwrite=overwrite)

    def still_there(earlier: dict[str, Any]) -> list[manifests.Entry]:
        entries = earlier["fixtures"]
        return [entry for entry in entries if os.path.exists(os.path.join(target, _file(entry)))]

    manifests.merge(
        os.path.join(target, manifests.NAME),
        "fixtures",
        [{"file": fixture.name, **fixture.expected} for fixture in chosen],
        identity=_file,
        overwrite=overwrite,
        kept=still_there,
    )
    return chosen


def _file(entry: manifests.Entry) -> str:
    return str(entry.get("file"))
