CREATE TABLE recipes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    chat TEXT NOT NULL,
    user TEXT NOT NULL,
    name TEXT NOT NULL,
    folded_name TEXT NOT NULL,
    recipe TEXT NOT NULL,
    replaced TEXT, -- the recipe that had this name before, for Undo
    created REAL NOT NULL,
    UNIQUE (chat, folded_name)
);
