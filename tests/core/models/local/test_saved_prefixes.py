"""Prompt prefixes kept on disk, with the real llama.cpp child process on a tiny model."""

import httpx

from core.domain.messages import Message, Prompt
from core.models.local import saved_prefixes


def prompt(letter="x", request="hi"):
    examples = (Message("user", letter * 500, "example"), Message("assistant", "ok", "example"))
    return Prompt((Message("system", "Be brief."), *examples, Message("user", request)), max_tokens=5)


def saved(cache):
    return sorted((cache / "prefixes").iterdir())


async def tokens_reused(model, asked):
    """Prepare the server as a call does, and see how much of the prompt it then has in its cache."""
    await model._engine._prefixes.load(asked)
    endpoint = model._engine._endpoint
    body = {"messages": [{"role": one.role, "content": one.text} for one in asked.messages], "max_tokens": 1}
    async with httpx.AsyncClient(headers={"Authorization": f"Bearer {endpoint._api_key}"}, trust_env=False) as client:
        reply = await client.post(f"{endpoint._base_url}/chat/completions", json=body, timeout=60)
    return reply.json()["timings"]["cache_n"]


async def test_a_new_process_reuses_the_prefix_and_gives_the_same_reply(gguf_file, start, cache):
    first = await (await start(gguf_file)).complete("", prompt())
    [file] = saved(cache)
    written = file.stat().st_ino
    second = await start(gguf_file)
    assert await tokens_reused(second, prompt(request="something else")) >= 500
    assert (await second.complete("", prompt())).text == first.text
    assert file.stat().st_ino == written


async def test_nothing_that_a_user_wrote_is_saved(gguf_file, start, cache):
    model = await start(gguf_file)
    await model.complete("", prompt(request="private " * 100))
    [file] = saved(cache)
    with_long_request = file.read_bytes()
    file.unlink()
    await model.complete("", Prompt((Message("system", "Be brief."), Message("user", "no examples")), max_tokens=5))
    assert saved(cache) == []
    await model.complete("", prompt(request="hi"))
    assert len(file.read_bytes()) == len(with_long_request)


async def test_a_damaged_file_is_written_again(gguf_file, start, cache):
    await (await start(gguf_file)).complete("", prompt())
    [file] = saved(cache)
    whole = file.read_bytes()
    file.write_bytes(whole[: len(whole) // 2])
    assert (await (await start(gguf_file)).complete("", prompt())).output_tokens == 5
    assert file.stat().st_size == len(whole)


async def test_a_folder_that_cannot_be_written_costs_only_time(gguf_file, start, cache):
    cache.mkdir(exist_ok=True)
    (cache / "prefixes").write_text("not a folder")
    assert (await (await start(gguf_file)).complete("", prompt())).output_tokens == 5


async def test_the_least_recently_used_prefix_is_deleted(gguf_file, start, cache, monkeypatch):
    model = await start(gguf_file)
    await model.complete("", prompt("x"))
    [used_again] = saved(cache)
    monkeypatch.setattr(saved_prefixes, "MAX_BYTES", used_again.stat().st_size * 2.5)
    for letter in "yxz":
        await model.complete("", prompt(letter))
    assert len(saved(cache)) == 2 and used_again.exists()
