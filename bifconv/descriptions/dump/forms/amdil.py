"""AMDIL: each kernel has text metadata, a header and a CAL image. An image can stand alone."""

from bifconv.descriptions import schema
from bifconv.descriptions.build import cal_images as built_images
from bifconv.descriptions.build.arguments import DEFAULT_UAV, UAV_MEMORIES
from bifconv.descriptions.build.forms import amdil
from bifconv.descriptions.build.program import FIRST_FUNCTION_ID
from bifconv.descriptions.build.program_info import Usage
from bifconv.descriptions.dump import cal_images, metadata
from bifconv.descriptions.dump.bifs import BifDump
from bifconv.descriptions.dump.kernels import KernelDump, Way, interface_keys
from bifconv.descriptions.dump.keys import Flow, Hex, Keys, present
from bifconv.descriptions.schema.mistakes import departures
from bifconv.errors import DamagedError
from bifconv.formats.bif import aliases
from bifconv.formats.bif.layouts import is_3x
from bifconv.formats.cal import CalFile
from bifconv.model import Code
from bifconv.payloads import text_metadata
from bifconv.payloads.binary_metadata import BinaryMetadata
from bifconv.payloads.text_metadata import TextMetadata


class AmdilKernelDump(KernelDump):
    builder = amdil.AmdilKernel

    def usual_parts(self) -> tuple[str, ...]:
        return "metadata", "image", "header"

    def ways(self, part: str) -> list[Way]:
        if part == "metadata" and isinstance(self.records.get(part), BinaryMetadata):
            return [self._declared_record, self._written_record]
        if part == "metadata":
            return [self._declarations, self._lines, self._whole_text]
        if part == "image" and part in self.records:
            return [self._changed_image, self._written_image]
        if part == "header" and part in self.records:
            return [self._header]
        if part == "il":
            return [self.il]
        return []

    def new_builder(self, spec: schema.Kernel) -> amdil.AmdilKernel:
        builder = amdil.AmdilKernel(spec, self.position, self.program)
        # The builder's metadata is compared with the stored one first, so it need not be decoded.
        if decoded := self._text():
            builder.decoded_metadata = decoded
        return builder

    def _text(self) -> TextMetadata | None:
        decoded = self.records.get("metadata")
        if isinstance(decoded, TextMetadata) and self.payloads.get("metadata"):
            return decoded
        return None

    def _declarations(self, payload: bytes, keys: Keys) -> Keys | None:
        decoded = self._text()
        # A driver numbers its functions in another way, which saves building its kernels twice.
        if not decoded or f"function:1:{FIRST_FUNCTION_ID + self.position}" not in decoded.lines:
            return None
        sizes = present(lds=decoded.interface.lds, scratch=amdil.scratch_in(decoded))
        return interface_keys(self.kernel) | self._uav_ids() | sizes

    def _uav_ids(self) -> Keys:
        pointers = [a for a in self.kernel.args or () if a.memory in UAV_MEMORIES]
        ids = Flow()
        for position, pointer in enumerate(pointers):
            usual = DEFAULT_UAV + 1 + position if self.program.chip.is_gcn else DEFAULT_UAV
            if pointer.resource_id != usual and (pointer.name or "").isidentifier():
                ids[pointer.name] = pointer.resource_id
        return present(uav_ids=ids)

    def _lines(self, payload: bytes, keys: Keys) -> Keys | None:
        decoded = self._text()
        return decoded and {"metadata": metadata.lines(decoded, self.program)}

    def _whole_text(self, payload: bytes, keys: Keys) -> Keys:
        return {"metadata": metadata.whole_text(payload, self.program, self.kernel.name)}

    def _record(self) -> Keys:
        record = self.binary_record
        lds, scratch = record.header.hwlocal, record.header.hwprivate
        sizes = {"hwlocal": lds, "hwprivate": scratch}
        keys = metadata.record_keys(record, self.program, self.program.chip.device, sizes)
        return keys | present(lds=lds, scratch=scratch)

    def _declared_record(self, payload: bytes, keys: Keys) -> Keys:
        return interface_keys(self.kernel) | self._uav_ids() | self._record()

    def _written_record(self, payload: bytes, keys: Keys) -> Keys:
        return metadata.with_arguments(self._record(), self.binary_record)

    def _changed_image(self, payload: bytes, keys: Keys) -> Keys | None:
        image, chip = self.records["image"], self.program.chip
        own = image.encodings[-1]
        if own.machine != (chip.inner or 0):
            return None
        kernel = self.kernel
        code = Code(own.code, kernel.vgprs, kernel.sgprs, kernel.lds, kernel.scratch)
        found: Keys = {"vgprs": code.vgprs or 0, "code": Hex(own.code)}
        if chip.is_gcn:
            found["sgprs"] = code.sgprs or 0
        found |= self._sizes(code, keys)
        changes = cal_images.as_changes(image, self._usage(code, keys | found))
        return None if changes is None else found | changes

    def _followed_text(self, keys: Keys) -> TextMetadata | None:
        """The metadata that is written out, from which `build` takes the image's defaults."""
        return self._text() if "metadata" in keys else None

    def _sizes(self, code: Code, keys: Keys) -> Keys:
        """The image's memory sizes, where the metadata's keys do not give them."""
        if decoded := self._followed_text(keys):
            scratch = code.scratch or 0
            return {} if scratch == amdil.scratch_in(decoded) else {"scratch": scratch}
        if self.payloads.get("metadata"):
            return {}
        return present(lds=code.lds, scratch=code.scratch)

    def _usage(self, code: Code, keys: Keys) -> Usage:
        """What `build` will know of the kernel from `keys`."""
        lds, scratch, group = keys.get("lds"), keys.get("scratch"), keys.get("required_group_size")
        arguments = self.kernel.args if "args" in keys else ()
        if decoded := self._followed_text(keys):
            interface = decoded.interface
            arguments, lds, group = interface.args, interface.lds, interface.required_group_size
            scratch = keys.get("scratch", amdil.scratch_in(decoded))
        ids = built_images.uav_ids(arguments or ())
        return Usage(self.program.chip, code._replace(lds=lds, scratch=scratch), ids, group, 1, {})

    def _written_image(self, payload: bytes, keys: Keys) -> Keys:
        return cal_images.written_out(self.records["image"], self.program.chip)

    def _header(self, payload: bytes, keys: Keys) -> Keys:
        usual = amdil.usual_header(self._text(), self.program, keys.get("lds", 0))
        header = self.records["header"]._replace(length=len(payload), extra=b"")
        return present(header=Flow(departures(header, usual)))


class AmdilBifDump(BifDump):
    builder = amdil.AmdilBif
    kernel_dump = AmdilKernelDump

    def describe_code(self) -> None:
        if is_3x(self.bif.version):
            if not self._claim_aliases([(part, owner) for part, owner in self.parts if owner]):
                self.keys["runtime_aliases"] = False
            elif not self._claim_aliases([(part, "") for part, owner in self.parts if not owner]):
                self.keys["options_aliases"] = False
        super().describe_code()
        functions = [
            {"name": owner, "metadata": self._function_metadata(owner, data)}
            for (part, owner), data in self.parts.items()
            if part == "function_metadata"
        ]
        self.keys |= present(functions=functions)

    def _claim_aliases(self, parts: list[tuple[str, str]]) -> bool:
        """If each of the parts has its runtime alias, `build` can be left to add them."""
        symbols, found = self.bif.symbols, []
        for part, owner in parts:
            if name := aliases.runtime_name(part, owner):
                first, *others = self.bif.part_symbols[part, owner]
                alias = symbols[first]._replace(name=name)
                matches = [number for number in others if symbols[number] == alias]
                if not matches:
                    return False
                found.append(matches[0])
        self.slots.regular.update(found)
        return True

    def _function_metadata(self, name: str, data: bytes) -> list[str] | Keys:
        try:
            decoded = text_metadata.decode(data)
        except DamagedError:
            return metadata.whole_text(data, self.program)
        lines = metadata.lines(decoded, self.program)
        plain = [line.removeprefix(";") for line in lines]
        if b"\0" in data or self.program.filled(text_metadata.encode(name, plain)) != data:
            return metadata.whole_text(data, self.program)
        return lines


def describe_bare_image(image: CalFile) -> Keys:
    """A CAL image that is a file of its own."""
    program = amdil.bare_program(image.gpu, schema.DESCRIPTION_VERSION)
    keys, _ = AmdilKernelDump(image.kernels[0], {"image": image.to_bytes()}, 0, program).describe()
    del keys["name"]
    return {"format": "cal", **present(chip=image.chip), "kernel": keys}
