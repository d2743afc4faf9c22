"""The sample team's last few days: the sessions that the demo finds, and some wasteful habits."""

from collections.abc import Callable, Iterator
from datetime import datetime, timedelta

from backend.standalone.demo import sample_code as code
from backend.standalone.demo.story import ANA, API, BEN, CHIE, DEV, STOREFRONT, Story

ADD_PAYMENT = '    db.add(Payment(order=order, event_id=event["id"], cents=event["amount"]))'


def this_week(now: datetime) -> Iterator[Story]:
    def ago(hours: float) -> datetime:
        return now - timedelta(hours=hours)

    yield _double_charge(ago(4))
    yield _tax_rounding(ago(27))
    yield _stale_price(ago(50))
    yield _port_in_use(ago(22))
    yield from _missing_column(ago)
    yield from _restarts(ago(74))
    notes = Story(ANA, API, "main", ago(30)).private()
    yield notes.ask("Draft my notes for Thursday's on-call review").say(
        "Three points: the webhook retries, the slow station query, and who owns refunds."
    )


def _double_charge(start: datetime) -> Story:
    story = Story(ANA, API, "fix/webhook-retries", start)
    story.ask("Some riders were billed twice for one rental last night. Find out why and fix it.")
    story.say("I'll start with the code that records payments.")
    story.read("orders/webhooks.py", code.WEBHOOKS)
    story.delegate(
        "Look through last night's logs for payments recorded twice",
        "grep 'payment_event' logs/api.log | sort | uniq -d",
        "payment_event id=evt_8412 order=5531 took=10.4s\npayment_event id=evt_8467 order=5560 took=11.1s",
        "Both repeats have the same event id, and each first attempt took over 10 seconds.",
    )
    story.think("The provider retries after 10 s. The handler never checks the event id.")
    story.say(
        "The provider **retries a webhook** when we take over 10 seconds, and `payment_event` "
        "records every delivery as a new payment. I'll skip events that we have already seen."
    )
    lookup = '    if db.query(Payment).filter_by(event_id=event["id"]).first():\n        return {"ok": True}\n'
    story.edit("orders/webhooks.py", ADD_PAYMENT, lookup + ADD_PAYMENT)
    story.ask(
        "No, don't check first and then insert. Always use a unique constraint for idempotency, "
        "because two deliveries can arrive at once."
    )
    story.say("Right, that check races. I'll add a test with two deliveries at once.")
    story.write(
        "tests/test_webhook_retries.py",
        "async def test_a_retried_event_is_recorded_once(client, order, signed):\n"
        '    event = signed({"id": "evt_1", "order_id": order.id, "amount": 1800})\n'
        "    await asyncio.gather(client.post(**event), client.post(**event))\n"
        "    assert len(order.payments) == 1\n",
    )
    failure = "E   AssertionError: assert 2 == 1\nFAILED tests/test_webhook_retries.py::test_a_retried_event_is_recorded_once"
    story.run("pytest -v", code.pytest_run(failure), 1)
    story.say("The test reproduces the double payment. Now the constraint.")
    story.write(
        "migrations/0042_unique_payment_event.py",
        'def upgrade():\n    op.create_unique_constraint("one_payment_an_event", "payments", ["event_id"])\n',
    )
    story.edit(
        "orders/webhooks.py",
        lookup + ADD_PAYMENT,
        '    values = {"order_id": order.id, "event_id": event["id"], "cents": event["amount"]}\n'
        "    if not db.scalar(insert(Payment).values(values).on_conflict_do_nothing().returning(Payment.id)):\n"
        '        return {"ok": True}  # A retry of an event that we have.',
    )
    story.run("pytest -v", code.pytest_run())
    story.say(
        "We decided to use a unique constraint on `payments.event_id` rather than a lock in Redis, "
        "because the payment and its guard then commit together. All tests pass."
    )
    story.compact("Fixed double payments with a unique constraint on payments.event_id.")
    story.ask("Good. Which riders need a refund?")
    story.run("python -m orders.reports duplicate-payments", "order 5531  18.00\norder 5560  42.50")
    return story.say(
        "Two orders were billed twice:\n\n| Order | Refund |\n|---|---|\n| 5531 | $18.00 |\n"
        "| 5560 | $42.50 |\n\nStill to do:\n\n- Refund both before the migration runs, as it "
        "fails on duplicates.\n- Move `schedule_pickup` to a background job; it is the slow part."
    )


def _tax_rounding(start: datetime) -> Story:
    story = Story(BEN, API, "fix/tax-after-discount", start)
    story.ask("Fix the receipt total: with a coupon, tax is a few cents too high")
    story.say("I'll read how a quote is built.").read("orders/pricing.py", code.PRICING)
    story.run("pytest -v", code.pytest_run()).say("No test combines a coupon with tax.")
    story.read("orders/pricing.py", code.PRICING)
    story.say("Tax is worked out on the price before the discount, and is truncated.")
    story.edit(
        "orders/pricing.py",
        "    tax = int(Decimal(rental) * station.tax_rate)",
        "    tax = int((Decimal(rental - discount) * station.tax_rate).quantize(1, ROUND_HALF_UP))",
    )
    story.run("pytest -v", code.pytest_run()).say("Tax now follows the discount. Tests pass.")
    story.leave_for(timedelta(minutes=75))
    story.ask("Remember that money is always integer cents in this service. Never use floats.")
    return story.say("Noted. `quote` uses `Decimal` only for the rate, and returns whole cents.")


def _stale_price(start: datetime) -> Story:
    story = Story(CHIE, STOREFRONT, "fix/quote-race", start)
    story.ask("Checkout sometimes shows the old price after I change the coupon. Fix it.")
    story.say("I'll look at how the quote is fetched.").read(
        "src/pages/Checkout.tsx", code.CHECKOUT
    )
    story.run("npx vitest run", code.vitest_run())
    story.say("Two requests can be in flight, and the slower, older one wins. I'll cancel it.")
    story.edit(
        "src/pages/Checkout.tsx",
        "    fetchQuote(cart.items, cart.coupon).then(setQuote);",
        "    const request = new AbortController();\n"
        "    fetchQuote(cart.items, cart.coupon, request.signal).then(setQuote, ignoreAbort);\n"
        "    return () => request.abort();",
    )
    story.say("Now the tests.").run("npx vitest run", code.vitest_run())
    story.say("And the types.").run("npx tsc --noEmit", "")
    return story.say(
        "We decided to abort the earlier request instead of debouncing, because a debounce only "
        "makes the race rarer. Tests and types pass."
    )


def _port_in_use(start: datetime) -> Story:
    story = Story(DEV, STOREFRONT, "main", start).ask("Get the browser tests running again")
    for remark in ("I'll run them.", "That may be a fluke.", "Once more.", "Trying again."):
        story.say(remark).run("npm run e2e", code.PORT_IN_USE, 1)
    story.say("A dev server already has the port. Playwright can use that one.")
    story.edit(
        "playwright.config.ts", "reuseExistingServer: false", "reuseExistingServer: !process.env.CI"
    )
    return story.run("npm run e2e", "  14 passed (38.2s)").say("All 14 browser tests pass.")


def _missing_column(ago: Callable[[float], datetime]) -> Iterator[Story]:
    for person, hours, request in (
        (ANA, 98, "Add the pickup station to the order confirmation email"),
        (BEN, 70, "Let support cancel an order that was never picked up"),
        (DEV, 46, "Return the station's opening hours with each order"),
    ):
        story = Story(person, API, "main", ago(hours)).ask(request)
        story.say("First, the tests as they stand.")
        story.run("pytest tests/test_orders.py", code.MISSING_COLUMN, 1)
        story.say("The local database is behind the migrations.")
        story.run("alembic upgrade head", "Running upgrade 0040 -> 0041, add pickup station")
        story.run("pytest tests/test_orders.py", "25 passed in 2.10s")
        story.say("That mended it.").read("orders/pricing.py", code.PRICING)
        story.edit(
            "orders/schemas.py",
            "    state: OrderState",
            "    state: OrderState\n    station: StationOut",
        )
        story.say("Now everything.").run("pytest -v", code.pytest_run())
        yield story.say("Done: orders now carry their station. All tests pass.")


def _restarts(start: datetime) -> Iterator[Story]:
    for attempt, request in enumerate(
        (
            "How would I add gift cards to checkout?",
            "Start again: gift cards at checkout, as a kind of coupon",
            "Gift cards again, but keep the remaining balance",
            "Gift cards: just list what the API must return",
        )
    ):
        story = Story(DEV, STOREFRONT, "feature/gift-cards", start + timedelta(minutes=9 * attempt))
        story.ask(request).say("I'll read the checkout and the pricing that it calls.")
        story.read("src/pages/Checkout.tsx", code.CHECKOUT)
        story.read("vendor/orders/pricing.py", code.PRICING)
        story.read("vendor/orders/webhooks.py", code.WEBHOOKS)
        yield story.say("A gift card is a payment, not a discount, so it belongs after tax.")
