"""Every error that bifconv raises on purpose."""

import errno
from types import TracebackType


class BifError(Exception):
    """The base of the family. Its text is one line: the file, the place and the cause."""

    def __init__(self, reason: str, file: str | None = None) -> None:
        super().__init__(reason)
        self.reason = reason
        self.file = file

    def __str__(self) -> str:
        return f"{self.file}: {self.reason}" if self.file else self.reason


class UsageError(BifError, ValueError):
    """An argument that makes no sense, such as an unknown version or chip."""


class FileError(BifError):
    """The operating system could not read or write a file."""


class WrongFormatError(BifError):
    """The input is not of a kind that the operation takes. The reason says what it is."""


class DamagedError(BifError):
    """The input is of a known format, and breaks that format's rules."""


class TruncatedError(DamagedError):
    """The input ends before something that it declares."""


class LimitError(BifError):
    """The input is past one of the limits in `bifconv.limits`."""


class RefusedError(BifError):
    """The input is sound, but what was asked of it cannot or must not be done."""


class LossError(RefusedError):
    """The result would lack something that the input has. `allow_loss` accepts that."""


class DescriptionError(BifError):
    """A YAML description has a mistake."""


class Context:
    """Adds a file, or a place in one, to the errors raised in a ``with`` block.

    The operating system's errors join the family here. This is a class because it is entered
    several times for each file of a batch, and a generator costs three times as much.
    """

    __slots__ = ("file", "place")

    def __init__(self, file: str | None = None, *, place: str | None = None) -> None:
        self.file = file
        self.place = place

    def __enter__(self) -> None:
        pass

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if error is None:
            return
        if isinstance(error, BifError):
            error.file = error.file or self.file
            if self.place:
                error.reason = f"{self.place}: {error.reason}"
        elif isinstance(error, OSError):
            raise FileError(describe_os_error(error), self.file) from error
        elif isinstance(error, MemoryError):
            raise LimitError("it needs more memory than this process may use", self.file) from None


def describe_os_error(error: OSError) -> str:
    """The cause of an error of the operating system, without the file's name."""
    if error.errno == errno.ENAMETOOLONG:
        return "the path, or a name in it, is longer than this system allows"
    return error.strerror or str(error)


def refuse_losses(losses: list[str], allow_loss: bool) -> list[str]:
    """Raise LossError for `losses`, or word them as changes if the caller allows them."""
    if losses and not allow_loss:
        raise LossError(f"would lose {'; '.join(losses)} (--allow-loss accepts this)")
    return [f"lost {loss}" for loss in losses]
