import socket

import pytest

from tests.fakes.openai_server import Fail, call


@pytest.fixture
def dead():
    """The address of a port on which nothing listens."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"127.0.0.1:{listener.getsockname()[1]}"


@pytest.fixture(autouse=True)
def obliging(ai):
    """Every model answers, and calls the tool that it is offered, unless its name says that it is missing."""

    def respond(body):
        if body["model"].startswith("missing"):
            return Fail(404, f"The model `{body['model']}` does not exist", "model_not_found")
        return call("ping", text="OK") if "tools" in body else "OK"

    ai.respond = respond
