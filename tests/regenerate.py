"""Files that are made from others. `python -m tests.regenerate` rewrites them; a test compares."""

import json
from pathlib import Path

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema

import bifconv
from bifconv.descriptions import schema

ROOT = Path(__file__).parent.parent
DESCRIPTIONS = sorted([*ROOT.glob("fixtures/*.yaml"), *ROOT.glob("examples/*.yaml")])


def description_schema():
    adapter = TypeAdapter(schema.AnyFile)

    def tidy(node):
        """Titles only repeat the keys."""
        if isinstance(node, list):
            return [tidy(item) for item in node]
        if not isinstance(node, dict):
            return node
        return {key: tidy(item) for key, item in node.items() if key != "title"}

    class WithoutDefaults(GenerateJsonSchema):
        def default_schema(self, schema):
            """Defaults are parsed values, not YAML."""
            return self.generate_inner(schema["schema"])

    head = {
        "$schema": WithoutDefaults.schema_dialect,
        "title": "A bifconv description, versions 1 and 2",
    }
    return head | tidy(adapter.json_schema(schema_generator=WithoutDefaults))


def generated():
    files = {path.with_suffix(".bin"): bifconv.build(path).to_bytes() for path in DESCRIPTIONS}
    text = json.dumps(description_schema(), indent=2) + "\n"
    return files | {ROOT / "schemas" / "description.schema.json": text.encode()}


if __name__ == "__main__":
    for path, data in generated().items():
        path.write_bytes(data)
