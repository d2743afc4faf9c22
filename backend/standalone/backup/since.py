"""Keeps, across a restore, the erasures and revocations made since the backup.

What belongs to a session goes back to the backup, unless the session has since been erased or
rewritten. All else (people, keys, policies, grants, the audit log) stays as it is now. The rows of
now are in the schema ASIDE. Which is which is read from the models, so a new table needs no code.
"""

from typing import Any, TypeAlias

from django.apps import apps
from django.db import models

from backend.archive.models import Session
from backend.standalone.backup.tables import ASIDE, columns, listed, query, quote, without_triggers

# These belong to a session, but one that is gone was revoked.
GRANTS = ("archive.Share", "archive.OutsideLink")

Link: TypeAlias = "models.ForeignKey[Any, Any]"


@without_triggers()  # The audit log refuses to be replaced.
def keep_changes() -> int:
    """Returns the number of the backup's sessions that stay erased."""
    backed_up = set(Session.objects.roots().values_list("id", flat=True))
    query(
        f"""
        CREATE TABLE {ASIDE}.changed_roots AS
        SELECT old.root_id FROM archive_session old
        JOIN {ASIDE}.archive_tombstone USING (owner_id, client, source_id)
        UNION
        SELECT new.root_id FROM {ASIDE}.archive_session new LEFT JOIN archive_session old USING (id)
        WHERE new.epoch > coalesce(old.epoch, 0)
        """
    )
    every = [model for model in apps.get_models(include_auto_created=True) if _has_table(model)]
    names = columns()
    # Children first, while their parents still say which session they belong to.
    for model in sorted(every, key=lambda model: -len(_path_to_session(model))):
        table, fields = quote(model._meta.db_table), listed(names[model._meta.db_table])
        query(f"DELETE FROM {table} WHERE {_stays_as_now(model, '')}")
        query(
            f"INSERT INTO {table} ({fields}) SELECT {fields} FROM {ASIDE}.{table}"
            f" WHERE {_stays_as_now(model, f'{ASIDE}.')}"
        )
    while sum(_drop_dangling(link) for model in every for link in _links(model)):
        pass
    return len(backed_up - set(Session.objects.roots().values_list("id", flat=True)))


def _has_table(model: type[models.Model]) -> bool:
    return model._meta.managed and not model._meta.proxy


def _links(model: type[models.Model]) -> list[Link]:
    links = [field for field in model._meta.local_fields if isinstance(field, models.ForeignKey)]
    return [link for link in links if link.remote_field.on_delete is not models.DO_NOTHING]


def _parent(link: Link) -> type[models.Model]:
    return link.target_field.model


def _path_to_session(model: type[models.Model], seen: tuple[type, ...] = ()) -> list[Link]:
    """The fewest links through which erasing a session deletes this model's rows."""
    if model is Session or model in seen:
        return []
    paths = [
        [link, *rest]
        for link in _links(model)
        if link.remote_field.on_delete is models.CASCADE
        and ((rest := _path_to_session(_parent(link), (*seen, model))) or _parent(link) is Session)
    ]
    return min(paths, key=len, default=[])


def _stays_as_now(model: type[models.Model], schema: str) -> str:
    """An SQL condition on the model's table in `schema`."""
    if model is Session:
        return f"root_id IN (SELECT * FROM {ASIDE}.changed_roots)"
    if model._meta.label in GRANTS or not (path := _path_to_session(model)):
        return "true"
    link, parent = path[0], _parent(path[0])
    column = quote(link.column)
    parents = (
        f"SELECT {quote(link.target_field.column)} FROM {schema}{quote(parent._meta.db_table)}"
    )
    return f"({column} IS NULL OR {column} IN ({parents} WHERE {_stays_as_now(parent, schema)}))"


def _drop_dangling(link: Link) -> int:
    """Does to rows whose parent is gone what deleting that parent would have done."""
    table, column = quote(link.model._meta.db_table), quote(link.column)
    parent = f"{quote(_parent(link)._meta.db_table)} parent"
    same = f"parent.{quote(link.target_field.column)} = {table}.{column}"
    dangling = f"{column} IS NOT NULL AND NOT EXISTS (SELECT FROM {parent} WHERE {same})"
    if link.remote_field.on_delete is models.SET_NULL:
        query(f"UPDATE {table} SET {column} = NULL WHERE {dangling}")
        return 0
    return len(query(f"DELETE FROM {table} WHERE {dangling} RETURNING 1"))
