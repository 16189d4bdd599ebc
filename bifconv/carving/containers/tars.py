"""tar archives. tarfile says where each member lies, so none is copied."""

import struct
import tarfile
from collections.abc import Iterator

from bifconv.carving.buffers import ViewFile, chunks_of
from bifconv.carving.containers.container import Container, Member
from bifconv.errors import DamagedError

# tarfile has no error of its own for most kinds of damage.
_DAMAGE = (
    tarfile.TarError,
    struct.error,
    EOFError,
    IndexError,
    OverflowError,
    RuntimeError,
    ValueError,
)


def members(container: Container) -> Iterator[Member]:
    try:
        archive = tarfile.TarFile(fileobj=ViewFile(container.view))
        while member := archive.next():
            # tarfile would keep a record of every member.
            archive.members.clear()  # type: ignore[attr-defined]
            if archive.offset <= container.length:
                raise tarfile.ReadError("a member's size is negative")
            container.length = archive.offset
            if member.issparse() and (file := archive.extractfile(member)):
                yield Member(member.name, container.inflated(chunks_of(file)))
            elif member.isfile():
                yield Member(member.name, container.view[member.offset_data :][: member.size])
    except _DAMAGE as error:
        raise DamagedError(f"the tar archive is damaged: {error}") from None
