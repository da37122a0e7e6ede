"""When a lesson stops being recalled. It stays stored and listed."""

import time

RETIRED_AFTER = 3  # runs that it harmed
UNPROVEN_LIFETIME = 90 * 86_400  # seconds for which a reflection that never helped is recalled


def is_retired(source: str, helped: int, harmed: int) -> bool:
    """A standing fact is never retired: only a person takes it back."""
    return source != "told" and harmed >= RETIRED_AFTER and harmed > helped


def is_active(source: str, proven: bool, helped: int, harmed: int, created: float) -> bool:
    """Return whether a lesson with these columns may be recalled. Queries call this as an SQL function."""
    if is_retired(source, helped, harmed):
        return False
    unproven = source == "reflection" and not proven and not helped
    return not unproven or created > time.time() - UNPROVEN_LIFETIME
