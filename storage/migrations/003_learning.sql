ALTER TABLE lessons ADD COLUMN user TEXT NOT NULL DEFAULT '';
ALTER TABLE lessons ADD COLUMN source TEXT NOT NULL DEFAULT 'reflection';
ALTER TABLE lessons ADD COLUMN about TEXT NOT NULL DEFAULT ''; -- the request that it was learnt from
ALTER TABLE lessons ADD COLUMN helped INTEGER NOT NULL DEFAULT 0;
ALTER TABLE lessons ADD COLUMN harmed INTEGER NOT NULL DEFAULT 0;
UPDATE lessons SET (user, about) = (SELECT user, json_extract(request, '$.text') FROM runs WHERE id = run)
WHERE run IS NOT NULL;

-- Takes over from lesson_index, which could neither weigh words nor keep to one chat's entries.
CREATE TABLE lesson_terms (
    lesson INTEGER NOT NULL REFERENCES lessons ON DELETE CASCADE,
    chat TEXT NOT NULL,
    term TEXT NOT NULL,
    own INTEGER NOT NULL, -- from the lesson's text, not from its request
    weight REAL NOT NULL,
    share REAL NOT NULL, -- of the weight of all terms of that text
    PRIMARY KEY (lesson, own, term)
) WITHOUT ROWID;
INSERT INTO lesson_terms
SELECT lessons.id, chat, json_extract(value, '$[0]'), json_extract(value, '$[1]'), json_extract(value, '$[2]'),
    json_extract(value, '$[3]')
FROM lessons, json_each(lesson_entries(text, about));
CREATE INDEX lesson_terms_by_term ON lesson_terms (chat, term, weight, lesson);
CREATE TRIGGER lesson_request_erased AFTER UPDATE OF about ON lessons WHEN new.about = '' BEGIN
    DELETE FROM lesson_terms WHERE lesson = new.id AND NOT own;
END;
DROP TRIGGER lesson_deleted;
DROP TABLE lesson_index;

CREATE TABLE lesson_vectors (
    lesson INTEGER PRIMARY KEY REFERENCES lessons ON DELETE CASCADE,
    model TEXT NOT NULL,
    close REAL NOT NULL, -- the cosine from which a request is close to it
    vector BLOB NOT NULL -- of length 1, in little-endian 16-bit floats
);

-- What a run has added to the counts of the lessons that it used: 1 to helped, or with -1, to harmed.
ALTER TABLE runs ADD COLUMN credit INTEGER NOT NULL DEFAULT 0;

-- Runs whose mode or plan is worth following.
CREATE TABLE precedents (
    run INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    chat TEXT NOT NULL,
    size INTEGER NOT NULL, -- the number of its terms
    data TEXT NOT NULL
);
CREATE INDEX precedents_by_chat ON precedents (chat, run);
CREATE TABLE precedent_terms (
    chat TEXT NOT NULL,
    term TEXT NOT NULL,
    run INTEGER NOT NULL REFERENCES precedents ON DELETE CASCADE,
    PRIMARY KEY (chat, term, run)
) WITHOUT ROWID;
CREATE INDEX precedent_terms_by_run ON precedent_terms (run);

-- Of a conversation's turns from one run up to another. It goes when either does.
CREATE TABLE summaries (
    up_to INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    since INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    chat TEXT NOT NULL,
    topic INTEGER NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX summaries_by_topic ON summaries (chat, topic, up_to);
CREATE INDEX summaries_by_start ON summaries (since);

-- Someone was asked what was wrong with a run. The origin names their reply.
CREATE TABLE corrections (
    chat TEXT NOT NULL,
    topic INTEGER NOT NULL,
    user TEXT NOT NULL,
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    expires REAL NOT NULL,
    origin TEXT,
    PRIMARY KEY (chat, topic, user)
);
