import pytest
from pydantic import ValidationError

from engines.schema import ModelSection

URL = "http://127.0.0.1:8000/v1"


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("openai/gpt-4o", "api_base is required"),
        ("hosted_vllm/Qwen/Qwen3-8B", "api_base is required"),
        ("Qwen/Qwen3-8B", "api_base is required"),
        ("anthropic/claude", "api_key_env is required"),
        ("bedrock/claude", "its own credentials"),
        ("embedded/./missing", "not a folder"),
        ({"model": "embedded/a/b", "api_base": URL}, "in this process"),
        ({"model": "m", "api_base": "localhost:8000"}, "must be a URL"),
        ({"model": "m", "api_base": "http://me:SECRET@host/v1"}, "no credentials"),
        ({"model": "m", "api_base": f"{URL}?key=SECRET"}, "no credentials"),
        ({"model": "m", "api_base": URL, "api_key": "SECRET"}, "keep the key out"),
        ({"model": "m", "api_base": URL, "api_key_env": "sk-SECRET"}, "not a key"),
        ({"model": "m", "api_base": URL, "input_price": "1"}, "both"),
        ({"model": "m", "api_base": URL, "timout": "1"}, "did you mean 'timeout'"),
    ],
)
def test_a_wrong_entry_names_its_cause_and_no_key(entry, cause):
    with pytest.raises(ValidationError, match=cause) as caught:
        ModelSection.model_validate(entry)
    assert "SECRET" not in str(caught.value)


@pytest.mark.parametrize(
    ("entry", "destination"),
    [
        ("embedded/owner/name", "this process"),
        ("embedded/weights", "this process"),
        ({"model": "m", "api_base": f"{URL}/", "thinking": "off", "concurrency": "4"}, URL),
        ({"model": "m", "api_base": [URL, "http://b/v1"]}, f"{URL}, http://b/v1"),
        ({"model": "anthropic/claude", "api_key_env": "KEY"}, "https://api.anthropic.com"),
    ],
)
def test_an_entry_knows_its_destination_and_survives_export(entry, destination, tmp_path):
    (tmp_path / "weights").mkdir()
    section = ModelSection.model_validate(entry, context={"folder": tmp_path})
    assert section.destination == destination
    exported = section.model_dump(mode="json", exclude_defaults=True)
    assert ModelSection.model_validate(exported, context={"folder": tmp_path / "far"}) == section
