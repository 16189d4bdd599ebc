"""How a kernel is called, in the same terms whichever kind of metadata recorded it."""

from typing import NamedTuple

HIDDEN_PREFIX = "_."
ACCESSES = {"RO": "read_only", "WO": "write_only", "RW": "read_write"}
SCALARS = {
    "i8": "char",
    "i16": "short",
    "i32": "int",
    "i64": "long",
    "u8": "uchar",
    "u16": "ushort",
    "u32": "uint",
    "u64": "ulong",
    "half": "half",
    "float": "float",
    "double": "double",
}
"""AMD's names for element types, and OpenCL's."""
IMAGES = {
    "1D": "image1d_t",
    "1DA": "image1d_array_t",
    "1DB": "image1d_buffer_t",
    "2D": "image2d_t",
    "2DA": "image2d_array_t",
    "3D": "image3d_t",
}
MEMORY_SPACES = {
    "uav": "global",
    "g": "global",
    "c": "constant",
    "hc": "constant",
    "flat": "generic",
    "l": "local",
    "hl": "local",
    "r": "region",
    "hr": "region",
    "p": "private",
    "hp": "private",
    "up": "private",
}
KIND_SPACES = {"value": "private", "sampler": "private", "image": "global", "pipe": "global"}
"""The address spaces that OpenCL fixes, whatever a file says of its own way of passing them."""


class Argument(NamedTuple):
    """One argument of a kernel. Whatever the file does not record is None."""

    name: str | None
    type: str | None
    """The C type as in the source, such as `float4*`."""
    kind: str
    """value, pointer, image, sampler, counter, semaphore, queue, pipe, or hidden_*."""
    address_space: str | None = None
    """global, constant, local, private, region or generic."""
    access: str | None = None
    """read_only, write_only or read_write. For a pointer, it is what the compiler found."""
    qualifiers: tuple[str, ...] = ()
    """Any of const, restrict and volatile."""
    offset: int | None = None
    """In the constant buffer or the kernarg segment."""
    element: str | None = None
    """AMD's name for the element type (`i32`), an image's shape (`2DA`), or a counter's bits."""
    length: int | None = None
    """Elements in a vector, or bytes in a struct."""
    constant_buffer: int | None = None
    memory: str | None = None
    """AMD's name for a pointer's memory, such as `uav` or `hl`."""
    resource_id: int | None = None
    alignment: int | None = None

    def __repr__(self) -> str:
        return f"<Argument {str(self)!r}>"

    def __str__(self) -> str:
        """The argument as OpenCL C would declare it."""
        words = []
        if self.kind == "pointer":
            words.append(self.address_space)
        elif self.kind == "image":
            words.append(self.access)
        words += [qualifier for qualifier in self.qualifiers if qualifier != "restrict"]
        words.append(self.type or self._type_from_element())
        words += ["restrict"] * ("restrict" in self.qualifiers)
        return " ".join(word for word in (*words, self.name) if word)

    def _type_from_element(self) -> str:
        element = self.element or self.kind
        if self.kind == "image":
            return IMAGES.get(element, "image_t")
        if self.kind == "pointer":
            return SCALARS.get(element, self.element or "void") + "*"
        if self.kind != "value":
            return f"{self.kind}{self.element if self.kind == 'counter' else ''}_t"
        lanes = self.length if element in SCALARS and self.length != 1 else None
        return f"{SCALARS.get(element, element)}{lanes or ''}"


class Printf(NamedTuple):
    """One call of printf in a kernel."""

    id: int
    argument_sizes: tuple[int, ...]
    format: str


class Interface(NamedTuple):
    """What metadata says of a kernel."""

    args: tuple[Argument, ...]
    hidden_args: tuple[Argument, ...] = ()
    lds: int | None = None
    required_group_size: tuple[int, ...] | None = None
    printf: tuple[Printf, ...] | None = None


def leading_hidden(arguments: list[Argument]) -> int:
    """How many arguments at the start are the runtime's own."""
    for count, argument in enumerate(arguments):
        if not (argument.name or "").startswith(HIDDEN_PREFIX):
            return count
    return len(arguments)


def group_size(x: int, y: int, z: int) -> tuple[int, ...] | None:
    """A required group size, which records leave zero if there is none."""
    return (x, y, z) if x or y or z else None
