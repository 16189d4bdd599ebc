"""Content that lies in bifconv's own note, because the file's version has no field for it.

It is compared as if it stood in its usual place. The rest of that note is not compared.
"""

from bifconv.analysis.diff import code_objects, kernels, metadata
from bifconv.analysis.diff.fields import Contents, Fields, IfBoth, Payload, prefixed
from bifconv.elf.notes import Note
from bifconv.errors import Context
from bifconv.formats.bif import carried
from bifconv.formats.bif.carried_facts import Facts, KernelFacts, identity
from bifconv.formats.bif.file import Bif
from bifconv.payloads import compiler_record


def add_to(contents: Contents, bif: Bif) -> None:
    with Context(bif.path):
        facts = carried.read(bif) or Facts()
    if not bif.code_object:
        notes = [Note(note.owner, note.type, note.data) for note in facts.code_object.notes or ()]
        fields = {"e_flags": facts.code_object.flags or None, **code_objects.other_notes(notes)}
        contents[None] |= prefixed(code_objects.IN_A_BIF, fields)
    by_identity = {(kernel.name, kernel.code_sha256): kernel for kernel in facts.kernels}
    for name, fields in contents.items():
        image = fields.get("image")
        if name is not None and isinstance(image, Payload):
            # Facts about other code than the kernel has now are stale.
            current = identity(name, image.data)
            if found := by_identity.get((current.name, current.code_sha256)):
                _add_to_kernel(fields, found, image.data)


def _add_to_kernel(fields: Fields, facts: KernelFacts, headed_code: bytes) -> None:
    stored = fields.get("metadata")
    if facts.metadata and isinstance(stored, Payload):
        fields["metadata"] = metadata.payload(stored.data, facts.metadata)
    if facts.compiler_record:
        image = kernels.hsail_image(compiler_record.encode(headed_code, facts.compiler_record))
        fields |= {name: value for name, value in image.items() if not isinstance(value, IfBoth)}
    if facts.isa_metadata not in (None, compiler_record.ISA_METADATA):
        fields["isa_metadata"] = facts.isa_metadata
