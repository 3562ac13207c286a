"""How an export is written down."""

import json
import re
from typing import Any

import yaml

from knobs.yaml_file import literal

SCHEMA = "scribe-search/export/1"


class _Dumper(yaml.SafeDumper):
    def represent_str(self, data: str) -> yaml.ScalarNode:
        # PyYAML would leave the text `1e-3` bare, and a bare number is read back as a number.
        style = "|" if "\n" in data else "'" if literal(data) != data else None
        if re.search("[\x85\u2028\u2029]", data):  # Unescaped, YAML takes these for line breaks.
            style = '"'
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)


_Dumper.add_representer(str, _Dumper.represent_str)


def as_yaml(document: dict[str, Any]) -> str:
    plain = json.loads(as_json(document))  # Without enums, tuples or shared objects.
    return yaml.dump(plain, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100)


def as_json(document: dict[str, Any]) -> str:
    return json.dumps(document, indent=2, ensure_ascii=False, allow_nan=False) + "\n"
