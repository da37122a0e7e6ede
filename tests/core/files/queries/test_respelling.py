"""Correcting a query to the table's own spelling."""

import random

import pytest

from core.domain.events import TableOutline
from core.domain.files import Mention
from core.files.queries.respelling import respelled

VALUES = ["São Paulo", "O'Hare (north)", "Lake Alder", "Lake Birch"]
TRIPS = TableOutline(
    "trips", 4, ("Time:", "Fee (EUR)", "Fee (USD)", "City"), mentions=tuple(Mention("City", v) for v in VALUES)
)


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ('SELECT "time" FROM trips', 'SELECT "Time:" FROM trips'),
        ('SELECT "Fee EUR" FROM trips', 'SELECT "Fee (EUR)" FROM trips'),
        ("WHERE City = 'sao paulo'", "WHERE City = 'São Paulo'"),
        ("WHERE City = 'O''Hare'", "WHERE City = 'O''Hare (north)'"),
        ("SELECT 1 ORDER BY a LIMIT 5 ORDER BY b LIMIT 1", "(SELECT 1 ORDER BY a LIMIT 5) ORDER BY b LIMIT 1"),
    ],
)
def test_what_can_mean_only_one_thing_is_written_out(written, expected):
    assert respelled(written, [TRIPS]) == expected


@pytest.mark.parametrize(
    "query",
    [
        'SELECT "Fee" FROM trips',
        "WHERE City = 'Lake'",
        "WHERE City LIKE '%paulo%'",
        "WHERE City = 'Oslo'",
        "SELECT * FROM (SELECT 1 LIMIT 5) ORDER BY 1",
    ],
)
def test_what_is_ambiguous_or_unknown_is_left(query):
    assert respelled(query, [TRIPS]) == query


def test_a_query_that_names_nothing_of_the_table_is_never_changed():
    rng = random.Random(1)
    for _ in range(500):
        query = "".join(rng.choices(["'", '"', "''", " ", "xq", "%", "(", "9"], k=rng.randrange(12)))
        assert respelled(query, [TRIPS]) == query
