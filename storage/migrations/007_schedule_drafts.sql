CREATE TABLE schedule_drafts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    chat TEXT NOT NULL,
    user TEXT NOT NULL,
    origin TEXT UNIQUE,
    request TEXT NOT NULL,
    wording TEXT NOT NULL, -- when, as it was said
    specs TEXT NOT NULL, -- a JSON list of the readings to choose from
    created REAL NOT NULL
);
CREATE INDEX schedule_drafts_by_person ON schedule_drafts (chat, user, id);
