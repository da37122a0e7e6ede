"""Showing each role's profile and window."""

from collections import defaultdict

from bot.app import build_models
from bot.settings import Settings, SettingsError
from bot.setup.findings import Finding
from bot.views.translator import Translator
from core.models.profiler import MAX_WINDOW


async def check_profiles(settings: Settings) -> tuple[list[Finding], int]:
    """Return a finding for each model with the roles that use it, and the executor's window."""
    try:
        models = build_models(settings)
    except SettingsError:  # the check of the model reports it
        return [], settings.context_tokens or MAX_WINDOW
    try:
        await models.ask_endpoint()
    finally:
        await models.close()

    roles_of: defaultdict[str, list[str]] = defaultdict(list)
    for role, model in models.roles.items():
        roles_of[model.name].append(role)
    if models.fallback:
        roles_of[models.fallback.name].append("fallback")

    t = Translator(settings.terminal_language)
    findings = []
    for name, roles in roles_of.items():
        profile = models.profile_of(name)
        size, source = t(f"profile.{profile.size}"), t(f"profile.{profile.window_source}")
        line = t("profile.line", roles=", ".join(roles), model=name, size=size, window=profile.window, source=source)
        findings.append(Finding("model", "ok", "profile", subject=line))
    return findings, models.profile("executor").window
