CREATE TABLE runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    chat TEXT NOT NULL,
    topic INTEGER NOT NULL,
    user TEXT NOT NULL,
    origin TEXT UNIQUE,
    message INTEGER,
    request TEXT NOT NULL,
    worker TEXT NOT NULL,
    created REAL NOT NULL,
    status TEXT NOT NULL DEFAULT 'queued',
    crashes INTEGER NOT NULL DEFAULT 0,
    mode TEXT NOT NULL,
    stop_reason TEXT NOT NULL DEFAULT '',
    answer TEXT NOT NULL DEFAULT '',
    rating INTEGER NOT NULL DEFAULT 0,
    tokens INTEGER NOT NULL DEFAULT 0,
    cost REAL NOT NULL DEFAULT 0
);
CREATE INDEX runs_by_chat ON runs (chat, id);
CREATE INDEX runs_by_topic ON runs (chat, topic, id);
CREATE INDEX runs_by_message ON runs (chat, message);
CREATE INDEX runs_by_user ON runs (user, created);
CREATE INDEX runs_unfinished ON runs (worker, chat) WHERE status != 'finished';

CREATE TABLE events (
    id INTEGER PRIMARY KEY,
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    key TEXT NOT NULL,
    kind TEXT NOT NULL,
    data TEXT NOT NULL,
    UNIQUE (run, key, kind)
);

CREATE TABLE waits (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    key TEXT NOT NULL,
    about TEXT NOT NULL,
    expires REAL NOT NULL,
    open INTEGER NOT NULL DEFAULT 1,
    answer TEXT,
    origin TEXT UNIQUE,
    UNIQUE (run, key)
);
CREATE INDEX waits_open ON waits (expires) WHERE open;

CREATE TABLE effects (
    family INTEGER NOT NULL,
    digest TEXT NOT NULL,
    outcome TEXT NOT NULL DEFAULT 'unknown',
    output TEXT NOT NULL DEFAULT '',
    PRIMARY KEY (family, digest)
);

CREATE TABLE lessons (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    chat TEXT NOT NULL,
    run INTEGER REFERENCES runs ON DELETE CASCADE,
    key TEXT,
    text TEXT NOT NULL,
    proven INTEGER NOT NULL DEFAULT 0,
    created REAL NOT NULL,
    UNIQUE (run, key)
);
CREATE INDEX lessons_by_chat ON lessons (chat, id);
CREATE VIRTUAL TABLE lesson_index USING fts5 (terms, tokenize = 'porter unicode61');
CREATE TRIGGER lesson_deleted AFTER DELETE ON lessons BEGIN
    DELETE FROM lesson_index WHERE rowid = old.id;
END;

CREATE TABLE chat_settings (
    chat TEXT PRIMARY KEY,
    settings TEXT NOT NULL
);

-- Each row begins a conversation: the runs of one topic after this one. A queued or retried run needs the older rows.
CREATE TABLE conversations (
    chat TEXT NOT NULL,
    topic INTEGER NOT NULL,
    after_run INTEGER NOT NULL,
    PRIMARY KEY (chat, topic, after_run)
);

-- A group that Telegram upgraded keeps its first id here, and is reached at its new address.
CREATE TABLE moved_chats (
    chat TEXT PRIMARY KEY,
    address TEXT NOT NULL UNIQUE
);

CREATE TABLE people (
    user TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    role TEXT NOT NULL
);

CREATE TABLE invitations (
    digest TEXT PRIMARY KEY,
    role TEXT NOT NULL,
    expires REAL NOT NULL,
    used_by TEXT
);

-- The payload is cleared once the update is handled; the key stays to recognise a redelivery.
CREATE TABLE inbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    key TEXT NOT NULL UNIQUE,
    payload TEXT,
    run INTEGER,
    received REAL NOT NULL
);
CREATE INDEX inbox_pending ON inbox (id) WHERE payload IS NOT NULL;

-- The payload is cleared once it is sent or given up.
CREATE TABLE outbox (
    id INTEGER PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,
    chat TEXT NOT NULL,
    topic INTEGER NOT NULL,
    kind TEXT NOT NULL,
    run INTEGER,
    payload TEXT,
    message INTEGER,
    revision INTEGER NOT NULL DEFAULT 0,
    abandoned INTEGER NOT NULL DEFAULT 0,
    created REAL NOT NULL
);
CREATE INDEX outbox_pending ON outbox (chat) WHERE payload IS NOT NULL;
CREATE INDEX outbox_by_message ON outbox (chat, message);

CREATE TABLE cooldowns (
    chat TEXT PRIMARY KEY,
    until REAL NOT NULL
);
