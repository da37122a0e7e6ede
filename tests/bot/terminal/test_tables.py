import io

from bot.terminal.display import Display
from bot.views.chat_message import ChatMessage, Span

TABLE = "| Region | Sales |\n|---|---:|\n| **华东** | 38,410 |\n| [red]x[/red] | 7 |"
ANSWER = f"2*3*4\n\n{TABLE}\n\n```\n{TABLE}\n```"


class Terminal(io.StringIO):
    def isatty(self):
        return True


def shown(stream):
    Display(lambda: stream).show(ChatMessage.of(Span(ANSWER, "markdown")))
    return stream.getvalue()


def test_a_terminal_gets_aligned_columns_and_a_pipe_gets_the_markdown():
    text = shown(Terminal())
    assert "华东           38,410\n[red]x[/red]        7\n" in text
    assert text.startswith("2*3*4\n") and text.count(TABLE) == 1
    assert shown(io.StringIO()) == f"{ANSWER}\n"
