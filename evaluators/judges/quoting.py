"""Text as data in a prompt: one line of JSON, which nothing inside it can end."""

import json
import re

# A server reads `<|im_end|>` or `[/INST]` in a message as the model's own control token.
_UNSAFE = re.compile(r"<(?![\s\d=])|\[(?=/?[A-Z_]{3,}\])|[`\x85\u2028\u2029]")


def quoted(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
