"""The commands that read the store."""

import sys
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from monitor.cli import options as o

if TYPE_CHECKING:
    from monitor.settings import Settings


@o.with_settings(*o.STORE)
def search(
    settings: "Settings",
    query: Annotated[
        list[str] | None, Argument(metavar="[QUERY]", help="Words that a claim must all hold.")
    ] = None,
    as_json: o.Json = False,
    limit: Annotated[int, Option(min=1, metavar="N", help="The most claims to show.")] = 20,
) -> None:
    """Show stored claims, the most check-worthy first."""
    from monitor.cli import output
    from monitor.commands import open_store
    from monitor.stores.query import Query
    from monitor.stores.search import search as search_store

    with open_store(settings, create=False) as store:
        hits = search_store(store.claims, Query(" ".join(query or ())), limit)
    if as_json:
        output.print_json(hit.model_dump(mode="json") for hit in hits)
    elif hits:
        output.print_hits(hits)
    else:
        print("No claims found.", file=sys.stderr)


@o.with_settings(*o.STORE)
def status(
    settings: "Settings",
    as_json: o.Json = False,
) -> None:
    """Count the store's posts, claims and rejects."""
    from monitor.cli.output import print_json
    from monitor.commands import open_store

    with open_store(settings, create=False) as store:
        counts = vars(store.counts())
    if as_json:
        print_json([counts])
    else:
        print("\n".join(f"{name:<8}{count:>12,}" for name, count in counts.items()))
