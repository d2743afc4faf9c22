"""Quoted phrases. The index holds no word order, so the passages with every word are read."""

import numpy as np

from backend.search import postings, texts, tokens
from backend.search.query import MAX_TERMS, Query, Term
from backend.search.scope import Scope

MAX_PASSAGES_READ = 3000
_BATCH = 300


def passages_with(scope: Scope, phrase: str, enough: int) -> postings.Postings:
    """Reads the sessions in turns, newest first, until `enough` passages hold the phrase."""
    wanted = tokens.sequence(phrase)
    parts = list(dict.fromkeys(wanted.split()))[:MAX_TERMS]
    query = Query(phrase, tuple(Term(part, (part,)) for part in parts))
    found = postings.find(scope, query, every_word=True)
    if len(wanted.split()) == 1:
        return found
    turn = np.arange(len(found.holder)) - np.searchsorted(found.holder, found.holder)
    ids = found.rows["id"][np.lexsort((-found.holder, turn))][:MAX_PASSAGES_READ].tolist()
    holding: list[int] = []
    for start in range(0, len(ids), _BATCH):
        batch = texts.read(texts.with_ids(ids[start : start + _BATCH]))
        holding += (passage.id for passage, text in batch if wanted in tokens.sequence(text))
        if len(holding) >= enough:
            break
    return found.only(np.isin(found.rows["id"], holding))
