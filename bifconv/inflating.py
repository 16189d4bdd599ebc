"""zlib's decompressor, with the interface that those of lzma, bz2 and zstd share."""

import zlib


class ZlibDecompressor:
    def __init__(self, window_bits: int = zlib.MAX_WBITS) -> None:
        self._stream = zlib.decompressobj(window_bits)
        self.eof = False
        self.needs_input = True
        self.unused_data = b""

    def decompress(self, data: bytes, max_length: int) -> bytes:
        chunk = self._stream.decompress(self._stream.unconsumed_tail + data, max_length)
        self.eof, self.unused_data = self._stream.eof, self._stream.unused_data
        # A full chunk may have more behind it, even when all the input has been taken.
        self.needs_input = len(chunk) < max_length
        return chunk
