"""A module for each form of code, and the table that chooses one for a BIF."""

from bifconv.descriptions import schema
from bifconv.descriptions.build.bifs import BifBuilder
from bifconv.descriptions.build.forms import amdil, cpu, hsail30, hsail31
from bifconv.descriptions.schema.mistakes import MistakeError
from bifconv.formats.bif.layouts import VERSIONS

BUILDERS: dict[tuple[str, str], type[BifBuilder]] = {
    **{("amdil", version): amdil.AmdilBif for version in VERSIONS},
    **{("cpu", version): cpu.CpuBif for version in VERSIONS},
    ("hsail", "3.0"): hsail30.Hsail30Bif,
    ("hsail", "3.1"): hsail31.Hsail31Bif,
}


def builder_for(spec: schema.Bif) -> BifBuilder:
    if (spec.family, spec.version) not in BUILDERS:
        raise MistakeError("the HSAIL family exists only in 3.0 and 3.1", "family")
    return BUILDERS[spec.family, spec.version](spec)
