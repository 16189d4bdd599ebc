"""For `dump`: the shortest description of a kernel that builds to its very bytes.

Each payload is tried in its short form, then field by field, and is given raw if neither is exact.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from bifconv.descriptions import schema
from bifconv.descriptions.build import validate
from bifconv.descriptions.build.kernels import REGISTER_BLOCKS, KernelBuilder, Program
from bifconv.descriptions.dump.yaml_writer import Flow, Hex
from bifconv.descriptions.schema.mistakes import departures
from bifconv.descriptions.schema.values import Sources
from bifconv.errors import BifError
from bifconv.model import Kernel
from bifconv.payloads import binary_metadata, cal_image, compiler_record, kernel_code, text_metadata
from bifconv.payloads.binary_metadata import BinaryMetadata
from bifconv.payloads.cal_image import Encoding
from bifconv.structs import acl, cal, kernel_header

Keys = dict[str, Any]

_KEY_ORDER = tuple(schema.Kernel.model_fields)
_DERIVED_RECORD_FIELDS = (
    *("struct_size", "total_size", "kernel_name_length", "device_name_length"),
    *("vector_hint_length", "argument_count", "printf_count"),
)


def interface_keys(kernel: Kernel) -> Keys:
    """`args` and the attributes, as far as they can be told."""
    arguments = [
        Flow(declare=str(argument), size=argument.length)
        if argument.element == "struct" and argument.kind == "value"
        else str(argument)
        for argument in kernel.args or ()
    ]
    group = kernel.required_group_size
    return _present(
        args=arguments,
        required_group_size=group and list(group),
        printf=_printf(kernel),
        lds=kernel.lds,
    )


def _printf(source: Kernel | BinaryMetadata) -> list[Keys]:
    return [
        Flow(format=form, sizes=list(sizes), id=number)
        for number, sizes, form in source.printf or ()
    ]


def _present(**keys: Any) -> Keys:
    return {key: value for key, value in keys.items() if value}


def text_forms(data: bytes) -> Iterator[Any]:
    """The forms of the `metadata` key for text: line by line, then whole."""
    with suppress(BifError):
        yield list(text_metadata.decode(data).lines)
    yield {"text": data}


class KernelDump:
    """`payloads` are the parts to describe. A part that is not among them must be left out."""

    def __init__(
        self, kernel: Kernel, payloads: Mapping[str, bytes], position: int, program: Program
    ) -> None:
        self._kernel, self._payloads, self._position, self._program = (
            kernel,
            payloads,
            position,
            program,
        )
        self._keys: Keys = {"name": kernel.name}
        self._raw: dict[str, Hex | None] = {}

    def describe(self, parts: Iterable[str]) -> Keys:
        """The kernel's keys, covering each of `parts`."""
        family = self._program.family
        forms = {
            "metadata": self._metadata,
            "image": self._image if family == "amdil" else self._headed,
            "header": self._header,
        }
        wanted = list(parts)
        for part in [
            *(part for part in forms if part in wanted),
            *(p for p in wanted if p not in forms),
        ]:
            payload = self._payloads.get(part)
            if payload is None:
                tries: Iterable[Keys] = [{}] if part not in forms else []
            elif part in forms and family != "cpu":
                tries = forms[part](payload)
            else:
                tries = [{"il": payload}] if part in ("il", "hsail_text") else [{}]
            if not self._accept(part, payload, tries):
                self._raw[part] = None if payload is None else Hex(payload)
        keys = self._keys | _present(parts=self._raw)
        return {key: keys[key] for key in _KEY_ORDER if key in keys}

    def _builder(self, keys: Keys) -> KernelBuilder:
        spec = validate(schema.Kernel, {**self._keys, **keys, "parts": self._raw}, Sources(None))
        return KernelBuilder(spec, self._position, self._program)

    def _accept(self, part: str, payload: bytes | None, tries: Iterable[Keys]) -> bool:
        # A payload that cannot be decoded has no further forms to try.
        with suppress(BifError):
            for keys in tries:
                with suppress(BifError):
                    if self._builder(keys).part(part) == payload:
                        self._keys |= keys
                        return True
        return False

    def _metadata(self, data: bytes) -> Iterator[Keys]:
        short = interface_keys(self._kernel) | _present(scratch=self._kernel.scratch)
        if text_metadata.is_text(data):
            if self._program.family == "amdil":
                yield short
            yield from ({"metadata": form} for form in text_forms(data))
            return
        record = binary_metadata.decode(data)
        yield short
        group = self._kernel.required_group_size
        attributes = _present(required_group_size=group and list(group), printf=_printf(record))
        for keys, arguments in (
            (short, {}),
            (attributes, {"arguments": [_argument(a) for a in record.arguments]}),
        ):
            given: Keys = {
                "bits": record.bits,
                "size": record.header.struct_size,
                "device": record.device,
            }
            given |= _present(vector_hint=record.vector_hint)
            given |= (
                {"kernel_name": record.kernel_name}
                if record.kernel_name != binary_metadata.KERNEL_NAME
                else {}
            )
            with suppress(BifError):
                built = self._builder({**keys, "metadata": {"record": given | arguments}}).part(
                    "metadata"
                )
                fields = departures(record.header, binary_metadata.decode(built or b"").header)
                given |= _present(
                    fields=Flow(
                        {k: v for k, v in fields.items() if k not in _DERIVED_RECORD_FIELDS}
                    )
                )
                yield {**keys, "metadata": {"record": given | arguments}}

    def _header(self, data: bytes) -> Iterator[Keys]:
        yield {}
        usual = kernel_header.decode(self._builder({}).part("header") or b"")
        header = kernel_header.decode(data)._replace(length=len(data), extra=b"")
        yield {"header": Flow(departures(header, usual))}

    def _resources(self, code: bytes, vgprs: int | None, sgprs: int | None) -> Keys:
        registers = {
            key: count for key, count in (("vgprs", vgprs), ("sgprs", sgprs)) if count is not None
        }
        return {**registers, "code": Hex(code)}

    def _image(self, data: bytes) -> Iterator[Keys]:
        image = cal_image.validate(data)
        if own := image.own(self._program.chip):
            code, vgprs, sgprs, lds, scratch = cal_image.code_of(own)
            short = self._resources(code or b"", vgprs, sgprs)
            # Where the metadata is generated, these are set already and must stay.
            if isinstance(self._keys.get("metadata"), list):
                short |= _present(lds=lds, scratch=scratch)
            yield short
            yield {**short, "image": {"il_encoding": image.encodings[0].code}}
        encodings = [self._encoding(encoding) for encoding in image.encodings]
        yield {
            "image": ({"flags": image.flags} if image.flags != 1 else {}) | {"encodings": encodings}
        }

    def _encoding(self, encoding: Encoding) -> Keys:
        usual = Encoding(self._program.chip.inner or 0, b"", b"")
        keys: Keys = {
            name: getattr(encoding, name)
            for name in ("machine", "type", "flags")
            if getattr(encoding, name) != getattr(usual, name)
        }
        keys["notes"] = []
        for _, kind, data in encoding.notes():
            note = {"type": cal.NOTE_NAMES.get(kind, kind)}
            if kind == cal.NOTE_TYPES["program_info"] and data:
                keys["notes"].append(note | {"pairs": Flow(encoding.named_program_info())})
            else:
                keys["notes"].append(Flow(note | _present(words=cal_image.words(data))))
        for name in ("code", "data", "symbols", "strings"):
            keys |= (
                {name: Hex(value)}
                if (value := getattr(encoding, name)) != getattr(usual, name)
                else {}
            )
        return keys

    def _headed(self, data: bytes) -> Iterator[Keys]:
        keys: Keys = {}
        if self._program.version == "3.0":
            record = compiler_record.decode(data)
            data = record.kernel or b""
            keys = _present(
                compiler_record=Flow({hex(at): word for at, word in record.departures().items()})
            )
        header, code = kernel_code.decode(data)
        keys |= self._resources(code, header.vgprs, header.sgprs)
        keys |= {"lds": header.lds_bytes} if header.lds_bytes or "lds" in self._keys else {}
        keys |= _present(scratch=header.private_bytes)
        usual = self._builder(keys).usual_kernel_code()
        fields = departures(header, usual)
        # Left out, the register blocks go on following the counts when those are edited.
        if "rsrc1" in fields and not (header.rsrc1 ^ usual.rsrc1) & REGISTER_BLOCKS:
            fields["rsrc1"] &= ~REGISTER_BLOCKS
        yield keys | _present(kernel_code=Flow(fields))


def _argument(stored: binary_metadata.StoredArgument) -> Keys:
    union = stored.union()
    explained = binary_metadata.with_union(
        acl.AclArgument(*stored.record[:3], kind=stored.record.kind), list(union.values())
    )
    fields = _present(**union) | departures(stored.record, explained)
    kind = acl.KINDS.get(stored.record.kind, stored.record.kind)
    return Flow(
        {"name": stored.name, "type": stored.type, "kind": kind} | _present(fields=Flow(fields))
    )
