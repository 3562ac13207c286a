"""Carry a validation error from the value at fault up to its line in the file."""

from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import ValidationError
from pydantic_core import PydanticCustomError

from knobs.yaml_file import Keys, YamlFile
from visits.errors import InputError
from visits.schema import wrong

_PLAIN_WORDS = {
    "model_type": "expected a mapping of keys to values",
    "dict_type": "expected a mapping of keys to values",
    "list_type": "expected a list, such as [a, b]",
    "tuple_type": "expected a list, such as [a, b]",
    "string_type": "expected text",
    "float_parsing": "expected a number, such as 0.5",
    "float_type": "expected a number, such as 0.5",
    "int_parsing": "expected a whole number",
    "int_type": "expected a whole number",
    "bool_parsing": "expected true or false",
    "path_type": "expected a path",
}


def _fault(error: ValidationError | PydanticCustomError) -> tuple[str, Keys]:
    if isinstance(error, PydanticCustomError):
        return error.message(), (error.context or {}).get("below", ())
    first = error.errors(include_input=False)[0]
    keys = (*first["loc"], *first.get("ctx", {}).get("below", ()))
    if first["type"] == "missing":
        return f"the key '{keys[-1]}' is required", keys
    cause = _PLAIN_WORDS.get(first["type"], first["msg"].removeprefix("Value error, "))
    return cause.replace("Input should be", "expected"), keys


@contextmanager
def under(*keys: str | int) -> Iterator[None]:
    """Place errors of the block below these keys."""
    try:
        yield
    except (ValidationError, PydanticCustomError) as error:
        cause, below = _fault(error)
        raise wrong(cause, *keys, *below) from None
    except InputError as error:
        raise wrong(str(error), *keys) from None
    except OSError as error:
        raise wrong(f"cannot be read: {error.strerror}", *keys) from None


@contextmanager
def located_in(file: YamlFile) -> Iterator[None]:
    """Turn validation errors of the block into an InputError with the file's line."""
    try:
        yield
    except (ValidationError, PydanticCustomError) as error:
        raise file.error(*_fault(error)) from None
    except OSError as error:
        raise InputError(f"a path in it cannot be read: {error.strerror}", file.path) from None
