"""A code object that stands alone, of version 1 or 2."""

from typing import Any

import yaml

from bifconv import limits
from bifconv.descriptions import schema
from bifconv.descriptions.build import arguments, code_objects, kernel_code
from bifconv.descriptions.build.kernels import KernelBuilder
from bifconv.descriptions.build.linking import link
from bifconv.descriptions.build.program import Program
from bifconv.descriptions.schema.mistakes import at
from bifconv.elf.writer import write
from bifconv.formats.hsa import notes, packing, target
from bifconv.model import Argument, Printf, chips

PROGRAM = Program("", "hsa", 64, chips.BY_NAME["fiji"], description_version=1)
"""Kernels here need only a GCN chip, and have the same defaults in every description."""

_VALUE_KINDS = {"value": "ByValue", "pointer": "GlobalBuffer"}


class HsaKernel(KernelBuilder):
    foreign_keys = (
        *("il", "metadata", "header", "image", "compiler_record", "parts"),
        *("uav_ids", "user_data"),
    )

    def headed_code(self) -> bytes:
        """amd_kernel_code_t and the code."""
        spec = self.spec
        size = kernel_code.kernarg_bytes(spec, self.interface.args, 64, rounding=1)
        usual = kernel_code.plain(self.code, spec.dimensions, size)
        return kernel_code.encode(spec, usual, self.code.code or b"", copies_follow=False)


def build(spec: schema.CodeObject) -> bytes:
    """A code object that stands alone. Version 2 is linked, as a runtime would load it."""
    with at("target"):
        isa = target.to_isa(spec.target)
    builders = [HsaKernel(kernel, number, PROGRAM) for number, kernel in enumerate(spec.kernels)]
    kernels = []
    for builder in builders:
        with at("kernels", builder.position):
            builder.check_keys()
            kernels.append((builder.spec.name, builder.headed_code()))
    if spec.version == 1:
        described = notes.finalizer_notes(isa, 64, spec.stamp, packing.CALL_CONVENTION)
        flags = int(bool(spec.target.xnack))
    else:
        name = f"amdgcn-amd-amdhsa--gfx{isa[0]}{isa[1]}{isa[2]:x}"
        described = [
            notes.version_note(2, 1),
            notes.isa_note(isa),
            notes.text_note("isa_name", name),
        ]
        described.append(notes.text_note("yaml", _metadata(builders)))
        flags = chips.PROCESSORS[spec.target.processor]
        flags |= 0x100 * bool(spec.target.xnack) | 0x200 * bool(spec.target.sramecc)
    draft = code_objects.draft(spec, kernels, described, spec.version, flags, spec.stamp)
    image = code_objects.finish(draft, spec)
    return write(link(image) if spec.version == 2 else image, limits.BUILT_BYTES)


def _metadata(builders: list[HsaKernel]) -> str:
    kernels = []
    for builder in builders:
        interface, code = builder.interface, builder.code
        kernel: dict[str, Any] = {
            "Name": builder.spec.name,
            "SymbolName": f"{builder.spec.name}@kd",
        }
        kernel |= {"Language": "OpenCL C", "LanguageVersion": [1, 2]}
        if interface.required_group_size:
            kernel["Attrs"] = {"ReqdWorkGroupSize": list(interface.required_group_size)}
        places = arguments.kernarg_layout(interface.args, 64)
        kernel["Args"] = [
            _argument(a, *place) for a, place in zip(interface.args, places, strict=True)
        ]
        kernel["CodeProps"] = {
            "KernargSegmentSize": arguments.kernarg_bytes(interface.args, 64),
            "GroupSegmentFixedSize": code.lds,
            "PrivateSegmentFixedSize": code.scratch,
            "KernargSegmentAlign": 8,
            "WavefrontSize": 64,
            "NumSGPRs": code.sgprs,
            "NumVGPRs": code.vgprs,
            "MaxFlatWorkGroupSize": 256,
        }
        kernels.append(kernel)
    document: dict[str, Any] = {"Version": [1, 0]}
    printf = [_printf(call) for builder in builders for call in builder.interface.printf or ()]
    if printf:
        document["Printf"] = printf
    return yaml.safe_dump(
        {**document, "Kernels": kernels}, sort_keys=False, explicit_start=True, explicit_end=True
    )


def _argument(argument: Argument, size: int, alignment: int) -> dict[str, Any]:
    kind = _VALUE_KINDS.get(argument.kind, argument.kind.title())
    fields = {
        "Name": argument.name,
        "TypeName": argument.type,
        "Size": size,
        "Align": alignment,
        "ValueKind": "DynamicSharedPointer" if argument.address_space == "local" else kind,
    }
    if argument.kind == "pointer":
        fields["AddrSpaceQual"] = str(argument.address_space).title()
    elif argument.access:
        fields["AccQual"] = argument.access.title().replace("_", "")
    return fields | {f"Is{qualifier.title()}": True for qualifier in argument.qualifiers}


def _printf(call: Printf) -> str:
    escaped = call.format.replace(":", "\\72").replace("\n", "\\n")
    return ":".join(map(str, (call.id, len(call.argument_sizes), *call.argument_sizes, escaped)))
