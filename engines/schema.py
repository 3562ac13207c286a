"""One entry of the queue file's `models:`."""

import os
import re
import shlex
from pathlib import Path
from typing import Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    ConfigDict,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationInfo,
    field_validator,
    model_validator,
)

from engines.providers import EMBEDDED, HOSTED, OLLAMA, UNCONFINED
from engines.vllm import flags as vllm_flags
from visits.schema import Section, queue_folder, wrong

_SERVING_KEYS = ("gpus", "executable", "adapter", "flags", "start_timeout")


def _path(name: str, info: ValidationInfo) -> Path:
    return (queue_folder(info) / os.path.expanduser(name)).absolute()  # noqa: PTH111 (never raises)


def _folder_or_hub_name(name: str, info: ValidationInfo) -> str:
    folder = _path(name, info)
    if name and folder.is_dir():
        return str(folder.resolve())
    if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name):
        raise wrong(f"{folder} is not a folder, and '{name}' is not a hub name (owner/model)")
    return name


class ModelSection(Section):
    model_config = ConfigDict(hide_input_in_errors=True, str_strip_whitespace=True)

    serve: Literal["vllm"] | None = None
    """First, since it changes how `model` is read."""
    model: str
    api_base: tuple[str, ...] = ()
    """One URL for each replica."""
    api_key_env: str | None = None
    concurrency: PositiveInt | None = None
    """Calls at once on each endpoint."""
    timeout: PositiveFloat = 300.0
    """Seconds that a server has for one reply."""
    patience: PositiveFloat = 7200.0
    """Seconds that an outage may last."""
    context: PositiveInt | None = None
    thinking: bool | None = None
    version: str | None = None
    input_price: NonNegativeFloat | None = None
    """Of a million tokens, as is `output_price`."""
    output_price: NonNegativeFloat | None = None
    gpus: tuple[NonNegativeInt, ...] = (0,)
    executable: str | None = None
    adapter: str | None = None
    """A LoRA adapter of `model`."""
    flags: tuple[str, ...] = ()
    start_timeout: PositiveFloat = 1800.0

    @property
    def provider(self) -> str:
        """What stands before the first slash, if there is one."""
        if self.serve:
            return "hosted_vllm"
        return self.model.partition("/")[0] if "/" in self.model else ""

    @property
    def name(self) -> str:
        if self.adapter:
            return f"{self.model}+{Path(self.adapter).name}"
        return self.model if self.serve else self.model.split("/", 1)[-1]

    @property
    def urls(self) -> tuple[str, ...]:
        """Where calls go; none for an embedded model, or one that we serve."""
        return self.api_base or ((HOSTED[self.provider],) if self.provider in HOSTED else ())

    @property
    def destination(self) -> str:
        if self.serve:
            return f"vLLM on this machine (loopback, GPU {', '.join(map(str, self.gpus))})"
        return ", ".join(self.urls) or "this process"

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, data: Any) -> Any:
        if isinstance(data, dict) and "api_key" in data:
            raise wrong(
                "keep the key out of this file: put it in an environment variable, "
                "and give that variable's name as api_key_env",
                "api_key",
            )
        return {"model": data} if isinstance(data, str) else data

    @field_validator("model")
    @classmethod
    def _locate(cls, model: str, info: ValidationInfo) -> str:
        if info.data.get("serve"):
            return _folder_or_hub_name(model.removeprefix("hosted_vllm/"), info)
        provider, slash, name = model.partition("/")
        if not (name if slash else provider) or "://" in model:
            raise wrong("name a model, such as hosted_vllm/Qwen/Qwen3-8B; a URL goes in api_base")
        if slash and UNCONFINED.fullmatch(provider):
            raise wrong(
                f"{provider}/ finds its own credentials or connections; use the service's "
                "OpenAI-compatible URL with openai/, api_base and api_key_env"
            )
        return f"{EMBEDDED}/{_folder_or_hub_name(name, info)}" if provider == EMBEDDED else model

    @field_validator("serve", mode="before")
    @classmethod
    def _any_case(cls, serve: Any) -> Any:
        return serve.lower() if isinstance(serve, str) else serve

    @field_validator("adapter")
    @classmethod
    def _locate_adapter(cls, name: str | None, info: ValidationInfo) -> str | None:
        return name and _folder_or_hub_name(name, info)

    @field_validator("executable")
    @classmethod
    def _locate_executable(cls, name: str | None, info: ValidationInfo) -> str | None:
        return str(_path(name, info)) if name and "/" in name else name

    @field_validator("gpus", mode="before")
    @classmethod
    def _gpu_list(cls, gpus: Any) -> Any:
        return str(gpus).replace(",", " ").split() if isinstance(gpus, str | int) else gpus

    @field_validator("gpus")
    @classmethod
    def _some_gpus(cls, gpus: tuple[int, ...]) -> tuple[int, ...]:
        if not gpus:
            raise wrong("name at least one GPU by its number, as in [0]")
        return tuple(sorted(set(gpus)))

    @field_validator("flags", mode="before")
    @classmethod
    def _flag_list(cls, flags: Any) -> Any:
        return shlex.split(flags) if isinstance(flags, str) else flags

    @field_validator("flags")
    @classmethod
    def _harmless_flags(cls, flags: tuple[str, ...], info: ValidationInfo) -> tuple[str, ...]:
        words = list(vllm_flags.separated(flags))
        if cause := vllm_flags.objection(words):
            raise wrong(cause)
        return tuple(
            str(_path(word, info))
            if re.search("[./]", word) and os.path.exists(_path(word, info))  # noqa: PTH110 (never raises)
            else word
            for word in words
        )

    @field_validator("api_base", mode="before")
    @classmethod
    def _one_or_many(cls, urls: Any) -> Any:
        return [urls] if isinstance(urls, str) else urls

    @field_validator("api_base")
    @classmethod
    def _plain_urls(cls, urls: tuple[str, ...], info: ValidationInfo) -> tuple[str, ...]:
        for url in urls:
            try:
                parts = urlsplit(url)
                sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
            except ValueError:
                sound = False
            if not sound or re.search(r"[\x00-\x20]", url):
                raise wrong("must be a URL such as http://127.0.0.1:8000/v1")
            if "@" in parts.netloc or parts.query or parts.fragment:
                raise wrong("must hold no credentials or query; name a key with api_key_env")
        bases = [url.rstrip("/").removesuffix("/chat/completions") for url in urls]
        if info.data.get("model", "").startswith(tuple(f"{prefix}/" for prefix in OLLAMA)):
            bases = [f"{base.removesuffix('/v1')}/v1" for base in bases]
        return tuple(dict.fromkeys(bases))

    @field_validator("api_key_env")
    @classmethod
    def _variable_name(cls, name: str | None) -> str | None:
        # Some keys are valid names too, but those are long and of mixed case.
        if name is not None and not re.fullmatch(r"[A-Z_][A-Z0-9_]*|[A-Za-z_]\w{0,23}", name):
            raise wrong("must be the name of an environment variable, such as MY_KEY, not a key")
        return name

    @model_validator(mode="after")
    def _complete(self) -> Self:
        for key in _SERVING_KEYS:
            if not self.serve and getattr(self, key) != ModelSection.model_fields[key].default:
                raise wrong("this key needs `serve: vllm`", key)
        if self.serve or self.provider == EMBEDDED:
            why = "an embedded model runs in this process"
            why = "with `serve`, the search chooses the address and the key" if self.serve else why
            for key in ("api_base", "api_key_env"):
                if getattr(self, key):
                    raise wrong(f"{why}; remove this key", key)
        elif not self.urls:
            raise wrong(
                "api_base is required, so that text goes only where this file says; "
                "to run a model in this process, write embedded/<hub name or folder>"
            )
        elif not self.api_base and not self.api_key_env:
            raise wrong("api_key_env is required: the name of the variable that holds the key")
        if (self.input_price is None) != (self.output_price is None):
            raise wrong("give both input_price and output_price, or neither")
        return self
