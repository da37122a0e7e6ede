ALTER TABLE runs ADD COLUMN unverified TEXT NOT NULL DEFAULT '[]';

-- The bytes are in files/<folder>/<name>, beside the database.
CREATE TABLE files (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    chat TEXT NOT NULL,
    topic INTEGER NOT NULL,
    user TEXT NOT NULL,
    name TEXT NOT NULL,
    kind TEXT NOT NULL,
    folder TEXT NOT NULL UNIQUE,
    size INTEGER NOT NULL,
    contents TEXT NOT NULL,
    run INTEGER REFERENCES runs ON DELETE CASCADE, -- the one that made it
    after_run INTEGER NOT NULL, -- the last one before it arrived
    ready INTEGER NOT NULL DEFAULT 0, -- all of its passages are stored
    created REAL NOT NULL
);
CREATE INDEX files_by_chat ON files (chat, id);
CREATE INDEX files_by_run ON files (run) WHERE run IS NOT NULL;

CREATE TABLE passages (
    id INTEGER PRIMARY KEY,
    file INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
    page INTEGER NOT NULL,
    heading TEXT NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX passages_by_file ON passages (file, id);
CREATE VIRTUAL TABLE passage_index USING fts5 (terms, tokenize = 'porter unicode61');
CREATE TRIGGER passage_deleted AFTER DELETE ON passages BEGIN
    DELETE FROM passage_index WHERE rowid = old.id;
END;
