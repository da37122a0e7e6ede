"""What recipes and watches keep of earlier runs. It travels in the request, so a resume or a retry sees the same."""

from dataclasses import dataclass
from typing import Literal

from core.domain.messages import Json

SILENT = "[SILENT]"  # the answer of a watch that has nothing to tell

ColumnKind = Literal["number", "date", "any"]


@dataclass(frozen=True)
class SavedCall:
    tool: str
    arguments: Json


@dataclass(frozen=True)
class SavedTable:
    """A table as it was when saved calls read it."""

    name: str
    file: int
    columns: tuple[str, ...]
    needed: dict[str, ColumnKind]  # the columns that the calls use
    is_earlier: bool = False  # an earlier version of its file
    other_names: tuple[str, ...] = ()  # under which a follow-up to a recipe's run read it


@dataclass(frozen=True)
class Recipe:
    request: str  # with its follow-ups, one a line
    calls: tuple[SavedCall, ...] = ()
    tables: tuple[SavedTable, ...] = ()  # the newest upload first
    written_files: tuple[str, ...] = ()  # the suffixes of files that are made from the answer
    attachment: str = ""  # "document" or "picture", if the request came with one
    quote: str = ""
    run: int = 0  # that it was saved from, which may be gone


@dataclass(frozen=True)
class StoredRecipe:
    id: int
    chat: str
    user: str
    name: str
    recipe: Recipe
    replaced: Recipe | None  # the one that had this name before


@dataclass(frozen=True)
class ChangedColumn:
    """A needed column that an upload no longer has as it was."""

    file: str
    column: str
    how: Literal["missing", "renamed", "number", "date"]  # the last two: what it no longer holds
    new_name: str = ""


@dataclass(frozen=True)
class Binding:
    """The uploads that stand in for saved tables."""

    tables: dict[str, str]  # saved name → today's name
    files: tuple[str, ...] = ()
    newest_file: int = 0
    changes: tuple[ChangedColumn, ...] = ()
    passed_over: str = ""  # a newer upload, whose columns are too different


@dataclass(frozen=True)
class RecipeRun:
    name: str
    recipe: Recipe
    binding: Binding
    adds_request: bool = False  # the user asked for more than the saved calls can give
    no_new_file: bool = False  # since its schedule last fired


@dataclass(frozen=True)
class LookUp:
    call: SavedCall
    digest: str = ""  # of the result that a model last saw; empty if none has
    excerpt: str = ""  # of that result


@dataclass(frozen=True)
class Watch:
    """What a watch's firing knows of those before it."""

    look_ups: tuple[LookUp, ...] = ()
    tables: tuple[SavedTable, ...] = ()
    outdated: bool = False  # the look-ups name an older upload or another day, so they are not repeated
    told: str = ""  # the last message that it sent
    failing: bool = False  # the last firing failed, and the user knows
