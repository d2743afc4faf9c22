"""Multiplies an imported corpus inside the database, as importing and embedding it would be slow.

Each copy has its own ids, digests and fingerprints, so nothing is taken for a fork. Its vectors
are perturbed, and each passage gains a word of its own. Every match stays a match, ten times over.
"""

import random

from tests.bench._corpus import sql

NOISE = 0.02


def _new_id(column, copy):
    return f"md5({column}::text || '{copy}')::uuid"


def _changes(copy, dimensions):
    generator = random.Random(copy)
    noise = [round(generator.gauss(0, NOISE), 4) for _ in range(dimensions)]
    return {
        **{name: _new_id(name, copy) for name in ("root_id", "session_id", "message_id")},
        "source_id": f"source_id || '-{copy}'",
        "digest": f"hashint8extended(digest, {copy})",
        "fingerprint": f"hashint8extended(fingerprint, {copy})",
        "lexemes": f"lexemes || ('copy{copy}x' || id % 20000)::tsvector",
        "vector": f"l2_normalize(vector + '{noise}'::halfvec)",
    }


def multiply(times):
    from backend.archive.models import Message, Session
    from backend.search.models import Embedding, Passage, Stretch

    ((dimensions,),) = sql("SELECT coalesce(max(vector_dims(vector)), 1) FROM search_stretch")
    ((word_index,),) = sql("SELECT pg_get_indexdef('passage_words'::regclass)")
    sql("DROP INDEX passage_words")
    for model in (Session, Message, Passage, Embedding, Stretch):
        table, is_numbered = model._meta.db_table, model not in (Session, Message)
        columns = [f.column for f in model._meta.fields if not (f.primary_key and is_numbered)]
        names = [f'"{column}"' for column in columns]
        sql(f"CREATE TEMPORARY TABLE original AS TABLE {table}")
        for copy in range(1, times):
            changes = _changes(copy, dimensions) | {"id": _new_id("id", copy)}
            values = ", ".join(map(changes.get, columns, names))
            sql(f"INSERT INTO {table} ({', '.join(names)}) SELECT {values} FROM original")
        sql("DROP TABLE original")
    sql(word_index)
    sql("VACUUM ANALYZE")
