"""Saved recipes. A name is unique in its chat, whatever its case."""

import sqlite3
import time

from pydantic import TypeAdapter

from core.domain.recipes import Recipe, StoredRecipe
from storage.database import SqlTable

_recipe = TypeAdapter(Recipe)


class RecipeTable(SqlTable):
    async def put(self, chat: str, user: str, name: str, recipe: Recipe) -> StoredRecipe:
        """Store the recipe. One that has the name already is kept as `replaced`."""
        (row,) = await self._db.execute(
            "INSERT INTO recipes (chat, user, name, folded_name, recipe, created) VALUES (?, ?, ?, ?, ?, ?)"
            " ON CONFLICT (chat, folded_name) DO UPDATE SET replaced = recipe, recipe = excluded.recipe RETURNING *",
            *(chat, user, name, name.casefold(), _recipe.dump_json(recipe).decode(), time.time()),
        )
        return _stored(row)

    async def of(self, chat: str) -> list[StoredRecipe]:
        return list(map(_stored, await self._db.execute("SELECT * FROM recipes WHERE chat = ? ORDER BY id", chat)))

    async def restore(self, recipe: int) -> None:
        """Put back the recipe that this one replaced."""
        sql = "UPDATE recipes SET recipe = replaced, replaced = NULL WHERE id = ? AND replaced IS NOT NULL"
        await self._db.execute(sql, recipe)

    async def delete(self, recipe: int) -> None:
        await self._db.execute("DELETE FROM recipes WHERE id = ?", recipe)


def _stored(row: sqlite3.Row) -> StoredRecipe:
    replaced = _recipe.validate_json(row["replaced"]) if row["replaced"] else None
    return StoredRecipe(
        row["id"], row["chat"], row["user"], row["name"], _recipe.validate_json(row["recipe"]), replaced
    )
