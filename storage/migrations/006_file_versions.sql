-- The uploads of one name in a chat are numbered. A number does not change when an older upload is deleted.
ALTER TABLE files ADD COLUMN version INTEGER NOT NULL DEFAULT 1;

-- When these bytes were first sent. Sending them again renews only `created`.
ALTER TABLE files ADD COLUMN sent REAL NOT NULL DEFAULT 0;
UPDATE files SET sent = created;
