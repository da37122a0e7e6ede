-- The indexes now hold Chinese in one script. Only text outside ASCII, which has more bytes than characters, can change.
INSERT OR REPLACE INTO passage_index (rowid, terms)
SELECT passages.id, passage_terms(name, heading, text) FROM passages JOIN files ON files.id = passages.file
WHERE length(name || heading || text) != length(CAST(name || heading || text AS BLOB));

UPDATE run_index SET words = coalesce((
    SELECT tokens(json_extract(request, '$.text'), json_extract(request, '$.quote'), answer) FROM runs
    WHERE runs.id = run_index.rowid
), words) WHERE length(words) != length(CAST(words AS BLOB));

DELETE FROM lesson_terms
WHERE lesson IN (SELECT id FROM lessons WHERE length(text || about) != length(CAST(text || about AS BLOB)));
INSERT INTO lesson_terms
SELECT lessons.id, chat, json_extract(value, '$[0]'), json_extract(value, '$[1]'), json_extract(value, '$[2]'),
    json_extract(value, '$[3]')
FROM lessons, json_each(lesson_entries(text, about)) WHERE length(text || about) != length(CAST(text || about AS BLOB));

DELETE FROM precedent_terms;
INSERT INTO precedent_terms
SELECT chat, value, run FROM precedents, json_each(precedent_entries(json_extract(data, '$.request')));
UPDATE precedents SET size = (SELECT count(*) FROM precedent_terms WHERE precedent_terms.run = precedents.run);
