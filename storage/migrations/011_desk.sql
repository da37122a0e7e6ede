-- Between a press of Reject and its reason: the answer that stands if none comes, and who may give one.
ALTER TABLE waits ADD COLUMN rejection TEXT;
ALTER TABLE waits ADD COLUMN rejecter TEXT;
CREATE INDEX waits_by_rejecter ON waits (rejecter) WHERE open;

-- A row outlives its deleted run only until both sides have been told.
CREATE TABLE hand_overs (
    run INTEGER PRIMARY KEY,
    chat TEXT NOT NULL,
    topic INTEGER NOT NULL,
    user TEXT NOT NULL,
    language TEXT NOT NULL,
    owner TEXT NOT NULL,
    active REAL NOT NULL,
    ending TEXT, -- NULL while it is open
    announced INTEGER NOT NULL DEFAULT 0 -- both sides have been told of the ending
);
CREATE INDEX hand_overs_current ON hand_overs (chat, user) WHERE NOT announced;

CREATE TRIGGER run_deleted_from_desk AFTER DELETE ON runs BEGIN
    DELETE FROM hand_overs WHERE run = old.id AND announced;
    UPDATE hand_overs SET ending = 'erased' WHERE run = old.id;
    UPDATE outbox SET payload = NULL WHERE payload IS NOT NULL AND run = old.id AND chat != old.chat;
END;
