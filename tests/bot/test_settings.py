import os
from pathlib import Path

import pytest

from bot.app import build_models, build_tools
from bot.owner_files import BadFile
from bot.secrets import scrubber
from bot.settings import SettingsError, load_settings
from core.tools.registry import builtin_tools

URL = "http://127.0.0.1:1/v1"  # never called
KEY = "sk-made-up-0123456789"


def settings_from(text):
    Path(".env").write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_settings()


@pytest.mark.parametrize(
    "text",
    [
        "MODEL=small",
        "  MODEL = small  \n",
        'MODEL="small"',
        "export MODEL=' small '",
        "MODEL=“small”",
        "MODEL=small\u200b",
        "A=1\n\ufeffMODEL=「small」",
        "model=small # the cheap one",
        "\ufeffMODEL=small\r\nMAX_STEPS=\r\nTOOLS= # all\r\n",
        "MODEL=large\nMODEL=small\nANOTHER_PROGRAM=1",
        "MODEL=small\r\n".encode("utf-16"),
        "# 模型\nMODEL=small".encode("gbk"),
    ],
)
def test_env_file_is_read_as_people_type_it(text):
    settings = settings_from(text)
    assert (settings.model, settings.max_steps, settings.tools) == ("small", 8, None)


@pytest.mark.parametrize(
    "line",
    [
        "DAILY_TOKENS: 5",
        "OPENAI_BASE_URL＝http://h?a=b",
        "$env:MODEL=a",
        "DAILY_TOKENS＝5",
        "set DAILY_TOKENS=5",
        f'OPENAI_API_KEY="{KEY}',
    ],
)
def test_a_line_that_cannot_be_read_is_named_and_not_skipped(line):
    with pytest.raises(BadFile, match=r"\.env, line 3") as raised:
        settings_from(f"MODEL=small\n\n{line}\n")
    assert KEY not in str(raised.value)


def test_other_names_misspellings_proxies_and_grouped_numbers_are_not_lost(monkeypatch, capsys):
    monkeypatch.setenv("HTTPS_PROXY", "")
    settings = settings_from(f"OPENAI_API_BASE={URL}\nHTTPS_PROXY={URL}\nDAILY_TOKENS=500.000\nMAX_STEP=3")
    assert (settings.endpoint[0], os.environ["HTTPS_PROXY"], settings.daily_tokens) == (URL, URL, 500_000)
    assert "Did you mean MAX_STEPS?" in capsys.readouterr().err


def test_a_folder_named_env_is_ignored():
    Path(".env").mkdir()
    assert load_settings().model == ""


@pytest.mark.parametrize(("value", "model"), [("large", "large"), ('"large"', "large"), ("", "small"), (" ", "small")])
def test_the_environment_wins_unless_it_is_blank(monkeypatch, value, model):
    monkeypatch.setenv("MODEL", value)
    assert settings_from("MODEL=small").model == model


def test_lists_choices_zones_and_prices_are_forgiving():
    settings = settings_from(
        "ALLOWED_USERS=7, 8，9,\nALLOWED_CHATS=-100\nPROGRESS=Quiet\nTIMEZONE=asia/shanghai\n"
        "MODEL_PRICES=a/b=0.15/0.6, c = 1 / 2\nTOOL_FILES=~/a.py"
    )
    assert (settings.allowed_users, settings.allowed_chats) == ([7, 8, 9], [-100])
    assert (settings.progress, settings.timezone) == ("quiet", "Asia/Shanghai")
    assert settings.model_prices == {"a/b": (0.15, 0.6), "c": (1, 2)}
    assert settings.tool_files == [Path.home() / "a.py"]


@pytest.mark.parametrize(
    "line",
    [
        *(
            f"{name}={KEY}"
            for name in ("ALLOWED_USERS", "OPENAI_BASE_URL", "PROGRESS", "TIMEZONE", "MAX_STEPS", "MODEL_PRICES")
        ),
        f"TAOTOKEN_API_KEY={KEY}",
        "MAX_STEPS=0",
        "PASS_SCORE=11",
        "RUN_TIMEOUT=inf",
        "DAILY_COST=1",
        "MODEL_PRICES={oops",
        r'INSTRUCTIONS_FILE="C:\notes\rules.md"',
        "TOOL_FILES=~nobody-by-this-name/a.py",
    ],
)
def test_a_bad_setting_is_named_without_its_value(line):
    with pytest.raises(SettingsError, match=f"^{line.partition('=')[0]}") as raised:
        settings_from(line)
    assert KEY not in str(raised.value)


def test_all_bad_settings_are_named_at_once():
    with pytest.raises(SettingsError, match=r"TEMPERATURE: .*\nMAX_STEPS: "):
        settings_from("MAX_STEPS=many\nTEMPERATURE=hot")


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("MODEL=m", "m m m m m"),
        ("MODEL_EXECUTOR=x", "x x x x x"),
        ("MODEL=m MODEL_EXECUTOR=x", "x m m m m"),
        ("MODEL=m MODEL_PLANNER=p MODEL_EVALUATOR=e", "m p p e e"),
        ("MODEL=m MODEL_REPLANNER=r MODEL_REFLECTOR=f MODEL_ROUTER=o", "m m r m f o"),
    ],
)
def test_each_role_falls_back_to_its_neighbour(given, expected):
    roles = build_models(settings_from("\n".join([f"OPENAI_BASE_URL={URL}", *given.split()]))).roles
    order = ("executor", "planner", "replanner", "evaluator", "reflector", "router")
    assert [roles[role].name for role in order if role in roles] == expected.split()


def test_an_endpoint_needs_a_model():
    with pytest.raises(SettingsError, match=r"^MODEL:"):
        build_models(settings_from(f"OPENAI_BASE_URL={URL}\nMODEL_PLANNER=p"))


def test_each_address_takes_its_own_key():
    both = f"OPENAI_API_KEY=first\nTAOTOKEN_API_KEY=second\nTAOTOKEN_BASE_URL={URL}/tao\n"
    assert settings_from(both).endpoint == (f"{URL}/tao", "second")
    assert settings_from(f"{both}OPENAI_BASE_URL={URL}/").endpoint == (URL, "first")


@pytest.mark.parametrize(
    ("value", "count"), [("All", len(builtin_tools())), ("none", 0), ("Calculator, word_count", 2)]
)
def test_tools_limits_the_tools(value, count):
    assert len(list(build_tools(settings_from(f"TOOLS={value}")).registry())) == count


def test_keys_tokens_and_passwords_are_scrubbed():
    settings = settings_from(
        f"OPENAI_API_KEY={KEY}\nTELEGRAM_BOT_TOKEN=12:made-up-token\nTELEGRAM_PROXY=http://me:pass-w0rd@127.0.0.1:1"
    )
    scrubbed = scrubber(settings.secrets)(f"{KEY} bot12%3Amade-up-token pass-w0rd {settings!r}")
    assert not any(secret in scrubbed for secret in (KEY, "made-up-token", "pass-w0rd"))


@pytest.mark.parametrize("key", ["ollama", "lm-studio"])
def test_a_placeholder_key_does_not_garble_words(key):
    assert scrubber(settings_from(f"OPENAI_API_KEY={key}").secrets)(f"run {key}") == f"run {key}"
