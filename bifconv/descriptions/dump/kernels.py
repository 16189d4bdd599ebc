"""A kernel's shortest description that builds to its very bytes. `forms` has the subclasses."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import ClassVar

from bifconv import text
from bifconv.descriptions import schema
from bifconv.descriptions.build.kernels import KernelBuilder
from bifconv.descriptions.build.program import Program
from bifconv.descriptions.dump.keys import Flow, Hex, Keys, Labelled, present
from bifconv.descriptions.schema.mistakes import MistakeError
from bifconv.descriptions.schema.validation import validate
from bifconv.descriptions.schema.values import Sources, is_declaration
from bifconv.errors import BifError, RefusedError
from bifconv.model import Argument, Kernel, Printf
from bifconv.payloads.binary_metadata import BinaryMetadata

Way = Callable[[bytes, Keys], Keys | None]
"""One way to describe a payload, given the keys so far. It returns None if it does not apply."""

_KEY_ORDER = tuple(schema.Kernel.model_fields)
_FIRST_PARTS = ("metadata", "image", "header")
"""Each one's defaults depend on those before it."""


def declaration(argument: Argument) -> Flow | str:
    if argument.element == "struct" and argument.kind == "value":
        return Flow(declare=str(argument), size=argument.length)
    return str(argument)


def attribute_keys(group: tuple[int, ...] | None, printf: tuple[Printf, ...] | None) -> Keys:
    calls = [
        Flow(format=call.format, sizes=list(call.argument_sizes), id=call.id)
        for call in printf or ()
    ]
    return present(required_group_size=list(group or ()), printf=calls)


def interface_keys(kernel: Kernel) -> Keys:
    """`args` and the attributes."""
    arguments = [declaration(argument) for argument in kernel.args or ()]
    return present(args=arguments) | attribute_keys(kernel.required_group_size, kernel.printf)


def with_placeholders(data: bytes, program: Program, kernel: str | None = None) -> bytes:
    """The inverse of `Program.filled`."""
    for placeholder, phrase in program.placeholders(kernel).items():
        data = data.replace(text.encode(phrase), placeholder.encode())
    return data


def by_default(payload: bytes, keys: Keys) -> Keys:
    """The way for a payload that needs no key."""
    return {}


class KernelDump:
    """Describes each payload in the first way that applies, and then builds the kernel.

    A payload that comes out different moves on to its next way. The last is its raw bytes.
    """

    builder: ClassVar[type[KernelBuilder]]

    def __init__(
        self, kernel: Kernel, payloads: Mapping[str, bytes | None], position: int, program: Program
    ) -> None:
        """`payloads` has None for each part that the kernel must not be given."""
        self.kernel, self.position, self.program = kernel, position, program
        self.records = kernel.records
        self.payloads = {part: payloads[part] for part in _FIRST_PARTS if part in payloads}
        self.payloads.update(payloads)
        self._ways = {part: self._ways_for(part) for part in self.payloads}
        self._part_of_key: dict[str | int, str] = {}

    @property
    def binary_record(self) -> BinaryMetadata:
        record = self.records.get("metadata")
        if not isinstance(record, BinaryMetadata):
            raise RefusedError("its metadata is not a binary record")
        return record

    def ways(self, part: str) -> list[Way]:
        """The ways to describe a part, from the shortest."""
        return [by_default]

    def usual_parts(self) -> tuple[str, ...]:
        """The parts that `build` makes unless it is told not to."""
        raise NotImplementedError

    def new_builder(self, spec: schema.Kernel) -> KernelBuilder:
        return self.builder(spec, self.position, self.program)

    def il(self, payload: bytes, keys: Keys) -> Keys:
        return {"il": with_placeholders(payload, self.program, self.kernel.name)}

    def describe(self) -> tuple[Keys, KernelBuilder]:
        """The kernel's keys, and the builder that has made its payloads from them."""
        while True:
            keys = self._keys()
            try:
                spec = validate(schema.Kernel, self._with_known_nodes(keys), Sources(None))
            except MistakeError as mistake:
                wrong = self._part_of_key.get(mistake.path[0])
            else:
                builder = self.new_builder(spec)
                wrong = self._first_wrong_part(builder)
                if wrong is None:
                    return keys, builder
            if wrong is None or not self._ways[wrong]:
                raise RefusedError(f"kernel {self.kernel.name} has no exact description")
            del self._ways[wrong][0]

    def _with_known_nodes(self, keys: Keys) -> Keys:
        """`keys`, with a record's arguments replaced by their nodes, which kernels share."""
        metadata = keys.get("metadata")
        if not isinstance(metadata, dict) or "arguments" not in metadata.get("record", ()):
            return keys
        nodes = [argument.node for argument in metadata["record"]["arguments"]]
        return keys | {"metadata": {"record": metadata["record"] | {"arguments": nodes}}}

    def _ways_for(self, part: str) -> list[Way]:
        if self.payloads[part] is not None:
            return self.ways(part)
        return [] if part in self.usual_parts() else [by_default]

    def _keys(self) -> Keys:
        name = self.kernel.name
        keys: Keys = {"name": Labelled(text.encode(name)) if is_declaration(name) else name}
        raw = {}
        for part, payload in self.payloads.items():
            found = self._first_way_that_applies(part, keys)
            if found is None:
                raw[part] = None if payload is None else Hex(payload)
            else:
                keys |= found
                self._part_of_key |= dict.fromkeys(found, part)
        keys |= present(parts=raw)
        return {key: keys[key] for key in _KEY_ORDER if key in keys}

    def _first_way_that_applies(self, part: str, keys: Keys) -> Keys | None:
        ways = self._ways[part]
        while ways:
            with suppress(BifError):
                if (found := ways[0](self.payloads[part] or b"", keys)) is not None:
                    return found
            del ways[0]
        return None

    def _first_wrong_part(self, builder: KernelBuilder) -> str | None:
        for part, payload in self.payloads.items():
            try:
                if builder.part(part) != payload:
                    return part
            except BifError:
                return part
        return None
