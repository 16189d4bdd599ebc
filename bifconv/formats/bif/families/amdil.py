"""AMDIL code: each kernel has a CAL image, metadata and a header, and may have IL text.

| Fact      | Is recorded in                                                           |
|-----------|--------------------------------------------------------------------------|
| name      | the symbols, `;ARGSTART` and `;ARGEND`, and the same lines in each IL    |
| chip      | the ELF header, each image's list of encodings, and `;device`            |
| registers | the image's program info; on TeraScale twice                             |
| LDS       | `;memory:hwlocal`, the kernel's header, and the program info (twice)     |

IL text, debug IL and binary IL each repeat the kernel's metadata in their comments.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from bifconv.errors import BifError, Context, RefusedError, UsageError
from bifconv.formats.bif import machines
from bifconv.formats.bif.families.form import Decoder, Form, Resources, no_image
from bifconv.formats.bif.layouts import is_3x
from bifconv.formats.cal import decode_image
from bifconv.model import Details, Interface, Kernel, chips
from bifconv.model.chips import Chip
from bifconv.model.names import linkage_name
from bifconv.payloads import (
    binary_metadata,
    cal_edits,
    cal_image,
    il_comments,
    metadata,
    metadata_edits,
    text_metadata,
)
from bifconv.payloads.kernel_code_edits import initial_sgprs
from bifconv.structs import kernel_header
from bifconv.text import counted

if TYPE_CHECKING:
    from bifconv.formats.bif.editor import BifEditor

_IL_VERSION = re.compile(rb"(?mi)^[ \t]*il_[a-z]s_\d")


class Amdil(Form):
    family = "amdil"
    needed_parts = ("metadata", "header")

    @cached_property
    def chip(self) -> Chip | None:
        """Where ids moved between drivers, the images decide."""
        header = self.parts.elf.header
        if machines.has_unstable_id(header) and self._chip_of_images:
            return self._chip_of_images
        return machines.stated_chip(header)

    @cached_property
    def _chip_of_images(self) -> Chip | None:
        for name in self.parts.owners("image"):
            # A damaged image is its kernel's problem, and the next one may tell.
            with suppress(BifError):
                _, entries = cal_image.directory(self.parts.view("image", name) or b"")
                return chips.BY_INNER.get(entries[-1].machine)
        return None

    def relabel_device(self, editor: "BifEditor", version: str) -> None:
        header, chip = self.parts.elf.header, self.chip
        has_unread_machine = header.e_machine == machines.EM_AMDIL_64 and chip is not None
        if is_3x(version) == is_3x(self.parts.version) and not has_unread_machine:
            return
        if chip is None:
            raise RefusedError(machines.unknown_device(header))
        machine, flags = machines.for_gpu(chip, version, self.family, header.bits)
        inner = self._chip_of_images if flags >= chips.FIRST_UNSTABLE_ID else None
        if inner and inner is not chip:
            raise RefusedError(
                f"its header says {chip.name} but its images say {inner.name}, "
                "and in 3.x the images would decide"
            )
        if is_3x(version) and chips.BY_ID[flags] is not chip:
            other = chips.BY_ID[flags].name
            editor.losses.append(f"the chip {chip.name}: 3.x has it only as {other}")
        editor.set_machine(machine, flags)

    def _decoder(self) -> Decoder:
        return partial(_decode, self.chip)

    def _image(self, editor: "BifEditor", kernel: Kernel) -> bytes:
        image = editor.part("image", kernel.name)
        if not image:
            raise no_image()
        return image

    def set_code(self, editor: "BifEditor", kernel: Kernel, code: bytes) -> None:
        image = cal_image.replace_code(self._image(editor, kernel), self.chip, code)
        editor.set_part("image", kernel.name, image)

    def set_il(self, editor: "BifEditor", kernel: Kernel, il: bytes, keep_code: bool) -> None:
        if not _IL_VERSION.search(il):
            raise UsageError("the new IL is not AMDIL: it has no line such as il_cs_2_0")
        editor.set_part("il", kernel.name, il)
        if not keep_code and editor.part("image", kernel.name) is not None:
            editor.remove_part("image", kernel.name)
            editor.changes.append("removed the old image, so that a driver compiles the new IL")
        described = text_metadata.block_of(linkage_name(kernel.name), il)
        if described and described != kernel.parts.get("metadata", b"").strip():
            self.set_metadata(editor, kernel, described + b"\n")
            editor.changes.append("took the metadata from the new IL")

    def set_metadata(self, editor: "BifEditor", kernel: Kernel, data: bytes) -> None:
        old = editor.part("metadata", kernel.name) or b""
        if not text_metadata.is_text(data):
            if not is_3x(self.parts.version):
                raise UsageError("metadata in BIF 2.x must be text")
        elif old and text_metadata.is_text(old):
            _adjust_header(editor, kernel.name, old, data)
            old_block, new_block = old.strip(b"\0\n"), data.strip(b"\0\n")
            _edit_il(editor, kernel, lambda il: il.replace(old_block, new_block))
        editor.set_part("metadata", kernel.name, data)
        if kernel.code is not None and editor.part("image", kernel.name):
            self._follow_metadata(editor, kernel, metadata.interface_of(metadata.decode(data)))

    def _follow_metadata(self, editor: "BifEditor", kernel: Kernel, interface: Interface) -> None:
        """The image repeats the LDS size and the required group size."""
        required = interface.required_group_size
        if required != kernel.required_group_size:
            image = cal_edits.with_group_size(self._image(editor, kernel), self.chip, required)
            editor.set_part("image", kernel.name, image)
        if interface.lds not in (None, kernel.lds):
            self._set_program_info(editor, kernel, Resources(lds=interface.lds))

    def set_resources(self, editor: "BifEditor", kernel: Kernel, resources: Resources) -> None:
        if resources.lds is not None:
            self._declare_lds(editor, kernel, resources.lds)
        if resources.vgprs is not None or resources.sgprs is not None:
            self._set_program_info(editor, kernel, resources._replace(lds=None))

    def _set_program_info(self, editor: "BifEditor", kernel: Kernel, resources: Resources) -> None:
        # A kernel with a local pointer argument has all of LDS set aside in its image.
        has_local_pointer = any(arg.address_space == "local" for arg in kernel.args or ())
        image = cal_edits.with_resources(
            self._image(editor, kernel),
            self.chip,
            vgprs=resources.vgprs,
            sgprs=resources.sgprs,
            lds=resources.lds,
            only_raise_lds=has_local_pointer,
        )
        editor.set_part("image", kernel.name, image)

    def _declare_lds(self, editor: "BifEditor", kernel: Kernel, size: int) -> None:
        old = editor.part("metadata", kernel.name)
        if not old:
            raise RefusedError("it has no metadata to declare local memory in")
        if text_metadata.is_text(old):
            emulated = text_metadata.decode(old).memory.get("local") or 0
            new = metadata_edits.with_line(old, "memory:hwlocal", _less(size, emulated))
        else:
            stated = binary_metadata.decode(old).header
            hwlocal = _less(size, stated.local)
            new = metadata_edits.with_fields(old, hwlocal=hwlocal)
            growth = kernel_header.KernelHeader(hw_local_size=hwlocal)
            before = kernel_header.KernelHeader(hw_local_size=stated.hwlocal)
            _shift_header(editor, kernel.name, before, growth)
        self.set_metadata(editor, kernel, new)

    def set_chip(self, editor: "BifEditor", chip: Chip) -> None:
        if chip.inner is None:
            raise RefusedError(f"no real file has shown the number of {chip.name} in a CAL image")
        header = self.parts.elf.header
        editor.set_machine(*machines.for_gpu(chip, self.parts.version, self.family, header.bits))
        for name in self.parts.owners("image"):
            if image := editor.part("image", name):
                with Context(place=f"image of {name}"):
                    editor.set_part("image", name, cal_edits.for_chip(image, self.chip, chip))
        for name in self.parts.owners("metadata"):
            if data := editor.part("metadata", name):
                with Context(place=f"metadata of {name}"):
                    editor.set_part("metadata", name, _with_device(data, chip.device))

    def rename_kernel(self, editor: "BifEditor", kernel: Kernel, name: str) -> None:
        rename = partial(
            metadata_edits.with_name, old=linkage_name(kernel.name), new=linkage_name(name)
        )
        _edit_il(editor, kernel, rename)
        super().rename_kernel(editor, kernel, name)

    def initial_sgprs(self, kernel: Kernel) -> int:
        image = kernel.records.get("image")
        encoding = image.own(self.chip) if image else None
        return initial_sgprs(encoding.named_program_info().get("rsrc2", 0)) if encoding else 0

    @cached_property
    def _holds_il(self) -> dict[str, bool | None]:
        """Whether each image has an IL encoding. None stands for one that cannot be read."""
        found: dict[str, bool | None] = {}
        for name in self.parts.owners("image"):
            if image := self.parts.view("image", name):
                found[name] = None
                with suppress(BifError):
                    found[name] = any(each.is_il for each in cal_image.outline(image).encodings)
        return found

    @property
    def has_binary_il(self) -> bool:
        return any(self._holds_il.values())

    def strip_code(self, editor: "BifEditor", groups: set[str]) -> None:
        if "il" not in groups:
            return
        removed = 0
        for name, holds_il in self._holds_il.items():
            if holds_il is False:
                continue
            # An image that cannot be read may hide IL, so it fails here.
            image = self.parts.view("image", name) or b""
            with Context(place=f"image {name}"):
                stripped, unexplained = cal_edits.without_il(image)
            _lose_bytes(editor, name, unexplained)
            if stripped:
                editor.set_part("image", name, stripped)
            else:
                editor.remove_part("image", name)
            removed += len(image) - len(stripped)
        if removed:
            size = counted(removed, "byte")
            editor.changes.append(f"removed the IL encoding inside the code ({size})")


def _decode(chip: Chip | None, kernel: Kernel, details: Details) -> None:
    parts = kernel.parts
    described = parts.get("metadata")
    if not described:
        # A kernel that was never compiled has its metadata only as comments in its IL.
        described = text_metadata.block_of(linkage_name(kernel.name), parts.get("il", b""))
    if stored := details.decode("metadata", metadata.decode, described):
        details.interface = metadata.interface_of(stored)
    details.decode("header", kernel_header.decode, parts.get("header"))
    decode_image(chip, kernel, details)
    # The image may set aside more than the kernel declares, for its local pointer arguments.
    if details.interface and details.interface.lds is not None:
        details.code = details.code._replace(lds=details.interface.lds)


def _edit_il(editor: "BifEditor", kernel: Kernel, edit: Callable[[bytes], bytes]) -> None:
    """Make one change to every form of a kernel's IL."""
    name = kernel.name
    for part, owner in (("il", name), ("debug_il", "")):
        editor.edit_part(part, owner, edit)
    for part, owner in (("binary_il", name), ("debug_binary_il", "")):
        editor.edit_part(part, owner, partial(il_comments.edited, edit=edit))
    image = editor.part("image", name)
    if image and kernel.binary_il and "image" in kernel.records:
        edited, unexplained = cal_edits.with_il_comments(image, edit)
        _lose_bytes(editor, name, unexplained)
        editor.set_part("image", name, edited)


def _lose_bytes(editor: "BifEditor", kernel: str, count: int) -> None:
    if count:
        size = counted(count, "byte")
        editor.losses.append(f"{size} of the image of {kernel} outside its encodings")


def _less(size: int, emulated: int) -> int:
    if size < emulated:
        raise RefusedError(
            f"its metadata also declares {emulated:,} bytes of emulated local memory"
        )
    return size - emulated


def _with_device(data: bytes, device: str) -> bytes:
    if text_metadata.is_text(data):
        return metadata_edits.with_value(data, "device", device)
    record = binary_metadata.decode(data)
    return metadata_edits.with_struct(data, record, record._replace(device=device))


def _adjust_header(editor: "BifEditor", kernel: str, old: bytes, new: bytes) -> None:
    after = text_metadata.derive_header([text_metadata.decode(new)])
    try:
        before = text_metadata.decode(old)
    except BifError:
        return  # Nothing tells how much of the header came from damaged metadata.
    _shift_header(editor, kernel, text_metadata.derive_header([before]), after)


def _shift_header(
    editor: "BifEditor",
    kernel: str,
    before: kernel_header.KernelHeader,
    after: kernel_header.KernelHeader,
) -> None:
    """The header sums the sizes of the kernel and its functions, so it moves by the difference."""
    stored = editor.part("header", kernel)
    if not stored:
        return
    header = kernel_header.decode(stored)
    sizes: dict[str, Any] = {}
    for field in kernel_header.WORDS:
        exists = header.version > 0 or "region" not in field
        if field.endswith("_size") and exists:
            growth = getattr(after, field) - getattr(before, field)
            sizes[field] = max(0, getattr(header, field) + growth)
    if max(sizes.values()) >> 32:
        raise UsageError("a memory size does not fit in the kernel's header")
    cleared, added = before.flags & ~after.flags, after.flags & ~before.flags
    adjusted = header._replace(**sizes, flags=header.flags & ~cleared | added)
    if adjusted != header:
        editor.set_part("header", kernel, kernel_header.encode(adjusted))
