"""One module for each form of code: AMDIL, CPU, HSAIL 3.0 and HSAIL 3.1.

Each knows how to decode a kernel, which parts it needs, and every place where its name, chip,
registers, sizes and code are recorded. The layers above call a `Form`, and do not ask which it is.
"""

import pkgutil
from functools import cache

from bifconv.formats.bif.families.form import Form
from bifconv.formats.bif.parts import Parts

# Named and not imported: reading an AMDIL file should not pay for MessagePack.
_FORMS = {
    "amdil": "amdil:Amdil",
    "cpu": "cpu:Cpu",
    "hsail": "hsail30:Hsail30",
    "hsail 3.1": "hsail31:Hsail31",
}


def choose(parts: Parts, family: str) -> Form:
    """The form of a file's code. Code under no kernel's symbol is what marks HSAIL 3.1."""
    if family == "hsail" and not parts.owners("image"):
        parts_of_31 = Parts(parts.elf, parts.symbols, "3.1", family)
        if parts_of_31.has("code_object"):
            return _form_class("hsail 3.1")(parts_of_31)
    return _form_class(family)(parts)


@cache
def _form_class(key: str) -> type[Form]:
    form: type[Form] = pkgutil.resolve_name(f"{__name__}.{_FORMS[key]}")
    return form
