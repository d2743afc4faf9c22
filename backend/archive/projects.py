"""Which project a session belongs to. The same labels always give the same name."""

import hashlib
import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet

from backend.accounts.models import Member
from backend.archive.models import Project, Session
from backend.common.errors import Conflict, NotFound
from backend.common.text import one_line, storable
from backend.transcripts.model import Facts

_REMOTE = re.compile(r"(?:[a-z+]+://)?(?:[^@/]*@)?([^:/\\]{2,})(?::\d+(?=/))?[:/]+(.+)", re.I)
# Where assistants make worktrees, which are often gone by the time that history is imported.
_WORKTREE = re.compile(r"/\.(?:claude/)?worktrees/[^/]+")


@dataclass(frozen=True)
class Identity:
    digest: str
    name: str


def _digest(text: str) -> str:
    return hashlib.sha256(storable(text).encode()).hexdigest()


def _label(labels: Mapping[str, Any], name: str) -> str:
    value = labels.get(name)
    return value[:4096] if isinstance(value, str) else ""


def _folder(labels: Mapping[str, Any], facts: Facts) -> str:
    root = _label(labels, "repository_root") or facts.repository_root
    folder = (root or _label(labels, "cwd") or facts.cwd).replace("\\", "/").rstrip("/")
    worktree = None if root else _WORKTREE.search(folder)
    return folder[: worktree.end()] if worktree else folder


def identify(labels: Mapping[str, Any], facts: Facts | None = None) -> Identity | None:
    facts = facts or Facts()
    address = _label(labels, "remote") or facts.remote[:4096]
    remote = None if address.startswith(("file:", ".")) else _REMOTE.fullmatch(address)
    folder = _WORKTREE.sub("", _folder(labels, facts))
    if remote:
        host, path = remote[1].lower(), remote[2].strip("/").lower().removesuffix(".git")
        key, name = f"{host}/{path}", path if host == "github.com" else f"{host}/{path}"
    elif key := _label(labels, "repository_id") or address or folder:
        base = _label(labels, "repository_name") or posixpath.basename(address or folder)
        name = f"{base.removesuffix('.git')}-{_digest(key)[:6]}"
    else:
        return None
    if part := _label(labels, "subproject"):
        key, name = f"{key}#{part}", f"{name}/{part}"
    return Identity(_digest(key), one_line(name, 300))


def project_for(organization_id: UUID, identity: Identity) -> Project:
    project, _ = Project.objects.get_or_create(
        organization_id=organization_id, identity=identity.digest, defaults={"name": identity.name}
    )
    return project.merged_into or project


def root_of(session: Session) -> str:
    """The folder that the session's paths are relative to."""
    return _folder(session.labels, session.facts)


def relative_path(path: str, root: str) -> str:
    """A path outside the root stays absolute."""
    path = posixpath.normpath(storable(path).replace("\\", "/"))
    if root and path.startswith(root + "/"):
        inside = path[len(root) :]
        worktree = _WORKTREE.match(inside)
        return inside[worktree.end() if worktree else 0 :].lstrip("/") or "."
    return path


def visible_projects(viewer: Member) -> QuerySet[Project]:
    return Project.objects.filter(id__in=Session.objects.visible_to(viewer).values("project"))


def access_projects(viewer: Member, name: str) -> list[Project]:
    """By full name, else by its last part: `shop` finds `acme/shop` and `shop-3fa2c1`."""
    name = storable(name).strip()[:300]
    visible = visible_projects(viewer)
    former = Project.objects.filter(organization=viewer.organization_id, name__iexact=name)
    found = list(visible.filter(Q(name__iexact=name) | Q(id__in=former.values("merged_into"))))
    found = found or list(visible.filter(name__iregex=rf"(^|/){re.escape(name)}(-[0-9a-f]{{6}})?$"))
    if not found:
        raise NotFound(
            f"No project that you can see is named {one_line(name, 80)!r}. "
            "Take a name from list_projects.",
            code="project_not_found",
        )
    return found


def project_to_manage(actor: Member, name: str) -> Project:
    """Exactly one. An admin may also name in full a project whose sessions they cannot read."""
    named = Project.objects.filter(organization=actor.organization_id, name=storable(name))
    found = list(named.filter(merged_into=None)) if actor.is_admin else []
    return only_project(found or access_projects(actor, name))


def only_project(found: list[Project]) -> Project:
    if len(found) > 1:
        names = ", ".join(project.name for project in found[:5])
        raise Conflict(f"Several projects match; give one of: {names}.", code="ambiguous_project")
    return found[0]


def project_at(viewer: Member, labels: Mapping[str, Any]) -> Project | None:
    """The project of the folder that a caller is working in. Creates nothing.

    Use it to filter, and show its name only with a session that the viewer may see.
    """
    identity = identify(labels)
    if identity is None:
        return None
    known = Project.objects.filter(organization=viewer.organization_id, identity=identity.digest)
    project = known.select_related("merged_into").first()
    return project and (project.merged_into or project)
