"""One kernel, decoded on first use."""

import pickle
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, cast

from bifconv.errors import BifError
from bifconv.model.interface import Argument, Interface, Printf
from bifconv.text import decode

if TYPE_CHECKING:
    from bifconv.payloads.records import Records

T = TypeVar("T")

_ATTRIBUTES = (
    *("name", "chip", "target", "signature", "args", "hidden_args", "vgprs", "sgprs", "lds"),
    *("scratch", "required_group_size", "printf", "code", "il", "problems"),
)


class Code(NamedTuple):
    """A kernel's machine code, and what the compiler says that it uses."""

    code: bytes | None = None
    vgprs: int | None = None
    sgprs: int | None = None
    lds: int | None = None
    scratch: int | None = None


class Details:
    """Collects what a kernel's payloads say. A damaged payload spoils only what it holds."""

    __slots__ = ("code", "il_decoder", "interface", "problems", "records")

    def __init__(self) -> None:
        self.interface: Interface | None = None
        self.code = _NO_CODE
        self.il_decoder: Callable[[bytes], str] | None = None
        """Turns binary IL into text. It is called only when the text is asked for."""
        self.records: dict[str, Any] = {}
        self.problems: list[str] = []

    def decode(self, name: str, decoder: Callable[..., T], payload: Any, *more: Any) -> T | None:
        """Decode a payload, if there is one, and keep the record or the problem under `name`."""
        if not payload:
            return None
        try:
            record = self.records[name] = decoder(payload, *more)
        except BifError as error:
            self.problems.append(f"{name}: {error.reason}")
            return None
        return record


_NO_CODE = Code()


@dataclass(frozen=True, repr=False)
class Kernel:
    """A kernel of any family.

    What the file does not record is None. So is what a damaged payload would have said, and
    then `problems` names that payload.
    """

    name: str
    _parts: dict[str, bytes] = field(hash=False)
    _decode: Callable[["Kernel", Details], None] = field(compare=False)
    target: str | None = None
    """What its code needs: an architecture, an HSA target ID, or x86 features."""
    chip: str | None = None
    """The GPU's name, where the file determines it."""

    def __repr__(self) -> str:
        return f"<Kernel {self.name!r}: {', '.join(self._parts)}>"

    def to_dict(self) -> dict[str, Any]:
        """The attributes by name, such as for a row of a `pandas.DataFrame`."""
        return {name: getattr(self, name) for name in _ATTRIBUTES}

    @cached_property
    def _details(self) -> Details:
        details = Details()
        self._decode(self, details)
        return details

    @property
    def parts(self) -> Mapping[str, bytes]:
        """The payloads as stored, by part: `image`, `metadata`, `header`, `il`, ..."""
        return self._parts.copy()

    @property
    def records(self) -> "Records":
        """The payloads decoded, with every field that the format has."""
        records = self._details.records.copy()
        if isinstance(records.get("metadata"), dict):
            # A deep copy, so that no caller changes ours. `copy.deepcopy` takes ten times as long.
            records["metadata"] = pickle.loads(pickle.dumps(records["metadata"]))
        return cast("Records", records)

    @property
    def problems(self) -> tuple[str, ...]:
        """A line for each payload that could not be decoded."""
        return tuple(self._details.problems)

    @property
    def args(self) -> tuple[Argument, ...] | None:
        """The arguments that the source declares."""
        return None if (found := self._details.interface) is None else found.args

    @property
    def hidden_args(self) -> tuple[Argument, ...] | None:
        """The arguments that the runtime adds."""
        return None if (found := self._details.interface) is None else found.hidden_args

    @property
    def required_group_size(self) -> tuple[int, ...] | None:
        """`reqd_work_group_size`, if the kernel has one."""
        return None if (found := self._details.interface) is None else found.required_group_size

    @property
    def printf(self) -> tuple[Printf, ...] | None:
        """The printf formats that its own metadata lists. A code object has them as a whole."""
        return None if (found := self._details.interface) is None else found.printf

    @property
    def code(self) -> bytes | None:
        """The machine code alone, without any header."""
        return self._details.code.code

    @property
    def vgprs(self) -> int | None:
        """Vector registers; on TeraScale, GPRs."""
        return self._details.code.vgprs

    @property
    def sgprs(self) -> int | None:
        """Scalar registers, which TeraScale does not have."""
        return self._details.code.sgprs

    @property
    def lds(self) -> int | None:
        """Bytes of local memory per work-group that the kernel itself declares."""
        details = self._details
        if details.code.lds is None and details.interface:
            return details.interface.lds
        return details.code.lds

    @property
    def scratch(self) -> int | None:
        """Bytes of scratch memory per work-item."""
        return self._details.code.scratch

    @property
    def rsrc1(self) -> int | None:
        """COMPUTE_PGM_RSRC1, by which the hardware hands out registers. AMDIL files lack it."""
        records = self._details.records
        if "kernel_code" in records:
            return int(records["kernel_code"].header.rsrc1)
        if "descriptor" in records:
            return int(records["descriptor"].rsrc1)
        return None

    @cached_property
    def il(self) -> str | None:
        """The kernel's AMDIL or HSAIL text. Where a file has only `binary_il`, that is decoded."""
        if text := self.stored_il:
            return decode(text)
        stream, decoder = self.binary_il, self._details.il_decoder
        if stream and decoder:
            return decoder(stream)
        return None

    @property
    def stored_il(self) -> bytes | None:
        """Its AMDIL or HSAIL text, if the file has that as text."""
        return self._parts.get("il") or self._parts.get("hsail_text") or None

    @property
    def binary_il(self) -> bytes | None:
        """The token stream of its IL, which drivers of 2012 put into the CAL image."""
        image = self._details.records.get("image")
        for encoding in image.encodings if image else ():
            if encoding.is_il:
                return bytes(encoding.code)
        return self._parts.get("binary_il")

    @property
    def signature(self) -> str:
        """The kernel as OpenCL C would declare it."""
        arguments = "?" if self.args is None else ", ".join(map(str, self.args))
        return f"kernel void {self.name}({arguments})"
