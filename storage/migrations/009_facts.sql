-- The name of the person who wrote a lesson. In a group, a standing fact is shown with it.
ALTER TABLE lessons ADD COLUMN speaker TEXT NOT NULL DEFAULT '';
UPDATE lessons SET speaker = coalesce((
    SELECT json_extract(request, '$.name') FROM runs
    WHERE runs.chat = lessons.chat AND runs.user = lessons.user ORDER BY runs.id DESC LIMIT 1
), '') WHERE source != 'reflection' AND chat != user;
CREATE INDEX facts_by_chat ON lessons (chat, created) WHERE source = 'told';
