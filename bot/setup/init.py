"""`thrice init`: asks for the main settings, checks them, and then writes `.env`."""

import asyncio
import getpass
import os
import sys
from collections.abc import Callable, Coroutine, Mapping
from typing import Any

from pydantic import SecretStr, ValidationError

from bot.launch import BAD_USAGE, FAILURE, INTERRUPTED
from bot.owner_files import BadFile, read_text
from bot.secrets import scrubber
from bot.settings import BLANKS, ENV_FILE, Settings, SettingsError, load_settings
from bot.setup.check_model import check_model
from bot.setup.check_telegram import API_URL, TOKEN, check_telegram
from bot.setup.envfile import readable_values, with_changes, write_private
from bot.setup.findings import Finding, show
from bot.setup.network import host_of
from bot.setup.providers import PROVIDERS, list_models
from bot.terminal.display import printable
from bot.views.translator import Translator
from core.models.openai.address import OPENAI_URL

URL, KEY = "OPENAI_BASE_URL", "OPENAI_API_KEY"
CLEAR = "-"
NO_KEY = "not-needed"  # left blank, it would let a key meant for another provider go to this one
MODELS_SHOWN = 30


def init() -> int:
    t = Translator(_parse_settings({})[0].terminal_language)
    try:
        wizard = SetupWizard(readable_values(_env_text(t)))
        t = wizard.t
        wizard.begin()
        wizard.telegram()
        wizard.model()
        write_private(ENV_FILE, with_changes(_env_text(t), wizard.changes))
    except (EOFError, KeyboardInterrupt) as error:
        print("\n" + t("init.abandoned"), file=sys.stderr)
        return FAILURE if isinstance(error, EOFError) else INTERRUPTED
    except BadFile as error:
        print(error, file=sys.stderr)
        return BAD_USAGE
    except OSError as error:
        print(t("init.unwritable", path=ENV_FILE.absolute(), detail=error.strerror), file=sys.stderr)
        return FAILURE
    wizard.conclude()
    return 0


class SetupWizard:
    def __init__(self, saved: Mapping[str, str]) -> None:
        self._saved = {name: value for name, value in saved.items() if not os.environ.get(name, "").strip()}
        self.changes: dict[str, str] = {}
        self.t = Translator(self._settings.terminal_language)
        self._has_failure = False  # a value that failed its check was kept

    @property
    def _settings(self) -> Settings:
        return _parse_settings({**self._saved, **self.changes})[0]

    def begin(self) -> None:
        """Greet, and have invalid URLs corrected first: otherwise the checks would send a secret to the default URL."""
        self._say(self.t("init.welcome", path=ENV_FILE.absolute()))
        for name, problem in _parse_settings(self._saved)[1].items():
            while name in (API_URL, URL, "TAOTOKEN_BASE_URL") and name not in self.changes:
                self._ask_for(name, self.t("init.bad_address", setting=name, detail=problem))

    def telegram(self) -> None:
        self._ask_for(TOKEN, self.t("init.token_again" if self._has_token else "init.token"))
        if self._has_token:
            self._check_and_correct(check_telegram)

    def model(self) -> None:
        old_url, old_key = "", ""
        if endpoint := self._settings.endpoint:
            old_url, old_key = endpoint[0] or OPENAI_URL, endpoint[1]
        other, local = self.t("init.other"), self.t("init.local")
        choice = self._choose_provider([*PROVIDERS, other, local], old_url)
        if choice == local:
            self.changes |= dict.fromkeys((URL, KEY, "TAOTOKEN_BASE_URL", "TAOTOKEN_API_KEY"), "")
        else:
            if choice in PROVIDERS:
                self.changes[URL] = PROVIDERS[choice]
            while choice == other and not (self._ask_for(URL, self.t("init.url")) and self.changes[URL]):
                pass
            url = self.changes.get(URL) or old_url
            if url.rstrip("/") != old_url:  # the old key and model belong to another provider
                self.changes |= {KEY: NO_KEY if old_key else "", "MODEL": ""}
                old_key = ""
            key_setting = f"{self._settings.endpoint_prefix}_API_KEY"
            self._ask_for(key_setting, self.t("init.key_again" if old_key else "init.key"))
            self._choose_model(url)
        self._check_and_correct(check_model)

    def conclude(self) -> None:
        self._say("\n" + self.t("init.written", path=ENV_FILE.absolute()))
        for name, value in self.changes.items():
            if os.environ.get(name, "").strip() not in ("", value):
                self._say(self.t("init.overridden", setting=name))
        try:
            load_settings()
        except (SettingsError, BadFile) as error:
            self._say(self.t("init.still_bad", detail=error))
            self._has_failure = True
        start = "init.next_run" if self._has_token else "init.next_chat"
        self._say(self.t("init.next_doctor" if self._has_failure else start))

    @property
    def _has_token(self) -> bool:
        return bool(self._settings.telegram_bot_token.get_secret_value())

    def _choose_provider(self, options: list[str], old_url: str) -> str:
        """Return the chosen option, or "" to keep the current endpoint."""
        self._say("\n" + _numbered(options))
        question = self.t("init.provider_again", host=host_of(old_url)) if old_url else self.t("init.provider")
        while True:
            answer = self._read(question)
            choice = _chosen(answer, options)
            if choice or (old_url and not answer):
                return choice
            self._say(self.t("init.choose", count=len(options)))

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

    def _check_and_correct(self, check: Callable[[Settings], Coroutine[Any, Any, list[Finding]]]) -> None:
        """Run a check, offer to correct each failing setting, and run it again after a correction."""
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
                self._has_failure |= bool(failed)
                return

    def _ask_for(self, name: str, question: str) -> bool:
        """Ask for a setting until its value is valid. Return False if the answer is empty."""
        hidden = Settings.model_fields[name.lower()].annotation is SecretStr
        while answer := self._read(question, hidden=hidden):
            value = "" if answer == CLEAR else answer
            if not (problem := _parse_settings({name: value})[1].get(name)):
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


def _parse_settings(values: Mapping[str, str]) -> tuple[Settings, dict[str, str]]:
    """Return the settings with invalid values at their defaults, and the error of each. MCP_CONFIG is ignored."""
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
    """Return the option with this number or name, or "" if there is none."""
    if answer.isdecimal() and len(answer) < 4 and 1 <= int(answer) <= len(options):
        return options[int(answer) - 1]
    return next((option for option in options if option.lower() == answer.lower()), "")
