"""What HSAIL 3.0 and 3.1 share: binary metadata, and amd_kernel_code_t before the code."""

from functools import cache

from bifconv.descriptions.build import arguments, kernel_code, registers
from bifconv.descriptions.build.forms import hsail
from bifconv.descriptions.dump import metadata
from bifconv.descriptions.dump.kernels import KernelDump, Way, interface_keys
from bifconv.descriptions.dump.keys import Flow, Hex, Keys, present
from bifconv.descriptions.schema.mistakes import departures
from bifconv.payloads import binary_metadata
from bifconv.payloads.binary_metadata import BinaryMetadata
from bifconv.payloads.kernel_code import HeadedKernel

_ROUNDINGS = (16, 1)


@cache
def _usual_hidden_words(bits: int) -> list[tuple[int, ...]]:
    return [binary_metadata.store(a).record.union for a in arguments.hidden_arguments(bits)]


class HsailKernelDump(KernelDump):
    def ways(self, part: str) -> list[Way]:
        if part == "metadata" and isinstance(self.records.get(part), BinaryMetadata):
            return [self._declared_record, self._written_record, self._record_without_copies]
        if part == "metadata":
            return [self._whole_text]
        if part == "image":
            return [self.image] if "kernel_code" in self.records else []
        if part == "hsail_text":
            return [self.il]
        return super().ways(part)

    def _whole_text(self, payload: bytes, keys: Keys) -> Keys:
        return {"metadata": metadata.whole_text(payload, self.program, self.kernel.name)}

    def _record(self, sizes: dict[str, int]) -> Keys:
        record = self.binary_record
        return metadata.record_keys(record, self.program, hsail.USUAL_DEVICE, sizes)

    def _copied_sizes(self) -> dict[str, int]:
        """The record's memory sizes that repeat those of the code."""
        header, sizes = self.binary_record.header, {}
        if self.payloads.get("image") and header.local and header.local == self.kernel.lds:
            sizes["local"] = header.local
        if self.payloads.get("image") and header.private and header.private == self.kernel.scratch:
            sizes["private"] = header.private
        return sizes

    def _declared_record(self, payload: bytes, keys: Keys) -> Keys | None:
        usual = _usual_hidden_words(self.program.bits)
        hidden = self.binary_record.arguments[: len(usual)]
        if [argument.record.union for argument in hidden] != usual:
            return None
        found = interface_keys(self.kernel) | self._record(self._copied_sizes())
        if not found["metadata"]["record"]:
            del found["metadata"]
        return found

    def _written_record(self, payload: bytes, keys: Keys) -> Keys:
        return metadata.with_arguments(self._record(self._copied_sizes()), self.binary_record)

    def _record_without_copies(self, payload: bytes, keys: Keys) -> Keys:
        return metadata.with_arguments(self._record({}), self.binary_record)

    def image(self, payload: bytes, keys: Keys) -> Keys:
        """The code, what it uses, and the fields of amd_kernel_code_t that do not follow."""
        headed: HeadedKernel = self.records["kernel_code"]
        header = headed.header
        found: Keys = {"vgprs": header.vgprs, "sgprs": header.sgprs, "code": Hex(headed.code)}
        found |= present(lds=header.lds_bytes, scratch=header.private_bytes)
        found |= self._kernarg_keys(header.kernarg_bytes, keys)
        dimensions = registers.dimensions_of(header.rsrc2) or 1
        usual = kernel_code.plain(headed.resources(), dimensions, header.kernarg_bytes)
        group = keys.get("required_group_size")
        usual = kernel_code.with_copies(usual, group, header.properties, self.program.bits)
        fields = Flow(departures(header, usual))
        if "rsrc1" in fields:
            fields["rsrc1"] = registers.emptied(
                header.rsrc1, usual.rsrc1, registers.REGISTER_BLOCKS
            )
        if "rsrc2" in fields:
            fields["rsrc2"] = registers.emptied(header.rsrc2, usual.rsrc2, registers.SCRATCH)
        elif dimensions > 1:
            found["dimensions"] = dimensions
        return found | present(kernel_code=fields)

    def _kernarg_keys(self, stored: int, keys: Keys) -> Keys:
        """How the `stored` size follows from the arguments."""
        bits = self.program.bits
        every = arguments.hidden_arguments(bits)
        if "args" in keys or "arguments" in keys.get("metadata", {}).get("record", ()):
            every = (*(self.kernel.hidden_args or ()), *(self.kernel.args or ()))
        exact = arguments.kernarg_bytes(every, bits)
        usual = hsail.usual_rounding(self.program)
        extra = stored - (exact + -exact % usual)
        for rounding in _ROUNDINGS:
            if extra and exact + -exact % rounding == stored:
                return {"kernarg_rounding": rounding}
        return present(kernarg_extra=extra)
