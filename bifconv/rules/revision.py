"""The way by which every conversion and edit reaches its result: no writer makes a file worse."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from bifconv.elf.writer import write
from bifconv.errors import RefusedError, refuse_losses
from bifconv.formats.bif.editor import BifEditor
from bifconv.formats.bif.file import Bif
from bifconv.rules import container, instructions, kernel_findings, read_back
from bifconv.rules.consumers.amd_runtime import WHOLE_PROGRAM, usable_kernels
from bifconv.rules.finding import Finding
from bifconv.text import decode, listed

Step = Callable[[BifEditor], None]

_SHARED_BY_KERNELS = {"constants", "code_object", "cpu_image"}
_ONLY_MISSED = {"il", "binary_il", "hsail_text", "isa_text", "statistics", "kernel_options"}
"""Removing one of these brings no other payload into use, so the kernel need not be decoded."""


class Result(NamedTuple):
    """A new file, and a line for each way in which it differs from the old one."""

    binary: Bif
    changes: list[str]


class Revision:
    """A BIF on its way through some steps. `finish` holds the outcome to the rules."""

    def __init__(self, source: Bif) -> None:
        read_back.confirm_source(source)
        self.source = source
        self.current = source
        """The file after the steps so far. Its tables are as planned, which spares a parse."""
        self.changes: list[str] = []
        self.losses: list[str] = []
        self._donors: list[Bif] = []
        self._new_names: dict[str, str | None] = {}
        self._has_new_parts = False
        self._changed_kernels: set[str] = set()
        self._new_code: set[str] = set()

    def add_donor(self, donor: Bif) -> None:
        """Name a file that gives kernels. An error that they had there is not a new one."""
        read_back.confirm_source(donor)
        self._donors.append(donor)

    def apply(self, *steps: Step) -> None:
        """Take some steps on one editor, write the file, and read it back."""
        if not steps:
            return
        editor = BifEditor(self._as_written())
        for step in steps:
            step(editor)
        if not editor.is_changed:
            return
        planned = editor.finish()
        result = read_back.confirm_result(editor, planned, write(planned))
        self.current = result
        self.changes += editor.changes
        self.losses += editor.losses
        self._new_names |= editor.new_names
        self._new_code |= editor.new_code
        for (part, owner), payload in editor.new_parts.items():
            self._has_new_parts |= part != "stamp"
            if part in _SHARED_BY_KERNELS:
                self._changed_kernels.update(result.form.kernel_names())
            elif owner and (payload is not None or part not in _ONLY_MISSED):
                self._changed_kernels.add(owner)

    def _as_written(self) -> Bif:
        """`current` with the offsets and string tables that the writer gave it."""
        return self.source if self.current is self.source else self.current.named(None)

    def finish(
        self,
        *,
        allow_loss: bool = False,
        allow_findings: Collection[str] = (),
        may_stop_loading: bool = False,
    ) -> Result:
        """The new file, unless it has an error that the source had not, or has lost something.

        `may_stop_loading` is the caller's consent to a file that AMD's runtime does not load.
        """
        if self.current is self.source:
            return Result(self.source, self.changes)
        errors = self._new_errors()
        # A kernel that lacks a part is a loss, which the user may accept as such.
        emptied = {error.kernel for error in errors if error.code == "missing-part"}
        spoilt = set()
        for error in errors:
            if error.code in allow_findings:
                self.changes.append(f"accepted the error [{error.code}] {error}")
                spoilt.add(error.kernel)
            elif error.code != "missing-part":
                raise RefusedError(f"the result would have an error: [{error.code}] {error}")
        lost = {name for name in emptied if name} | self._vanished()
        if not may_stop_loading and None not in spoilt:
            lost |= self._no_longer_usable()
        self._notice_lost_options()
        if lost := lost - spoilt:
            self.losses.append(f"everything that could be loaded of {listed(sorted(lost))}")
        return Result(self._as_written(), self.changes + refuse_losses(self.losses, allow_loss))

    def _new_errors(self) -> list[Finding]:
        """The result is examined first, so that a sound one costs no look at the source."""
        changed = self._changed_kernels | self._new_code
        if not (changed or self._has_new_parts):
            # Only names and places changed, and the read-back has compared every payload.
            return []
        new_code = self._new_code | set(self._present_names(self._new_code))
        errors = _errors(self.current, changed, new_code)
        if not errors:
            return []
        known: Counter[tuple[str, str | None]] = Counter()
        for source in (self.source, *self._donors):
            for error in _errors(source, set(source.form.kernel_names()), self._new_code):
                known[error.code, self._new_names.get(error.kernel or "", error.kernel)] += 1
        new = []
        for error in errors:
            known[error.code, error.kernel] -= 1
            if known[error.code, error.kernel] < 0:
                new.append(error)
        return new

    def _present_names(self, names: Iterable[str]) -> list[str]:
        """What kernels of the source are called now, without those that were removed on purpose."""
        renamed = [self._new_names.get(name, name) for name in names]
        return [name for name in renamed if name is not None]

    def _notice_lost_options(self) -> None:
        """Older drivers choose their loader by an option, so an edit must not drop that."""
        form = self.source.form
        needed = form.needed_options(form.parts.get("compile_options"))
        if needed and not form.needed_options(self.current.form.parts.get("compile_options")):
            self.losses.append(f"the option {decode(needed)}, by which drivers choose their loader")

    def _vanished(self) -> set[str]:
        """Kernels that no symbol names any more, unless the whole program can be built again."""
        names = self.source.form.kernel_names()
        if not names and self.source.form.parts.has_any_program:
            return set() if self.current.form.parts.has_any_program else {WHOLE_PROGRAM}
        expected = self._present_names(names)
        gone = set(expected).difference(self.current.form.kernel_names())
        if gone and WHOLE_PROGRAM in usable_kernels(self.current):
            return set()
        return gone

    def _no_longer_usable(self) -> set[str]:
        """Kernels that some AMD driver would load from the source, and none from the result."""
        # A payload that has not changed cannot be what stops a kernel from loading now.
        usable = usable_kernels(self.current, trust_payloads=not self._changed_kernels)
        names = self.current.form.kernel_names()
        if names and usable.issuperset(names):
            return set()
        if WHOLE_PROGRAM in usable:
            return set()
        lost = set(self._present_names(usable_kernels(self.source))) - usable
        if len(lost) > 1 or usable:
            lost.discard(WHOLE_PROGRAM)
        return lost


def _errors(bif: Bif, changed: set[str], new_code: set[str]) -> list[Finding]:
    """Payloads are decoded only of the kernels that changed, and code only where it is new."""
    found = list(container.findings(bif))
    if changed:
        found += kernel_findings(bif, bif.form.kernels(only=changed))
    if new_code:
        for kernel in bif.form.kernels(only=new_code):
            found += instructions.findings(bif, kernel)
    return [finding for finding in found if finding.severity == "error"]
