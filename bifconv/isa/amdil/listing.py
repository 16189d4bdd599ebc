"""A decoded stream: as IL text, as instructions, and as what it uses."""

from collections import Counter

from bifconv.isa.amdil.reader import END, UNDECODED, read_items
from bifconv.isa.amdil.special import COMMENT
from bifconv.isa.listing import Flow, Instruction, Listing, Summary


class IlListing(Listing):
    """IL names as many registers as it likes, so none are counted."""

    def __init__(self, stream: bytes) -> None:
        self._stream = stream

    def __str__(self) -> str:
        return "\n".join([*self.comparable_lines(), ""])

    def comparable_lines(self) -> list[str]:
        # IL has no addresses, so these are the lines of the text.
        lines = []
        for _size, mnemonic, operands, remark in read_items(self._stream):
            if not operands:
                lines.append(mnemonic)
            elif mnemonic == COMMENT:
                lines.append(f";{operands[0]}")
            elif mnemonic == UNDECODED and remark:
                lines.append(f"{mnemonic} {', '.join(operands)} ; {remark}")
            else:
                lines.append(f"{mnemonic} {', '.join(operands)}")
        return lines

    def _make_instructions(self) -> list[Instruction]:
        instructions = []
        offset = 0
        for size, mnemonic, operands, _unit in read_items(self._stream):
            instructions.append(Instruction(offset, size, mnemonic, operands))
            offset += size
        return instructions

    def flow(self) -> Flow:
        """All that comes before `end` counts, because a driver translates all of it."""
        undecoded = None
        offset = 0
        for size, mnemonic, _operands, _unit in read_items(self._stream):
            if mnemonic == END:
                return Flow(undecoded, reaches_end=True, vgprs=None, sgprs=None)
            if mnemonic in (UNDECODED, ".byte") and undecoded is None:
                undecoded = offset
            offset += size
        return Flow(undecoded, reaches_end=False, vgprs=None, sgprs=None)

    def summary(self) -> Summary:
        units: Counter[str] = Counter()
        data_bytes = 0
        for size, mnemonic, _operands, unit in read_items(self._stream):
            if mnemonic.startswith("."):
                data_bytes += size
            else:
                units[unit] += 1
        return Summary(units.total(), dict(units), data_bytes)
