"""The common model providers, and asking one which models it has."""

import asyncio

import httpx2

from core.models.backend import ModelError
from core.models.openai.address import CHAT_PATH, OPENAI_URL, parse_address

PROVIDERS = {
    "OpenAI": OPENAI_URL,
    "DeepSeek": "https://api.deepseek.com",
    "Qwen / DashScope (Beijing)": "https://dashscope.aliyuncs.com/compatible-mode/v1",
    "Qwen / DashScope (Singapore)": "https://dashscope-intl.aliyuncs.com/compatible-mode/v1",
    "OpenRouter": "https://openrouter.ai/api/v1",
    "Gemini": "https://generativelanguage.googleapis.com/v1beta/openai",
    "Ollama": "http://localhost:11434/v1",
}
LIST_SECONDS = 10


async def list_models(base_url: str, key: str) -> list[str]:
    """Return the endpoint's models, or none on any error. The check that follows explains the error."""
    try:
        address = parse_address(base_url, key)
        headers = {"Authorization": address.authorization} if address.authorization else {}
        async with (
            asyncio.timeout(LIST_SECONDS),
            httpx2.AsyncClient(headers=headers, timeout=None, trust_env=not address.loopback) as client,
        ):
            for url in address.urls:
                response = await client.get(url.replace(CHAT_PATH, "/models"))
                if response.is_success and "json" in response.headers.get("content-type", ""):
                    return sorted({str(model["id"]) for model in response.json()["data"]})
    except (ModelError, httpx2.HTTPError, httpx2.InvalidURL, OSError, ImportError, ValueError, LookupError, TypeError):
        pass
    return []
