"""How encryption, erasure, scrubbing and export reach content that higher layers hold.

Apps register from their `stages.py`.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

from django.apps import apps
from django.db.models import Model, QuerySet

from backend.accounts.models import Member
from backend.archive.models import Derived, Project, Session
from backend.archive.models.fields import SealedField
from hooks_installer.redaction import Redactor

Reason = Literal["encrypted", "scrubbed", "erased"]
Purge = Callable[[Session, Reason], None]

_PURGES: list[Purge] = []


def on_purge(function: Purge) -> Purge:
    """Registers what removes a session's content from wherever it is not sealed, as in an index.

    It runs in the transaction that raises the epoch. After encryption and scrubbing, every stage
    runs again from the start. Sealed columns of `Derived` rows need no help.
    """
    _PURGES.append(function)
    return function


def purge(session: Session, reason: Reason) -> None:
    for function in _PURGES:
        function(session, reason)


def sealed_columns(session: Session) -> Iterator[tuple[QuerySet[Any], list[str]]]:
    """The session's rows of each table that holds sealed content, and those columns."""
    model: type[Model]
    for model in apps.get_models():
        names = [field.name for field in model._meta.fields if isinstance(field, SealedField)]
        if names and model is Session:
            yield Session.objects.filter(id=session.id), names
        elif names and issubclass(model, Derived):
            yield model._default_manager.filter(session=session), names


@dataclass(frozen=True)
class Keeper:
    """Holds what people stored by hand, which belongs to no session and which retention spares."""

    name: str
    erase: Callable[[QuerySet[Member], Project | None], int]  # By these authors; None: anywhere.
    scrub: Callable[[QuerySet[Member], Redactor], int]  # Returns the number of replacements.
    export: Callable[[Member], Iterator[dict[str, Any]]]
    restore: Callable[[Member, dict[str, Any]], None]  # One exported item; harmless to repeat.


KEEPERS: dict[str, Keeper] = {}
