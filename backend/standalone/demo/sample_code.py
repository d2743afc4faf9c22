"""The files and command output of the sample team's two made-up repositories."""

WEBHOOKS = '''\
"""Receives payment events from the provider."""

import hashlib
import hmac
import logging

from fastapi import APIRouter, Depends, HTTPException, Request

from orders.db import Session, get_session
from orders.fulfilment import reserve_stock, schedule_pickup
from orders.models import Order, OrderState, Payment
from orders.settings import settings

log = logging.getLogger(__name__)
router = APIRouter(prefix="/webhooks")


def verify_signature(body: bytes, signature: str) -> None:
    expected = hmac.new(settings.webhook_key, body, hashlib.sha256).hexdigest()
    if not hmac.compare_digest(expected, signature):
        raise HTTPException(status_code=400, detail="Bad signature")


@router.post("/payments")
async def payment_event(request: Request, db: Session = Depends(get_session)) -> dict:
    body = await request.body()
    verify_signature(body, request.headers.get("X-Signature", ""))
    event = await request.json()
    order = db.get(Order, event["order_id"])
    if order is None:
        log.warning("Payment for unknown order %s", event["order_id"])
        return {"ignored": True}
    db.add(Payment(order=order, event_id=event["id"], cents=event["amount"]))
    order.state = OrderState.PAID
    reserve_stock(db, order)
    schedule_pickup(db, order)
    db.commit()
    return {"ok": True}
'''

PRICING = '''\
"""Prices a rental: the hourly rate, the daily cap, discounts and tax."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal

from orders.models import Bike, Coupon, Station

GRACE = timedelta(minutes=5)
DEPOSIT_CENTS = 5000


@dataclass(frozen=True)
class Quote:
    rental_cents: int
    discount_cents: int
    tax_cents: int

    @property
    def total_cents(self) -> int:
        return self.rental_cents - self.discount_cents + self.tax_cents


def billable_hours(start: datetime, end: datetime) -> int:
    elapsed = end - start - GRACE
    return max(1, -(-elapsed // timedelta(hours=1)))


def quote(bike: Bike, station: Station, hours: int, coupon: Coupon | None) -> Quote:
    days, extra = divmod(hours, 24)
    rental = days * bike.daily_cents + min(extra * bike.hourly_cents, bike.daily_cents)
    discount = int(rental * coupon.rate) if coupon else 0
    tax = int(Decimal(rental) * station.tax_rate)
    return Quote(rental, discount, tax)
'''

CHECKOUT = """\
import { useEffect, useState } from "react";
import { useNavigate } from "react-router";
import { createOrder, fetchQuote, type Quote } from "../api/orders";
import { useCart } from "../cart/useCart";
import { Button, ErrorNote, Money, Spinner } from "../ui";

export function Checkout() {
  const cart = useCart();
  const navigate = useNavigate();
  const [quote, setQuote] = useState<Quote>();
  const [error, setError] = useState<string>();

  useEffect(() => {
    fetchQuote(cart.items, cart.coupon).then(setQuote);
  }, [cart.items, cart.coupon]);

  async function pay() {
    try {
      const order = await createOrder(cart.items, cart.coupon);
      navigate(`/orders/${order.id}/pay`);
    } catch (cause) {
      setError(String(cause));
    }
  }

  if (!quote) return <Spinner label="Working out the price" />;
  return (
    <section aria-labelledby="checkout-title">
      <h1 id="checkout-title">Checkout</h1>
      <Money cents={quote.totalCents} />
      {error && <ErrorNote>{error}</ErrorNote>}
      <Button onClick={pay}>Pay now</Button>
    </section>
  );
}
"""

MISSING_COLUMN = """\
E   psycopg.errors.UndefinedColumn: column orders.pickup_station_id does not exist
E   LINE 1: SELECT orders.id, orders.state, orders.pickup_station_id FROM orders
FAILED tests/test_orders.py::test_create_order - psycopg.errors.UndefinedColumn
1 failed in 0.84s"""

PORT_IN_USE = """\
> storefront@2.4.0 e2e
> playwright test

Error: listen EADDRINUSE: address already in use 127.0.0.1:5173
Error: Process from config.webServer was not able to start. Exit code: 1"""

_AREAS = ("orders", "pricing", "stations", "refunds", "coupons", "webhooks", "fleet", "riders")
_VERBS = ("create", "cancel", "list", "update", "export")
_CASES = ("succeeds", "needs_sign_in", "rejects_bad_input", "is_idempotent", "handles_no_rows")


def pytest_run(failure: str = "") -> str:
    names = [f"tests/test_{a}.py::test_{v}_{c}" for a in _AREAS for v in _VERBS for c in _CASES]
    lines = [f"{name} PASSED [{100 * n // len(names):3}%]" for n, name in enumerate(names, 1)]
    verdict = f"{'1 failed, ' if failure else ''}{len(names)} passed in 11.42s"
    head = ["===== test session starts =====", f"collected {len(names) + bool(failure)} items", ""]
    return "\n".join([*head, *lines, failure, f"===== {verdict} ====="])


def vitest_run() -> str:
    lines = [
        f" ✓ src/{area}/{area}.test.tsx > {verb} > {case.replace('_', ' ')} {3 + len(case)}ms"
        for area in _AREAS
        for verb in _VERBS
        for case in _CASES[:4]
    ]
    return "\n".join([*lines, "", " Test Files  8 passed (8)", f"      Tests  {len(lines)} passed"])
