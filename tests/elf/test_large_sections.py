import pickle
import tracemalloc

import pytest

from bifconv.elf.body import LARGE, Body, same_bytes
from bifconv.elf.editor import ElfEditor
from bifconv.elf.model import Section, Symbol
from bifconv.elf.reader import read
from bifconv.elf.second_opinion import first_disagreement
from bifconv.elf.writer import write
from tests.support import Outside, make

BULK = bytes(range(256)) * (4 * LARGE // 256)


@pytest.fixture(scope="module")
def data():
    editor = ElfEditor(read(make().to_bytes()))
    section = editor.add_section(Section(".bulk"))
    for name, payload in (("first", b"one"), ("bulk", BULK), ("last", b"three")):
        editor.add_symbol(Symbol(name, section=section), payload)
    return write(editor.finish())


def test_a_large_section_behaves_like_any_other(data):
    elf = read(data)
    section, plain = elf.sections[-1], Section(".bulk", b"one" + BULK + b"three")
    assert type(section.data) is type(elf.payload(elf.symbols[-2])) is bytes
    assert (section.data, section.size) == (plain.data, plain.size)
    assert section == plain == pickle.loads(pickle.dumps(section))
    assert (elf.size_of(".bulk"), elf.size_of(".absent")) == (plain.size, 0)
    assert hash(section) == hash(plain)
    assert section != plain._replace(data=plain.data[:-1] + b"?")
    assert section._replace(data=b"small").data == b"small"
    assert section._replace(name="other").data == plain.data


def test_an_edit_copies_the_file_once(data):
    first_disagreement(data, read(data))  # Imports lief.
    tracemalloc.start()
    elf = read(data)
    editor = ElfEditor(elf)
    *_, first, bulk, _last = editor.symbols
    editor.remove_symbol(first)
    moved = elf.symbols[bulk]._replace(section=elf.find(".text"))
    editor.set_symbol(bulk, moved, elf.view(elf.symbols[bulk]))
    planned = editor.finish()
    result = write(planned)
    assert first_disagreement(result, planned) is None
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 1.1 * len(data)
    symbols = Outside(result).symbols
    assert (symbols["bulk"], symbols["last"]) == ((".text", BULK), (".bulk", b"three"))


def test_a_range_may_span_chunks():
    body = Body([b"abc", b"", memoryview(b"de"), b"fgh"])
    for start in range(10):
        for end in range(start, 10):
            assert b"".join(body.between(start, end)) == b"abcdefgh"[start:end]


def test_views_are_compared_to_their_last_byte():
    assert same_bytes(memoryview(BULK), BULK)
    assert not same_bytes(memoryview(BULK), BULK[:-1] + b"?")
    assert not same_bytes(memoryview(BULK)[:-1], BULK)
    assert not same_bytes(None, b"")
