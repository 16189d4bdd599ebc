"""The steps from one BIF version to another, for each family."""

from functools import partial

from bifconv.conversion import aliases, symbols
from bifconv.conversion.target import Target
from bifconv.errors import RefusedError
from bifconv.formats.bif.editor import BifEditor, type_name
from bifconv.formats.bif.layouts import is_3x
from bifconv.rules.revision import Revision, Step
from bifconv.structs.elf import ET_EXEC, ET_NONE


def change(revision: Revision, target: Target) -> None:
    """Bring the file to the target's version, if it names one."""
    if target.version is None:
        return
    old, new = revision.current.version, target.version
    header = partial(_set_header, version=new)
    revision.apply(header, *_STEPS[revision.source.family](old, new, target))


def _amdil_steps(old: str, new: str, target: Target) -> list[Step]:
    if is_3x(old) and is_3x(new):
        return [aliases.add if target.runtime_aliases else aliases.remove]
    if is_3x(new) and target.runtime_aliases:
        return [aliases.drop_other_names, symbols.to_3x_keeping_sections, aliases.add]
    if is_3x(new):
        return [aliases.drop_other_names, symbols.to_3x]
    if is_3x(old):
        from bifconv.conversion.metadata import render_as_text

        return [aliases.drop_other_names, symbols.to_2x, render_as_text]
    return []


def _cpu_steps(old: str, new: str, target: Target) -> list[Step]:
    if is_3x(old) == is_3x(new):
        return []
    return [aliases.drop_other_names, symbols.to_3x if is_3x(new) else symbols.to_2x]


def _hsail_steps(old: str, new: str, target: Target) -> list[Step]:
    if not is_3x(new):
        raise RefusedError(
            f"HSAIL code has no form in BIF {new}: 2.x has no e_machine for it, "
            "and calls its kernels by another convention"
        )
    # Imported here: these need MessagePack and pydantic, which the other families do not.
    from bifconv.conversion import hsail, hsail_metadata

    driver = target.driver
    if driver and driver.hsail_version != new:
        raise RefusedError(f"driver {driver.name} reads HSAIL code of {driver.hsail_version} only")
    if old != new:
        return [partial(hsail.pack, driver=driver) if new == "3.1" else hsail.unpack]
    if driver:
        return [partial(hsail_metadata.reform_all, form=driver.metadata_form)]
    return []


_STEPS = {"amdil": _amdil_steps, "cpu": _cpu_steps, "hsail": _hsail_steps}


def _set_header(editor: BifEditor, version: str) -> None:
    """Give the header the values that `version` has for the same file type and device."""
    source = editor.source
    header = source.elf.header
    if version == "2.0":
        if header.e_type not in (ET_NONE, ET_EXEC):
            editor.losses.append(
                f"the file type {type_name(header.e_type)}: 2.0 has none, "
                "and the way back gives ET_EXEC"
            )
        editor.set_file_type(ET_NONE)
        if source.version == "2.1":
            editor.set_machine(header.e_machine, 0)
    elif header.e_type == ET_NONE and not (is_3x(version) and is_3x(source.version)):
        # Drivers write this type for a built program, even one that has IR alone.
        editor.set_file_type(ET_EXEC)
    source.form.relabel_device(editor, version)
