"""What must hold for any post in any store. A property test and the fuzzer both check it."""

import io
from datetime import UTC, datetime
from itertools import count

from monitor.desk.export import write_export
from monitor.desk.search import search
from monitor.pipeline.sink import write_batch
from monitor.records import Deletion, Reject
from monitor.stores.query import Query
from tests.support.stores import batch

_numbers = count()


def check_stored_once_and_deleted(store, post):
    """The store must hold no claims before, and holds none after."""
    _, slash, server = post.namespace.partition("/")
    namespace = f"odd{next(_numbers)}{slash}{server}"  # a new one, since a deletion is final
    found = batch(post.model_copy(update={"namespace": namespace}), worth=0.5)
    (post,) = found.records
    for _ in range(2):
        (kept,) = write_batch(store, found)[0].records
    store.refresh()
    claims = sorted(store.claims.matching(Query()), key=lambda claim: claim.key)
    if not isinstance(kept, Reject):
        expected = () if post.skipped else found.finding(post).claims
        assert [claim.text for claim in claims] == [claim.text for claim in expected]
        for claim in claims:
            assert (claim.post_id, claim.post_text) == (post.id, post.text)
            assert (claim.author, claim.created_at) == (post.author, post.created_at)
    assert bool(search(store.claims, Query(), 5)) == bool(claims)
    search(store.claims, Query(post.text, authors=(post.author or "",)), 5)
    write_export(io.BytesIO(), store, Query(), None, "csv")

    # A row whose id is in doubt has a key of its own, which that id alone must not delete.
    known_as = post.id if post.is_edit else post.first_id or post.id
    write_batch(store, batch(Deletion(namespace=namespace, id=known_as)))
    store.refresh()
    assert not list(store.claims.matching(Query()))
    empty(store)
    assert (store.counts().posts, store.counts().reposts) == (0, 0)


def empty(store):
    store.prune(datetime(9999, 1, 1, tzinfo=UTC))
    store.refresh()
