"""Writing the ready fixture set."""

import json
import os
from collections.abc import Iterable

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
    entries = [json.dumps({"file": fixture.name, **fixture.expected}) for fixture in chosen]
    manifests.write(
        os.path.join(target, manifests.NAME), {}, "fixtures", entries, overwrite=overwrite
    )
    return chosen
