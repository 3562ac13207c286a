from types import SimpleNamespace

import pytest

from engines.schema import ModelSection
from evaluators.judges.independence import Identity, Kinship, kinship

HERE, THERE = "http://127.0.0.1:8000/v1", "http://127.0.0.1:8001/v1"
SAME, FAMILY = Kinship.SAME, Kinship.FAMILY


@pytest.mark.parametrize(
    ("scribe", "judge", "url", "expected"),
    [
        ("hosted_vllm/ours", "openai/ours", "http://LOCALHOST:8000/", SAME),
        ("hosted_vllm/default", "hosted_vllm/default", THERE, None),
        ("hosted_vllm/Qwen/Qwen3-8B", "ollama/qwen3:8b", THERE, SAME),
        ("hosted_vllm/Qwen/Qwen3-8B", "Qwen/Qwen3-8B-AWQ", THERE, SAME),
        ("openai/gemma-3-27b-it", "openai/gemma-3-27b-it-Q4_K_M.gguf", THERE, SAME),
        ("openai/Qwen3-8B", "openai//hub/models--Qwen--Qwen3-8B/snapshots/9c9", THERE, SAME),
        ("hosted_vllm/Qwen/Qwen3-8B", "hosted_vllm/Qwen/Qwen2.5-72B", HERE, FAMILY),
        ("hosted_vllm/Qwen/Qwen3-8B", "openai/DeepSeek-R1-Distill-Qwen-32B", THERE, FAMILY),
        ("openai/google/medgemma-4b-it", "openai/google/gemma-3-27b-it", THERE, FAMILY),
        ("hosted_vllm/Qwen/Qwen3-8B", "hosted_vllm/google/gemma-3-27b-it", HERE, None),
        ("ollama/qwen3:8b", "ollama/llama3.1:8b", HERE, None),
        ("openai/Qwen3-8B-GPTQ", "openai/gpt-4o", THERE, None),
    ],
)
def test_kinship_by_name(scribe, judge, url, expected):
    one = Identity.declared(ModelSection(model=scribe, api_base=HERE))
    other = Identity.declared(ModelSection(model=judge, api_base=url))
    assert kinship(one, other) is kinship(other, one) is expected


def test_one_root_is_one_model_unless_versions_tell_two_servers_apart():
    assert kinship(Identity("a", root="/model"), Identity("b", root="/model")) is SAME
    assert not kinship(Identity("a", root="/model"), Identity("b", version="2", root="/model"))


def test_adapters_are_of_the_family_of_their_base():
    base, tuned = Identity("a", root="/m"), Identity("b", root="/lora/b", base="/m")
    sibling = Identity("c", root="/lora/c", base="/m")
    assert kinship(base, tuned) is kinship(tuned, base) is kinship(tuned, sibling) is FAMILY


def test_a_declared_adapter_is_kin_to_its_base_whatever_its_server_says():
    def opened(**keys):
        section = ModelSection(serve="vllm", model="clinic/base", **keys)
        return Identity.opened(section, SimpleNamespace(weights=None, fingerprint=section.name))

    assert kinship(opened(adapter="clinic/tuned"), opened()) is FAMILY
