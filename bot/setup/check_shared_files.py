"""Checking that each file in SHARED_FILES can be read."""

from bot.app import shared_folder_of
from bot.settings import Settings, SettingsError
from bot.setup.findings import Finding
from core.files.remarks import UnreadableFile
from core.files.shared_folder import list_folder, read_entry


async def check_shared_files(settings: Settings) -> list[Finding]:
    try:
        folder = shared_folder_of(settings)
    except SettingsError as error:
        return [Finding("shared", "failure", "bad_setting", detail=error)]
    if folder is None:
        return []
    listing, read = list_folder(folder), 0
    for name, entry in listing.entries.items():
        try:
            await read_entry(entry)
            read += 1
        except UnreadableFile as error:
            listing.skipped[name] = error.why
    findings = [Finding("shared", "ok", "shared_ok", subject=folder, detail=read)]
    for name, why in listing.skipped.items():
        reason = why.text(settings.terminal_language)
        findings.append(Finding("shared", "warning", "shared_skipped", "SHARED_FILES", name, reason))
    return findings
