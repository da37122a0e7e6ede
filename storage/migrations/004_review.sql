ALTER TABLE runs ADD COLUMN task TEXT NOT NULL DEFAULT 'unsure'; -- the kind of request, as the heuristics see it
ALTER TABLE runs ADD COLUMN model_calls INTEGER NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN seconds REAL NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN tools TEXT NOT NULL DEFAULT '[]'; -- [name, outcome] for each call
ALTER TABLE runs ADD COLUMN correct INTEGER; -- where the answer was known
ALTER TABLE runs ADD COLUMN succeeded INTEGER AS (stop_reason = 'done' AND rating >= 0 AND correct IS NOT 0);
UPDATE runs SET
    task = coalesce((
        SELECT json_extract(data, '$.reason') FROM events WHERE run = runs.id AND key = 'route1' AND kind = 'routed'
        AND json_extract(data, '$.reason') NOT IN ('chosen', 'router_model')
    ), task),
    model_calls = (SELECT count(*) FROM events WHERE run = runs.id AND kind = 'model_called'),
    seconds = (SELECT coalesce(max(json_extract(data, '$.at')), 0) FROM events WHERE run = runs.id),
    tools = (
        SELECT json_group_array(json_extract(data, '$.tool', '$.outcome')) FROM events
        WHERE run = runs.id AND kind = 'tool_finished'
    );
CREATE INDEX runs_by_mode ON runs (chat, mode, succeeded, id);
CREATE INDEX runs_by_member ON runs (chat, user, id);
CREATE INDEX runs_by_outcome ON runs (chat, succeeded, id);

-- Finished runs. The tags name a run's chat, user and mode, so that a search reads no other chat's entries.
CREATE VIRTUAL TABLE run_index USING fts5 (tags, words, tokenize = 'porter unicode61');
INSERT INTO run_index (rowid, tags, words)
SELECT id, tags(chat, user, mode), tokens(json_extract(request, '$.text'), json_extract(request, '$.quote'), answer)
FROM runs WHERE status = 'finished';
CREATE TRIGGER run_deleted AFTER DELETE ON runs BEGIN
    DELETE FROM run_index WHERE rowid = old.id;
END;

-- A button has room for a number, but not for the words of a search.
CREATE TABLE searches (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    chat TEXT NOT NULL,
    text TEXT NOT NULL,
    created REAL NOT NULL
);

-- What recent runs had spent when they were deleted: forgetting must not reset the daily caps.
CREATE TABLE past_spending (
    user TEXT NOT NULL,
    created REAL NOT NULL,
    tokens INTEGER NOT NULL,
    cost REAL NOT NULL
);
CREATE INDEX past_spending_by_user ON past_spending (user, created);

-- A trigger, so that an event is one statement: each trip to the connection's thread costs more than the write.
CREATE TRIGGER event_added AFTER INSERT ON events BEGIN
    UPDATE runs SET crashes = 0 WHERE id = new.run AND crashes;
    UPDATE runs SET mode = json_extract(new.data, '$.mode') WHERE new.kind = 'routed' AND id = new.run;
    UPDATE runs SET
        model_calls = model_calls + 1,
        cost = cost + json_extract(new.data, '$.cost'),
        tokens = tokens + coalesce(
            json_extract(new.data, '$.reply.input_tokens') + json_extract(new.data, '$.reply.output_tokens'), 0
        )
    WHERE new.kind = 'model_called' AND id = new.run;
END;

CREATE TRIGGER run_finished AFTER UPDATE OF status ON runs WHEN new.status = 'finished' BEGIN
    UPDATE waits SET open = 0 WHERE run = new.id;
END;
