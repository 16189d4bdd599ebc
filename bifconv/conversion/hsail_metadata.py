"""The forms of an HSAIL kernel's binary metadata. The runtime casts it to its own struct.

Source: ROCm/clr at ffcdad85e522fc3f8df820165be5e2bbd48d6614,
rocclr/compiler/lib/utils/v0_8/libUtils.cpp and rocclr/compiler/lib/include/v0_8/aclStructs.h.
"""

from bifconv.errors import Context
from bifconv.formats.bif.carried_facts import MetadataFacts
from bifconv.formats.bif.editor import BifEditor
from bifconv.model.interface import HIDDEN_PREFIX
from bifconv.payloads import binary_metadata
from bifconv.payloads.binary_metadata import BinaryMetadata
from bifconv.structs import acl
from bifconv.text import counted


def usual_facts(record: BinaryMetadata, form: str) -> MetadataFacts:
    """What a driver that writes `form` would say of a kernel without hints."""
    size = binary_metadata.struct_size(record.bits, form)
    facts = MetadataFacts(struct_size=size)
    if form == "3.0":
        return facts
    hidden = sum(argument.name.startswith(HIDDEN_PREFIX) for argument in record.arguments)
    waves_hint = acl.NO_WAVES_HINT if form == "late" else 0
    return facts.model_copy(update={"hidden_count": hidden, "waves_hint": waves_hint})


def in_form(record: BinaryMetadata, facts: MetadataFacts, form: str) -> MetadataFacts:
    """As much of `facts` as `form` has fields for, and its usual values in the other fields."""
    usual = usual_facts(record, form)
    if facts.struct_size == usual.struct_size:
        return facts
    if form != "3.0" and facts.struct_size > binary_metadata.struct_size(record.bits, "3.0"):
        return usual.model_copy(update={"hidden_count": facts.hidden_count})
    return usual


def lost_hints(old: MetadataFacts, new: MetadataFacts, kernel: str) -> list[str]:
    lost = []
    if old.waves_hint not in (0, acl.NO_WAVES_HINT, new.waves_hint):
        lost.append(f"the waves hint of {kernel}")
    if any(old.group_size_hint) and old.group_size_hint != new.group_size_hint:
        lost.append(f"the work_group_size_hint of {kernel}")
    if old.vector_hint and old.vector_hint != new.vector_hint:
        lost.append(f"the vec_type_hint of {kernel}")
    return lost


def reform_all(editor: BifEditor, form: str) -> None:
    """Give every kernel's metadata one form, and leave the code as it is."""
    count = 0
    for kernel, data in editor.source.form.parts.by_owner("metadata").items():
        if not data:
            continue
        with Context(place=f"metadata of {kernel}"):
            record = binary_metadata.decode(data)
            old = MetadataFacts.of(record)
            new = in_form(record, old, form)
            if new != old:
                editor.set_part("metadata", kernel, new.put_into(data))
                editor.losses += lost_hints(old, new, kernel)
                count, size = count + 1, new.struct_size
    if count:
        editor.changes.append(
            f"gave the metadata of {counted(count, 'kernel')} its {size}-byte form"
        )
