"""`report`: a catalogue as one page that needs nothing but a browser."""

import os

from bifconv.catalogue import database, page
from bifconv.catalogue.page.data import collect
from bifconv.catalogue.privacy import Privacy, mode_of_old_entries
from bifconv.files import output
from bifconv.files.guard import Guard
from bifconv.files.inputs import PathLike


def report(catalogue: PathLike) -> str:
    """The HTML of a catalogue's report. It loads nothing, and names in it stay text."""
    path = os.fspath(catalogue)
    with database.reading(path) as connection:
        return page.render(collect(connection, os.path.basename(path)))


def save_report(catalogue: PathLike, destination: PathLike, *, overwrite: bool = False) -> None:
    """Write the report to a file that is no more open than the catalogue and what it describes."""
    path, target = os.fspath(catalogue), os.fspath(destination)
    with database.reading(path) as connection:
        Guard([path], overwrite=False).check(target)
        html = page.render(collect(connection, os.path.basename(path)))
        mode = output.mode_like(path) & mode_of_old_entries(connection)
    output.sweep(os.path.dirname(target))
    if not output.save(target, html.encode(), overwrite=overwrite, mode=mode):
        # The same page was there already, perhaps from before the files became private.
        Privacy(target).limit_to(mode)
