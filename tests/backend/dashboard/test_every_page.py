"""Follows every link from Home, with hostile text in all that transcripts and people can name."""

import re
from collections import Counter
from html.parser import HTMLParser
from urllib.parse import parse_qs, urlencode, urljoin, urlsplit

from django.urls import resolve

from backend.accounts.models import Organization, Team, User
from tests.support.hostile import HOSTILE, hostile_transcripts

VISITS_OF_A_KIND = 2


class Page(HTMLParser):
    def __init__(self, url, html):
        super().__init__()
        self.url, self.links, self.pieces = url, [], []
        self.feed(html)

    def handle_starttag(self, tag, pairs):
        attributes = dict(pairs)
        assert tag not in ("pwn", "iframe", "style"), self.url
        assert not [name for name in attributes if name.startswith(("on", "style"))], self.url
        if tag in ("script", "img"):
            assert attributes.get("src", "").startswith(("/static/", "data:")), self.url
        assert not attributes.get("href", "").startswith("javascript"), self.url
        if tag == "a":
            self.links.append(urljoin(self.url, attributes["href"]))
        if "hx-get" in attributes:
            self.pieces.append(attributes["hx-get"])


def kind_of(url):
    parts = urlsplit(url)
    return resolve(parts.path).route, *sorted(parse_qs(parts.query))


def test_every_link_leads_somewhere_and_hostile_text_stays_text(admin, owner):
    for transcript in hostile_transcripts():
        admin.upload(transcript, events=["SessionEnd"], remote=f"https://x.test/{HOSTILE}")
    Organization.objects.update(name=HOSTILE)
    Team.objects.update(name=HOSTILE)
    User.objects.update(name=HOSTILE)
    query = urlencode({"q": HOSTILE})
    waiting = [("/", False), (f"/search?{query}", False), (f"/search/palette?{query}", True)]
    browser, seen, visits, showing = admin.browser(), set(), Counter(), set()

    while waiting:
        url, is_piece = waiting.pop(0)
        url = url.partition("#")[0]
        if not url.startswith("/") or (url, is_piece) in seen:
            continue
        seen.add((url, is_piece))
        visits[kind := kind_of(url)] += 1
        if visits[kind] > VISITS_OF_A_KIND + 2 * (kind == ("sessions/<str:session_id>",)):
            continue
        response = browser.get(url, follow=True, headers={"HX-Request": str(is_piece).lower()})
        assert response.status_code in (200, 204), url
        assert "script-src 'self'" in response["Content-Security-Policy"]
        if response.status_code == 200 and response["Content-Type"].startswith("text/html"):
            page = Page(url, response.text)
            waiting += [(link, False) for link in page.links]
            waiting += [(piece, True) for piece in page.pieces]
            if re.search("&lt;(<mark>)?pwn", response.text):
                showing.add(kind[0])

    assert showing >= {"", "sessions", "search", "search/palette", "projects", "settings/capture"}
    assert "sessions/<str:session_id>" in showing
    assert showing >= {f"projects/<uuid:project_id>/{part}" for part in ("files/history", "fixes")}
