"""`dump` does not read its own text again, so the writer is held to PyYAML's two parsers."""

import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from bifconv.descriptions import schema
from bifconv.descriptions.dump.keys import Flow, Hex
from bifconv.descriptions.dump.yaml_writer import Writer
from bifconv.descriptions.schema.validation import validate
from bifconv.descriptions.schema.values import Sources
from bifconv.text import decode
from bifconv.yaml_reader import Document

PIECES = st.sampled_from([
    *" \t\n\n\n\r#:,-?'\"\\[]{}&*!|>%@`~=.aZ0_\x7f\x85\xa0\u2028\ufeff\uffff\U0001f600",
    "no", "null", "True", ".inf", "1e3", "0x1", "12 34", "<<", "---", "\n...\n", ": ", " #",
    "x" * 40,
])  # fmt: skip
BYTES = st.lists(PIECES, max_size=8).map(lambda p: "".join(p).encode()) | st.binary(max_size=70)


@settings(max_examples=500)
@given(BYTES)
def test_any_bytes_come_back_wherever_they_stand(data):
    name = decode(data.replace(b"\0", b""))
    symbol = {"name": name, "data": Hex(data)}
    keys = {
        "version": "2.1",
        "kernels": [{"name": "k", "il": data, "metadata": [name, name]}],
        "symbols": [symbol, Flow(symbol)],
        "source": data,
    }
    text = Writer().write(keys)
    wanted = validate(schema.Bif, keys, Sources(None))
    assert validate(schema.Bif, Document(text).value, Sources(None)) == wanted
    assert yaml.safe_load(text) == Document(text, _as_yaml_would).value


def _as_yaml_would(scalar):
    """The only bare scalars that are not text here are the counts of `{zeros: N}`."""
    return int(scalar) if scalar.isdigit() else scalar


def test_a_program_stays_readable():
    assert Writer().write({"source": b"a \n\n\tb\n"}) == "source: |\n  a \n\n  \tb\n"
    assert Writer().write({"source": b"a\r\n b"}) == 'source: "a\\r\\n\\\n  \\ b"\n'
