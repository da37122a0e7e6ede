"""The Close button of a hand-over. The front end that relays its messages tells both sides."""

from bot.commands.context import AppContext, ButtonResult, Caller, parse_id


async def press_close(app: AppContext, caller: Caller, run: str, argument: str) -> ButtonResult:
    hand_over = await app.store.hand_overs.get(parse_id(run))
    if hand_over is None:
        return ButtonResult(caller.t("reply.closed"))
    if not (caller.is_owner or (caller.chat, caller.user) == (hand_over.chat, hand_over.user)):
        return ButtonResult(caller.t("reply.not_yours"))
    if hand_over.ending:
        return ButtonResult(caller.t("reply.closed"))
    await app.store.hand_overs.close_all_with(*hand_over.person)
    return ButtonResult()
