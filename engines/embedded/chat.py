"""Messages to tokens and tokens to text, by the model's own chat template."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from jinja2 import TemplateError
from jinja2.sandbox import ImmutableSandboxedEnvironment
from tokenizers import Tokenizer

from engines.calls import Message
from visits.errors import InputError

# The tokenizer finds special tokens before it normalises. This noncharacter, put inside one and
# then removed by the normaliser, makes it ordinary text.
_BREAK = "\ufdd0"


def _refuse(message: str) -> NoReturn:
    raise TemplateError(message)


def _read(path: Path) -> Any:
    return json.loads(path.read_bytes()) if path.exists() else {}


class Chat:
    def __init__(self, folder: Path, thinking: bool | None) -> None:
        settings, layout = _read(folder / "tokenizer_config.json"), _read(folder / "tokenizer.json")
        template_file = folder / "chat_template.jinja"
        template = settings.get("chat_template")
        if template_file.exists():
            template = template_file.read_text(encoding="utf-8")
        if not isinstance(template, str):
            raise InputError("the model has no chat template; choose an instruct model", folder)
        self._variables: dict[str, Any] = {
            key: token["content"] if isinstance(token, dict) else token
            for key, token in settings.items()
            if key.endswith("_token")
        }
        if thinking is not None:
            self._variables["enable_thinking"] = thinking
        self._template = ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
        ).from_string(template, globals={"raise_exception": _refuse})

        special = [
            token
            for token in layout["added_tokens"]
            if token["special"] or token["content"].startswith("<")
        ]
        for token in special:
            token["normalized"] = False
        starts = (
            f"(?<={re.escape(t['content'][0])})(?={re.escape(t['content'][1:])})" for t in special
        )
        self._inside_special = re.compile("|".join(starts) or "(?!)")
        mend = {"type": "Replace", "pattern": {"String": _BREAK}, "content": ""}
        steps = [mend, *filter(None, [layout["normalizer"]])]
        layout |= {"normalizer": {"type": "Sequence", "normalizers": steps}}
        layout |= {"truncation": None, "padding": None}
        self._tokenizer = Tokenizer.from_str(json.dumps(layout))

        ends = _read(folder / "generation_config.json").get("eos_token_id") or []
        named = self._tokenizer.token_to_id(self._variables.get("eos_token") or "")
        ends = [*(ends if isinstance(ends, list) else [ends]), named]
        self.end_ids: list[int] = sorted({end for end in ends if end is not None})
        stated = settings.get("model_max_length") or 0
        self.context: int | None = stated if 0 < stated < 1e9 else None  # 1e30 means unknown

    def encode(self, messages: Sequence[Message]) -> list[str]:
        inert = [m | {"content": self._inside_special.sub(_BREAK, m["content"])} for m in messages]
        text = self._template.render(messages=inert, add_generation_prompt=True, **self._variables)
        ids = self._tokenizer.encode(text, add_special_tokens=False).ids
        return [self._tokenizer.id_to_token(id_) or "" for id_ in ids]

    def decode(self, ids: Sequence[int]) -> str:
        return str(self._tokenizer.decode(list(ids)))
