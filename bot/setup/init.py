"""`thrice init`: questions, checks of the answers, and only then `.env`."""

import asyncio
import getpass
import os
import sys
from collections.abc import Callable, Coroutine, Mapping
from typing import Any

from pydantic import SecretStr, ValidationError

from bot.launch import BAD_USAGE, FAILURE, INTERRUPTED
from bot.secrets import scrubber
from bot.settings import BLANKS, ENV_FILE, Settings, SettingsError, load_settings
from bot.setup.check_model import check_model
from bot.setup.check_telegram import API_URL, TOKEN, check_telegram
from bot.setup.envfile import readable_values, with_changes, write_private
from bot.setup.findings import Finding, show
from bot.setup.network import host_of
from bot.setup.providers import PROVIDERS, list_models
from bot.terminal.display import printable
from bot.textfiles import BadFile, read_text
from bot.views.translator import Translator
from core.models.openai.address import OPENAI_URL

URL, KEY = "OPENAI_BASE_URL", "OPENAI_API_KEY"
CLEAR = "-"
NO_KEY = "not-needed"  # left blank, it would let a key meant for another provider go to this one
MODELS_SHOWN = 30


def init() -> int:
    t = Translator(_usable({})[0].terminal_language)
    try:
        interview = Interview(readable_values(_env_text(t)))
        t = interview.t
        interview.begin()
        interview.telegram()
        interview.model()
        write_private(ENV_FILE, with_changes(_env_text(t), interview.changes))
    except (EOFError, KeyboardInterrupt) as ending:
        print("\n" + t("init.abandoned"), file=sys.stderr)
        return FAILURE if isinstance(ending, EOFError) else INTERRUPTED
    except BadFile as error:
        print(error, file=sys.stderr)
        return BAD_USAGE
    except OSError as error:
        print(t("init.unwritable", path=ENV_FILE.absolute(), detail=error.strerror), file=sys.stderr)
        return FAILURE
    interview.conclude()
    return 0


class Interview:
    def __init__(self, saved: Mapping[str, str]) -> None:
        self._saved = {name: value for name, value in saved.items() if not os.environ.get(name, "").strip()}
        self.changes: dict[str, str] = {}
        self.t = Translator(self._settings.terminal_language)
        self._unsettled = False  # a value that failed its check was kept

    @property
    def _settings(self) -> Settings:
        return _usable({**self._saved, **self.changes})[0]

    def begin(self) -> None:
        """Other bad settings can wait, but in place of a bad address the checks would send a secret to the default."""
        self._say(self.t("init.welcome", path=ENV_FILE.absolute()))
        for name, problem in _usable(self._saved)[1].items():
            while name in (API_URL, URL, "TAOTOKEN_BASE_URL") and name not in self.changes:
                self._ask_for(name, self.t("init.bad_address", setting=name, detail=problem))

    def telegram(self) -> None:
        self._ask_for(TOKEN, self.t("init.token_again" if self._has_token else "init.token"))
        if self._has_token:
            self._settle(check_telegram)

    def model(self) -> None:
        before = self._settings.endpoint
        old_url, old_key = (before[0] or OPENAI_URL, before[1]) if before else ("", "")
        options = [*PROVIDERS, self.t("init.other"), self.t("init.local")]
        self._say("\n" + _numbered(options))
        question = self.t("init.provider_again", host=host_of(old_url)) if before else self.t("init.provider")
        while not (choice := _chosen(answer := self._read(question), options)) and (answer or not before):
            self._say(self.t("init.choose", count=len(options)))
        if choice == options[-1]:
            self.changes |= dict.fromkeys((URL, KEY, "TAOTOKEN_BASE_URL", "TAOTOKEN_API_KEY"), "")
            self._settle(check_model)
            return
        if choice in PROVIDERS:
            self.changes[URL] = PROVIDERS[choice]
        while choice == options[-2] and not (self._ask_for(URL, self.t("init.url")) and self.changes[URL]):
            pass
        url = self.changes.get(URL) or old_url
        if moved := url.rstrip("/") != old_url:
            self.changes |= {KEY: NO_KEY if old_key else "", "MODEL": ""}
        own_key = "TAOTOKEN_API_KEY" if self._settings.taotoken_base_url and not self._settings.openai_base_url else KEY
        self._ask_for(own_key, self.t("init.key" if moved or not old_key else "init.key_again"))
        self._choose_model(url)
        self._settle(check_model)

    def conclude(self) -> None:
        self._say("\n" + self.t("init.written", path=ENV_FILE.absolute()))
        for name, value in self.changes.items():
            if os.environ.get(name, "").strip() not in ("", value):
                self._say(self.t("init.overridden", setting=name))
        try:
            load_settings()
        except (SettingsError, BadFile) as error:
            self._say(self.t("init.still_bad", detail=error))
            self._unsettled = True
        step = "doctor" if self._unsettled else "run" if self._has_token else "chat"
        self._say(self.t(f"init.next_{step}"))

    @property
    def _has_token(self) -> bool:
        return bool(self._settings.telegram_bot_token.get_secret_value())

    def _choose_model(self, url: str) -> None:
        _, key = self._settings.endpoint or ("", "")
        known = offered = asyncio.run(list_models(url, key))
        previous = ""
        current = self._settings.model or self._settings.model_executor
        while True:
            shown = offered[:MODELS_SHOWN]
            if shown:
                self._say(_numbered(shown))
                self._say(self.t("init.listed", shown=len(shown), count=len(known)))
            answer = self._read(self.t("init.model_again", model=current) if current else self.t("init.model"))
            if not answer and current:
                return
            chosen = _chosen(answer, shown) or answer
            matches = [name for name in known if answer.lower() in name.lower()]
            # Part of a name narrows the list. Typed twice, it is taken as it stands: lists leave out aliases.
            if answer and (chosen in known or not matches or answer == previous):
                self.changes["MODEL"] = chosen
                return
            offered, previous = matches, answer

    def _settle(self, check: Callable[[Settings], Coroutine[Any, Any, list[Finding]]]) -> None:
        """Check, and check again after each correction."""
        kept: set[str] = set()
        while True:
            self._say(self.t("doctor.checking"))
            findings = asyncio.run(check(self._settings))
            show(findings, self._settings)
            failed = [found.setting for found in findings if found.level == "failure"]
            for name in failed:
                if name.lower() in Settings.model_fields and name not in kept:
                    if self._ask_for(name, self.t("init.correct", setting=name)):
                        break
                    kept.add(name)
            else:
                self._unsettled |= bool(failed)
                return

    def _ask_for(self, name: str, question: str) -> bool:
        """Whether there was an answer."""
        hidden = Settings.model_fields[name.lower()].annotation is SecretStr
        while answer := self._read(question, hidden=hidden):
            value = "" if answer == CLEAR else answer
            if not (problem := _usable({name: value})[1].get(name)):
                self.changes[name] = value
                return True
            self._say(f"{name}: {problem}")
        return False

    def _read(self, question: str, *, hidden: bool = False) -> str:
        if sys.stdin.isatty():
            return (getpass.getpass if hidden else input)(f"{question} ").strip(BLANKS)
        self._say(question)
        if not (line := getattr(sys.stdin, "buffer", sys.stdin).readline()):
            raise EOFError
        return (line.decode(errors="replace") if isinstance(line, bytes) else line).strip(BLANKS)

    def _say(self, text: str) -> None:
        print(printable(scrubber(self._settings.secrets)(text)), flush=True)


def _usable(values: Mapping[str, str]) -> tuple[Settings, dict[str, str]]:
    """Settings with each bad value at its default, and what was wrong with those. MCP servers play no part here."""
    given: dict[str, Any] = {name.lower(): value for name, value in values.items()} | {"mcp_config": ""}
    given = {name: value for name, value in given.items() if name in Settings.model_fields}
    try:
        return Settings(**given), {}
    except ValidationError as error:
        problems = {str(each["loc"][0]).upper(): each["msg"].removeprefix("Value error, ") for each in error.errors()}
    given.update((name.lower(), "") for name in problems)
    return Settings(**given), problems


def _env_text(t: Translator) -> str:
    if ENV_FILE.is_dir():
        raise BadFile(t("init.folder", path=ENV_FILE.absolute()))
    return read_text(ENV_FILE) if ENV_FILE.exists() else ""


def _numbered(options: list[str]) -> str:
    return "\n".join(f"{number:3}  {option}" for number, option in enumerate(options, 1))


def _chosen(answer: str, options: list[str]) -> str:
    """By number, in full-width digits too, or by name."""
    if answer.isdecimal() and len(answer) < 4 and 1 <= int(answer) <= len(options):
        return options[int(answer) - 1]
    return next((option for option in options if option.lower() == answer.lower()), "")
