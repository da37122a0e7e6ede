"""What the core needs from storage, and the records that pass between them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

from core.events import (
    Answered,
    Event,
    FileKind,
    Lesson,
    LessonSource,
    Made,
    PastTurn,
    Precedent,
    Report,
    ToolOutcome,
    WaitKind,
)
from core.files.found import Passage as Passage
from core.files.found import Remark, Table

MODES = ("auto", "direct", "react", "plan", "reflect", "deep")
MAX_LESSON = 1000  # characters
Status = Literal["queued", "running", "waiting", "finished"]


@dataclass(frozen=True, kw_only=True)
class Request:
    text: str
    chat: str
    user: str
    topic: int = 0
    name: str = ""  # how the user is shown to the owner
    anonymous: bool = False  # sent in the name of a group or channel
    quote: str = ""  # forwarded or replied-to text: data, never instructions
    unread_attachment: bool = False
    files: tuple[str, ...] = ()  # the names of those sent with it
    chat_files: bool = True  # the chat's other files may be used too
    files_chat: str = ""  # the chat that holds its files, if that is not its own
    mode: str = "auto"
    language: str = "en"  # of the interface
    zone: str = "UTC"
    progress: str = "card"
    approve_plan: bool = False
    origin: str | None = None  # names the incoming message, so that a redelivery starts no second run
    message: int | None = None  # the chat message to reply to
    retry_of: int | None = None  # the first run of the same request; they share their effects
    switched: bool = False  # the user tried it again in this mode, unhappy with another's answer
    memory: bool = True
    memory_of: str | None = None  # the origin of a run whose lessons and precedents it gets, whatever was learnt since
    learn: bool = True  # without it, memory is read but not written
    conversation: bool = True
    attended: bool = True  # someone is there to answer and approve
    comparison: str | None = None  # names the runs that are shown side by side
    expected: str = ""  # the answer to score it against, which no model sees
    schedule: int | None = None  # the one that started it
    missed: float | None = None  # when it should have started, if it is late


@dataclass(frozen=True)
class RunRecord:
    id: int
    request: Request
    status: Status
    worker: str
    created: float
    mode: str
    stop_reason: str
    rating: int
    crashes: int  # in a row, with no event between them

    @property
    def family(self) -> int:
        return self.request.retry_of or self.id


@dataclass(frozen=True)
class Wait:
    id: int
    run: int
    about: WaitKind
    answer: Answered | None


@dataclass(frozen=True)
class ToolResult:
    outcome: ToolOutcome
    output: str
    sources: tuple[str, ...] = ()
    made: Made | None = None
    report: Report | None = None


@dataclass(frozen=True)
class Schedule:
    id: int
    request: Request
    wording: str  # when, as it was said
    spec: str
    due: float | None  # None while it is paused


@dataclass(frozen=True)
class Conversation:
    summary: str = ""
    since: int = 0  # the first run that the summary covers
    turns: tuple[PastTurn, ...] = ()


@dataclass(frozen=True)
class NewLesson:
    chat: str
    user: str
    source: LessonSource
    text: str
    about: str = ""  # the request that it was learnt from
    run: int | None = None
    key: str | None = None  # within the run, so that a replay adds nothing


@dataclass(frozen=True)
class Meaning:
    model: str
    vector: Sequence[float]
    close: float = 0.5  # the cosine from which another text counts as close to this one


@dataclass(frozen=True)
class Contents:
    kind: FileKind
    tables: tuple[Table, ...] = ()
    pages: int = 0
    characters: int = 0
    remarks: tuple[Remark, ...] = ()


@dataclass(frozen=True)
class Holder:
    chat: str
    topic: int
    user: str


@dataclass(frozen=True)
class StoredFile:
    id: int
    holder: Holder
    name: str
    path: Path  # alone in its folder, but for what was made from it
    size: int
    contents: Contents


class Runs(Protocol):
    async def create(self, request: Request, worker: str) -> RunRecord: ...
    async def get(self, run: int) -> RunRecord | None: ...
    async def by_origin(self, origin: str) -> RunRecord | None: ...
    async def unfinished(self, worker: str, chat: str | None = None) -> list[RunRecord]: ...
    async def set_status(self, run: int, status: Status) -> None: ...
    async def finish(self, run: RunRecord, events: Sequence[Event]) -> None: ...
    async def events(self, run: int) -> list[Event]: ...

    async def start(self, run: int) -> RunRecord | None:
        """Mark it as running. None if it has finished or is gone."""

    async def append(self, run: int, events: Sequence[tuple[Event, str]]) -> None: ...

    def encoded(self, event: Event) -> tuple[Event, str]:
        """The event as a later reader will see it, and as it is stored."""

    async def spent(self, user: str, since: float) -> tuple[int, float]:
        """Tokens and cost."""


class Lessons(Protocol):
    async def prove(self, lesson: int) -> None: ...
    async def recent(self, chat: str | None, limit: int, offset: int = 0) -> list[Lesson]: ...
    async def recall(self, chat: str, text: str, limit: int, meaning: Meaning | None = None) -> list[Lesson]: ...
    async def without_vector(self, chat: str, model: str, limit: int) -> dict[int, str]: ...
    async def set_vectors(self, meanings: Mapping[int, Meaning]) -> None: ...

    async def add(self, new: NewLesson, outside: Sequence[str] = ()) -> int | None:
        """The lesson, or the near-duplicate that it was merged into.

        None, and nothing is kept, if the chat is full or the text borrows from the `outside` texts of its run.
        """

    async def credit(self, run: int, lessons: Sequence[int], verdict: int) -> None:
        """Count the run as helped (1), harmed (-1) or neither, in place of whatever it counted as before."""


class Precedents(Protocol):
    async def drop(self, run: int) -> None: ...

    async def put(self, chat: str, precedent: Precedent, outside: Sequence[str] = ()) -> None:
        """Without its plan, if that borrows from the `outside` texts that the planner had read."""

    async def like(self, chat: str, text: str) -> list[Precedent]:
        """Newest first."""


class Schedules(Protocol):
    async def of(self, chat: str | None) -> list[Schedule]: ...
    async def delete(self, schedule: int) -> None: ...

    async def add(self, request: Request, wording: str, spec: str, due: float, limit: int) -> Schedule | None:
        """The one with the request's origin, if there is one. None if the chat already has `limit` others."""


class Conversations(Protocol):
    async def before(self, run: RunRecord, turns: int) -> Conversation: ...
    async def summarise(self, since: int, up_to: int, text: str) -> None: ...


class Files(Protocol):
    async def of(self, chat: str) -> list[StoredFile]:
        """Those that people sent, oldest first."""

    async def get(self, file: int) -> StoredFile | None: ...
    async def write(self, name: str, data: bytes) -> Path: ...
    async def discard(self, path: Path) -> None: ...
    async def opening(self, file: int, limit: int) -> list[Passage]: ...
    async def search(self, files: Sequence[int], query: str, limit: int) -> list[tuple[int, Passage]]: ...
    async def keep(self, holder: Holder, name: str, data: bytes, run: int | None = None) -> StoredFile: ...

    async def add(self, holder: Holder, path: Path, contents: Contents, passages: Sequence[Passage]) -> StoredFile:
        """It replaces the holder's own file of that name."""


class Waits(Protocol):
    async def open(self, run: int, key: str, about: WaitKind, expires: float) -> Wait | None:
        """Return the wait that already has this key, if there is one.

        None for a question while another is open, and for anything once a wait of the run has expired or been rejected.
        """

    async def resolve(self, wait: int, answer: Answered, origin: str | None) -> int | None:
        """Return the run to wake, or None if the wait was no longer open."""

    async def expire(self, worker: str) -> Sequence[int]:
        """Return the runs to wake."""


class Effects(Protocol):
    async def find(self, family: int, digest: str) -> ToolResult | None:
        """An effect that began and never ended has the outcome "unknown"."""

    async def begin(self, family: int, digest: str) -> bool:
        """True only once, and only when that is safely on disk."""

    async def end(self, family: int, digest: str, result: ToolResult) -> None: ...


class Store(Protocol):
    @property
    def outages(self) -> tuple[type[Exception], ...]:
        """The errors that may pass, such as a full disk."""

    def is_damage(self, error: BaseException) -> bool: ...
    @property
    def runs(self) -> Runs: ...
    @property
    def lessons(self) -> Lessons: ...
    @property
    def waits(self) -> Waits: ...
    @property
    def effects(self) -> Effects: ...
    @property
    def files(self) -> Files: ...
    @property
    def schedules(self) -> Schedules: ...
    @property
    def precedents(self) -> Precedents: ...
    @property
    def conversations(self) -> Conversations: ...
