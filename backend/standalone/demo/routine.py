"""The sample team's earlier weeks: small, ordinary changes."""

import random
from collections.abc import Iterator
from datetime import datetime, timedelta

from backend.standalone.demo import sample_code as code
from backend.standalone.demo.story import ANA, API, BEN, CHIE, DEV, STOREFRONT, Story

# The request, the file, the cause, and the line before and after.
API_CHANGES = """
Fix the slow list of nearby stations | orders/stations.py | Each station loads its bikes in a query of its own. | select(Station) | select(Station).options(selectinload(Station.bikes))
Fix rentals that cross the clock change being an hour short | orders/rentals.py | Durations subtract local times. | end - start | end.astimezone(UTC) - start.astimezone(UTC)
Add a limit of three open rentals for each rider | orders/limits.py | Nothing counts a rider's open rentals yet. | MAX_OPEN = None | MAX_OPEN = 3
Fix coupon codes being case sensitive | orders/coupons.py | The lookup compares the code as typed. | Coupon.code == code | Coupon.code == code.strip().upper()
Add the request id to every log line | orders/logs.py | The formatter never reads the request's context. | "%(message)s" | "%(request_id)s %(message)s"
Fix the CSV export breaking on names with accents | orders/reports.py | The file is opened in the system's encoding. | open(path, "w") | open(path, "w", encoding="utf-8-sig")
Refactor refunds to go through one function | orders/refunds.py | Three callers each build their own refund. | provider.refund(payment.id, cents) | issue_refund(db, payment, cents)
Fix the pool running out of connections at noon | orders/db.py | Background jobs never close their session. | db = SessionLocal() | db = stack.enter_context(SessionLocal())
Add a warning when an e-bike's battery is under 20% | orders/fleet.py | The battery level is stored but never checked. | return bike.is_docked | return bike.is_docked and bike.battery >= 20
Fix deposits not being released after a cancelled order | orders/deposits.py | Only completed orders release the hold. | state is COMPLETED | state in (COMPLETED, CANCELLED)
Add cursor paging to the order history | orders/history.py | Offsets skip rows as new orders arrive. | .offset(page * size) | .where(Order.id < cursor)
Fix two riders reserving the last bike | orders/fulfilment.py | Both requests read the bike as free. | select(Bike) | select(Bike).with_for_update(skip_locked=True)
"""
STOREFRONT_CHANGES = """
Fix the station map jumping when a marker is tapped | src/map/StationMap.tsx | Every render recentres the map. | center={position} | defaultCenter={position}
Add a dark theme that follows the system | src/ui/theme.css | The colours are already tokens. | color-scheme: light; | color-scheme: light dark;
Fix the date picker being unusable by keyboard | src/ui/DatePicker.tsx | Its days are divs with click handlers. | <div onClick={pick}> | <button type="button" onClick={pick}>
Fix the cart emptying after signing in | src/cart/useCart.ts | The account's cart replaces the guest's. | setItems(saved) | setItems(mergeCarts(items, saved))
Refactor the map to load only when it is shown | src/pages/Home.tsx | The map library is half of the first bundle. | import StationMap from "../map" | const StationMap = lazy(() => import("../map"))
Add Japanese to the booking form | src/i18n/index.ts | The strings are extracted, so it needs only a catalogue. | ["en", "es"] | ["en", "es", "ja"]
Fix prices showing as 18.5 instead of 18.50 | src/ui/Money.tsx | The number is printed as it is. | {cents / 100} | {currency.format(cents / 100)}
Fix Safari zooming in on the coupon field | src/ui/Input.css | Safari zooms on fields smaller than 16px. | font-size: 14px; | font-size: 1rem;
Add a retry when the booking request times out | src/api/client.ts | Requests carry an idempotency key, so a retry is safe. | retries: 0 | retries: 2
Fix the flaky test of the countdown timer | src/rental/Timer.test.tsx | It waits on the real clock. | await sleep(1000) | vi.advanceTimersByTime(1000)
"""


def earlier_weeks(now: datetime) -> Iterator[Story]:
    chance = random.Random(1)
    for repository, people, changes, tests, output in (
        (API, (ANA, BEN), API_CHANGES, "pytest -v", code.pytest_run()),
        (STOREFRONT, (CHIE, DEV), STOREFRONT_CHANGES, "npx vitest run", code.vitest_run()),
    ):
        for index, line in enumerate(changes.strip().splitlines()):
            request, path, cause, old, new = line.split(" | ")
            start = now - timedelta(days=5 + index * 2 + chance.random() * 2)
            story = Story(people[index % 2], repository, "main", start).ask(request)
            story.say(f"I'll start with `{path}`.")
            story.run(f"git grep -nF '{old}'", f"{path}:{chance.randrange(12, 90)}:    {old}")
            story.say("And the tests as they stand.").run(tests, output)
            story.say(cause).edit(path, old, new)
            story.say("Now the tests again.").run(tests, output)
            story.run("git diff --stat", f" {path} | 2 +-\n 1 file changed")
            yield story.say(f"Done. {cause} I changed `{path}`, and the tests pass.")
