"""What the kernels of every form of code have in common. `forms` has a subclass for each."""

from functools import cached_property
from typing import ClassVar

from bifconv import text
from bifconv.descriptions import schema
from bifconv.descriptions.build import arguments, cal_images
from bifconv.descriptions.build.program import Program
from bifconv.descriptions.schema.mistakes import MistakeError, reject
from bifconv.formats.bif.layouts import kernel_parts, part_name
from bifconv.model import Argument, Code, Interface, Printf

_USUAL_VGPRS, _USUAL_SGPRS = 1, 16


class KernelBuilder:
    """Makes a kernel's payloads, with a driver's defaults for what its description leaves out."""

    foreign_keys: ClassVar[tuple[str, ...]] = ()
    """The keys that mean nothing in this form of code."""

    def __init__(self, spec: schema.Kernel, position: int, program: Program) -> None:
        self.spec, self.position, self.program = spec, position, program
        self._built: dict[str, bytes | None] = {}
        self.raw_parts: dict[str, bytes | None] = {}
        """What `parts` gives, by each part's own name."""
        for word, payload in spec.parts.items():
            self.raw_parts[part_name(word, program.family)] = payload

    def check_keys(self) -> None:
        reject(self.spec, *self.foreign_keys, because=f"in the {self.program.family} family")
        if not self.spec.name:
            raise MistakeError("a kernel needs a name", "name")

    def parts(self, without: str | None = None) -> dict[str, bytes]:
        """The payload of each of the kernel's symbols in a BIF."""
        self.check_keys()
        owned = kernel_parts(self.program.version, self.program.family)
        for word in self.spec.parts:
            if part_name(word, self.program.family) not in owned:
                guess = text.nearest(word, owned)
                raise MistakeError(f"no such part here; the nearest is {guess}", "parts", word)
        if len(self.raw_parts) < len(self.spec.parts):
            raise MistakeError("two of these keys name the same part", "parts")
        payloads = {part: self.part(part) for part in owned if part != without}
        return {part: payload for part, payload in payloads.items() if payload is not None}

    def part(self, part: str) -> bytes | None:
        """One payload: the one under `parts` if there is one, or else the one described."""
        if part not in self.raw_parts:
            if part not in self._built:
                self._built[part] = self.described(part)
            return self._built[part]
        if part == "image":
            unused = ("code", "vgprs", "sgprs", "image", "kernel_code", "user_data", "dimensions")
            reject(self.spec, *unused, because="beside parts.image")
        return self.raw_parts[part]

    def described(self, part: str) -> bytes | None:
        """The payload that the kernel's keys describe, or None if they give it no such part."""
        raise NotImplementedError

    def convention(self) -> arguments.Convention:
        return arguments.Convention(self.program.bits, self.program.chip.is_gcn)

    def hidden_arguments(self) -> tuple[Argument, ...]:
        return ()

    @cached_property
    def interface(self) -> Interface:
        """The arguments and attributes that the kernel's own keys declare."""
        spec, hidden = self.spec, self.hidden_arguments()
        declared = arguments.lay_out(spec.args, self.convention(), len(hidden))
        if spec.uav_ids:
            declared = arguments.with_uav_ids(declared, spec.uav_ids)
        printf = []
        for position, call in enumerate(spec.printf):
            number = position if call.id is None else call.id
            printf.append(Printf(number, tuple(call.sizes), call.format))
        return Interface(tuple(declared), hidden, spec.lds, spec.required_group_size, tuple(printf))

    @cached_property
    def code(self) -> Code:
        """The machine code and what it uses."""
        spec, chip = self.spec, self.program.chip
        code = cal_images.only_ends(chip) if spec.code is None else spec.code
        vgprs = _USUAL_VGPRS if spec.vgprs is None else spec.vgprs
        if not chip.is_gcn:
            unused = ("sgprs", "user_data", "dimensions")
            reject(spec, *unused, because=f"on {chip.name}, which has no scalar registers")
            return Code(code, vgprs, None, spec.lds, spec.scratch)
        sgprs = _USUAL_SGPRS if spec.sgprs is None else spec.sgprs
        return Code(code, vgprs, sgprs, spec.lds, spec.scratch)
