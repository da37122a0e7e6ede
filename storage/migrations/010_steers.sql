CREATE TABLE steers (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    text TEXT NOT NULL,
    name TEXT NOT NULL, -- of who wrote it
    origin TEXT UNIQUE,
    late INTEGER NOT NULL DEFAULT 0 -- it missed the run's answer, and became a request of its own
);
CREATE INDEX steers_by_run ON steers (run, id);
