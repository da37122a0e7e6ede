CREATE TABLE schedules (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    chat TEXT NOT NULL,
    origin TEXT UNIQUE,
    request TEXT NOT NULL,
    wording TEXT NOT NULL, -- when, as it was said
    spec TEXT NOT NULL,
    due REAL, -- NULL while it is paused
    created REAL NOT NULL
);
CREATE INDEX schedules_by_chat ON schedules (chat, id);
