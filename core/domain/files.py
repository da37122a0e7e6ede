"""What reading a file finds. It imports nothing heavy, because each reading starts a process."""

from dataclasses import dataclass, field

KEPT_VERSIONS = 12  # uploads of one name, the latest included


@dataclass(frozen=True)
class Remark:
    """A note on a file, stored with it in every interface language. The model reads the English."""

    en: str
    zh: str
    others: dict[str, str] = field(default_factory=dict, hash=False)  # by language code

    def text(self, language: str) -> str:
        return {"zh": self.zh, **self.others}.get(language, self.en)


@dataclass(frozen=True)
class Column:
    name: str
    type: str  # DuckDB's
    values: str = ""  # their range, or the commonest
    unit: str = ""  # such as "$", "万元", "thousand €", "%", "h" for hours, or "mixed" for several
    unit_column: str = ""  # the added column that gives each row's unit, if they are mixed
    errors: str = ""  # its first few error cells, such as "B3 #REF!, B4 #N/A"


@dataclass(frozen=True)
class RowChoice:
    """Rows that were left out as totals, or that may be totals. The user decides whether they count."""

    lines: tuple[int, ...]  # the first few, as a spreadsheet program numbers them
    count: int
    example: str
    is_doubtful: bool  # such rows count until the user leaves them out
    is_counted: bool

    @property
    def is_reversed(self) -> bool:
        return self.is_counted != self.is_doubtful


@dataclass(frozen=True)
class Table:
    sheet: str  # empty unless the file holds several tables
    rows: int
    columns: tuple[Column, ...]
    remarks: tuple[Remark, ...] = ()  # rows set aside, and how anything ambiguous was read
    choices: tuple[RowChoice, ...] = ()
    page: int = 0  # on which a document's table starts
    title: str = ""  # its caption or heading there

    @property
    def dates(self) -> str:
        """The range of its first column of dates."""
        return next((column.values for column in self.columns if column.type in ("DATE", "TIMESTAMP")), "")


@dataclass(frozen=True)
class Passage:
    text: str
    page: int = 0  # 0 in a format that has no pages
    heading: str = ""


@dataclass(frozen=True)
class Mention:
    """A cell value that a request mentions."""

    column: str
    value: str
