"""What a model's prefix means, known without importing LiteLLM."""

import re

EMBEDDED = "embedded"
WHISPER = "faster-whisper/"
"""Before a hub name or folder, it names a recogniser in this process, which has no alias."""

HOSTED = {
    "anthropic": "https://api.anthropic.com",
    "cerebras": "https://api.cerebras.ai/v1",
    "deepinfra": "https://api.deepinfra.com/v1/openai",
    "deepseek": "https://api.deepseek.com",
    "fireworks_ai": "https://api.fireworks.ai/inference/v1",
    "gemini": "https://generativelanguage.googleapis.com/v1beta",
    "groq": "https://api.groq.com/openai/v1",
    "mistral": "https://api.mistral.ai/v1",
    "openrouter": "https://openrouter.ai/api/v1",
    "sambanova": "https://api.sambanova.ai/v1",
    "together_ai": "https://api.together.xyz/v1",
    "xai": "https://api.x.ai/v1",
}
"""Always passed to LiteLLM, which would otherwise let an environment variable choose the host."""

OLLAMA = ("ollama", "ollama_chat")
"""Called at the server's OpenAI-compatible /v1, which is also where it lists its models."""

UNCONFINED = re.compile(
    "(aiohttp_openai|bedrock|chatgpt|databricks|github_copilot|huggingface|nvidia_riva|sagemaker|sap"
    "|vertex_ai)(_.*)?"
)
"""Routes that find credentials, or open connections, by themselves."""


def listing_request(provider: str, url: str, key: str | None) -> tuple[str, dict[str, str]]:
    """The URL and headers that ask a server which models it has."""
    if provider == "anthropic":
        headers = {"x-api-key": key or "", "anthropic-version": "2023-06-01"}
        return f"{url.removesuffix('/v1')}/v1/models", headers
    if provider == "gemini":
        return f"{url}/models", {"x-goog-api-key": key or ""}
    return f"{url}/models", {"Authorization": f"Bearer {key}"} if key else {}
