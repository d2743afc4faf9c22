"""List prices from genai-prices, and an organization's own. An unknown model has none."""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from functools import lru_cache
from typing import Any
from uuid import UUID

from django.db import transaction

from backend.accounts import audit
from backend.accounts.models import Member
from backend.accounts.people import require_admin
from backend.common.errors import Conflict
from backend.insights.usage.models import Price

# The context sizes past which some models cost more. Replies are added up between them.
TIER_STARTS = (128_000, 200_000, 272_000)
PRICES_MAX = 500
DOLLARS_MAX = 100_000
# What gateways and clouds add to a model's name.
_ROUTING = re.compile(r"^.*/|^(?:\w+\.)?anthropic\.|-v\d:\d$|@.*$")


@dataclass(frozen=True)
class Rates:
    """US dollars for a million tokens."""

    input: float
    output: float
    cache_read: float
    cache_write: float
    cache_write_hour: float


@lru_cache(maxsize=8192)
def list_rates(model: str, day: date, context_tokens: int) -> Rates | None:
    import genai_prices  # A quarter of a second, and its data is bundled: it fetches nothing.

    try:
        price = genai_prices.calc_price(
            genai_prices.Usage(input_tokens=1),
            _ROUTING.sub("", model),
            genai_request_timestamp=datetime.combine(day, time(12), UTC),
        ).model_price
    except (LookupError, ValueError):
        return None

    def rate(name: str, otherwise: float) -> float:
        listed: Any = getattr(price, f"{name}_mtok", None)
        if hasattr(listed, "tiers"):
            reached = [tier.price for tier in listed.tiers if context_tokens > tier.start]
            listed = (listed.base, *reached)[-1]
        return otherwise if listed is None else float(listed)

    plain = rate("input", 0)
    write = rate("cache_write", plain)
    rates = Rates(
        plain, rate("output", 0), rate("cache_read", plain), write, rate("cache_write_1h", write)
    )
    return rates if rates.input or rates.output else None


class PriceList:
    def __init__(self, organization_id: UUID) -> None:
        self._own = {
            own.model: Rates(
                own.input, own.output, own.cache_read, own.cache_write, own.cache_write
            )
            for own in Price.objects.filter(organization=organization_id)
        }

    def rates(self, model: str, day: date, context_tokens: int = 0) -> Rates | None:
        return self._own.get(model) or list_rates(model, day, context_tokens)


@transaction.atomic
def set_price(model: str, *, actor: Member, **dollars: float) -> None:
    require_admin(actor)
    prices = Price.objects.filter(organization=actor.organization_id)
    if prices.exclude(model=model).count() >= PRICES_MAX:
        raise Conflict(f"An organization can have {PRICES_MAX} prices. Remove one first.")
    price, _ = prices.update_or_create(
        organization=actor.organization, model=model, defaults=dollars
    )
    audit.record("price.set", actor=actor, subject=price, model=model, **dollars)


@transaction.atomic
def remove_price(model: str, *, actor: Member) -> None:
    require_admin(actor)
    for price in Price.objects.filter(organization=actor.organization_id, model=model):
        audit.record("price.removed", actor=actor, subject=price, model=model)
        price.delete()
