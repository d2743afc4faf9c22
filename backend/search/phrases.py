"""Quoted phrases. The index holds no word order, so the passages with every word are read."""

import re

import numpy as np

from backend.search import postings, texts, tokens
from backend.search.query import Query, words_of
from backend.search.scope import Scope

MAX_PASSAGES_READ = 3000
_BATCH = 300


def passages_with(scope: Scope, phrase: str, enough: int) -> postings.Postings:
    """Reads the sessions in turns, newest first, until `enough` passages hold the phrase."""
    wanted, plain = tokens.sequence(phrase), _plain(phrase)
    found = postings.find(scope, Query(phrase, words_of(phrase)), every_word=True)
    if len(wanted.split()) == 1:
        return found
    turn = np.arange(len(found.holder)) - np.searchsorted(found.holder, found.holder)
    ids = found.rows["id"][np.lexsort((-found.holder, turn))][:MAX_PASSAGES_READ].tolist()
    holding: list[int] = []
    for start in range(0, len(ids), _BATCH):
        batch = texts.read(texts.with_ids(ids[start : start + _BATCH]))
        holding += (
            passage.id
            for passage, text in batch
            if wanted in tokens.sequence(text) or plain in _plain(text)
        )
        if len(holding) >= enough:
            break
    return found.only(np.isin(found.rows["id"], holding))


def _plain(text: str) -> str:
    """For `github`, whose sequence is not that of `GitHub`."""
    return re.sub(r"\W+", " ", f" {text} ".casefold())
