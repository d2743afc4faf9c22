"""Adds usage up. Sub-agents count under their parents, and copied history once."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any, TypedDict
from uuid import UUID

from django.db.models import Case, Q, QuerySet, Sum, When
from django.db.models.functions import Coalesce, TruncDate

from backend.archive.models import Reply, Session
from backend.archive.models.messages import CONTEXT_TOKENS
from backend.insights.usage.models import Activity
from backend.insights.usage.prices import TIER_STARTS, PriceList

KINDS = ("input", "output", "cache_read", "cache_write")


class Figures(TypedDict):
    sessions: int
    active_seconds: int
    input_tokens: int
    output_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int
    total_tokens: int
    estimated_cost_usd: float | None  # Of the priced tokens; None if there are only unpriced ones.
    unpriced_tokens: int


@dataclass(frozen=True)
class Slice:
    """What one session did with one model on one day."""

    day: date
    root_id: UUID
    owner_id: UUID
    project_id: UUID | None
    client: str
    model: str
    tokens: tuple[int, ...] = (0,) * len(KINDS)
    cost: float | None = 0
    active_seconds: int = 0


@dataclass
class Total:
    roots: set[UUID] = field(default_factory=set)
    tokens: list[int] = field(default_factory=lambda: [0] * len(KINDS))
    cost: float = 0
    unpriced_tokens: int = 0
    active_seconds: int = 0

    def add(self, part: Slice) -> None:
        self.roots.add(part.root_id)
        self.tokens = [a + b for a, b in zip(self.tokens, part.tokens, strict=True)]
        self.cost += part.cost or 0
        self.unpriced_tokens += sum(part.tokens) if part.cost is None else 0
        self.active_seconds += part.active_seconds

    def figures(self) -> Figures:
        total = sum(self.tokens)
        is_unpriced = bool(self.roots) and total == self.unpriced_tokens
        return Figures(
            sessions=len(self.roots),
            active_seconds=self.active_seconds,
            input_tokens=self.tokens[0],
            output_tokens=self.tokens[1],
            cache_read_tokens=self.tokens[2],
            cache_write_tokens=self.tokens[3],
            total_tokens=total,
            estimated_cost_usd=None if is_unpriced else round(self.cost, 6),
            unpriced_tokens=self.unpriced_tokens,
        )


_OF_SESSION = ("session__root", "session__owner", "session__root__project", "session__client")


def slices(
    organization_id: UUID,
    sessions: QuerySet[Session],
    between: tuple[datetime, datetime] | None = None,
) -> Iterator[Slice]:
    """Days are those of the active time zone. `between` includes its start and not its end."""
    owned = {"organization": organization_id, "session__in": sessions.values("id")}
    replies = Reply.objects.filter(**owned, copied=False)
    activity = Activity.objects.filter(**owned)
    if between:
        start, end = between
        undated = Q(at=None, session__started_at__gte=start, session__started_at__lt=end)
        replies = replies.filter(Q(at__gte=start, at__lt=end) | undated)
        activity = activity.filter(start__gte=start, start__lt=end)
    tiers = [When(total=False, context__gt=start, then=start + 1) for start in TIER_STARTS[::-1]]
    grouped: Iterable[tuple[Any, ...]] = (
        replies.alias(context=CONTEXT_TOKENS)
        .values_list(
            TruncDate(Coalesce("at", "session__started_at")),
            *_OF_SESSION,
            "model",
            Case(*tiers, default=0),
        )
        .annotate(*(Sum(f"{kind}_tokens") for kind in (*KINDS, "cache_write_hour")))
    )
    prices = PriceList(organization_id)
    for day, root, owner, project, client, model, context, *sums in grouped:
        *tokens, for_an_hour = map(int, sums)
        if any(tokens):
            cost = None
            if rates := prices.rates(model, day, context):
                dollars = sum(
                    n * getattr(rates, kind) for n, kind in zip(tokens, KINDS, strict=True)
                )
                cost = (dollars + for_an_hour * (rates.cache_write_hour - rates.cache_write)) / 1e6
            yield Slice(day, root, owner, project, client, model, tuple(tokens), cost)
    grouped = activity.values_list(TruncDate("start"), *_OF_SESSION, "session__model").annotate(
        Sum("seconds")
    )
    for day, root, owner, project, client, model, seconds in grouped:
        yield Slice(day, root, owner, project, client, model, active_seconds=seconds)


def total_of(parts: Iterable[Slice]) -> Figures:
    total = Total()
    for part in parts:
        total.add(part)
    return total.figures()


def session_usage(session: Session) -> Figures:
    """With its sub-agents. The caller has checked access."""
    return total_of(slices(session.organization_id, Session.objects.under(session)))
