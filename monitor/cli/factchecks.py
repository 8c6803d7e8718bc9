"""The commands for the library of earlier fact-checks."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option

from monitor.cli import options as o
from monitor.cli.files import reading_files
from monitor.cli.running import make_app
from monitor.errors import StopError

if TYPE_CHECKING:
    from monitor.commands.settings import Settings

app = make_app("Import earlier fact-checks, and match posts against them.")
_CHANGING = (*o.STORE, "sentence_encoder", "brokers", "claims_topic")
# Not the settings of these names, which describe sheets of posts.
_Column = Annotated[str | None, Option(metavar="NAME", help="A column or key, by name or number.")]


@app.command("import")
@o.with_settings(*_CHANGING, "encoding", "date_order")
def import_files(
    settings: "Settings",
    paths: Annotated[
        list[Path],
        Argument(metavar="FILE...", help="ClaimReviews or tables, packed or not; folders."),
    ],
    library: Annotated[
        str | None, Option(metavar="NAME", help="Keeps their ids apart. Default: the file's name")
    ] = None,
    text_column: _Column = None,
    id_column: _Column = None,
    verdict_column: _Column = None,
    date_column: _Column = None,
    url_column: _Column = None,
    claimant_column: _Column = None,
    publisher_column: _Column = None,
    as_json: o.Json = False,
) -> None:
    """Load fact-checks, and match the stored claims against them. Safe to repeat."""
    from monitor.cli.output import print_json, print_lines
    from monitor.commands.factchecks import open_library
    from monitor.factchecks.files import FactCheckReader, check_name

    columns = {"text": text_column, "id": id_column, "verdict": verdict_column}
    columns |= {"date": date_column, "url": url_column}
    columns |= {"claimant": claimant_column, "publisher": publisher_column}
    if library is not None:
        check_name(library)
    reader = FactCheckReader(settings, {field: name for field, name in columns.items() if name})
    if any(files := reader.read(paths)):
        with open_library(settings, create=True) as stored:
            plan, claims = stored.add(files, library), stored.match_back()
        counts = {"new": len(plan.new), "changed": len(plan.changed), "unchanged": plan.unchanged}
        counts["rejected"] = reader.rejected
        if as_json:
            print_json([counts | {"claims": claims, "libraries": stored.sizes()}])
        else:
            said = ", ".join(f"{count:,} {name}" for name, count in counts.items())
            sizes = ", ".join(f"{name} {size:,}" for name, size in sorted(stored.sizes().items()))
            print_lines([f"Fact-checks: {said}", f"Libraries: {sizes}", _rematched(claims)])
    if reader.unreadable or not any(files):
        raise StopError("; ".join(reader.unreadable) or "no file was found in the archive")


@app.command()
@o.with_settings(*o.STORE, "sentence_encoder", *o.READING)
def match(
    settings: "Settings",
    paths: o.Paths,
    top: Annotated[int, Option(metavar="N", min=1, help="The most matches for a post.")] = 3,
    min_score: Annotated[
        float | None, Option(metavar="X", help="From 0 to 1. Default: 0.5, the calibrated cut")
    ] = None,
) -> None:
    """Print one JSON line for each post, claim or not, with the fact-checks that may cover it."""
    from monitor.cli.output import print_json
    from monitor.commands.factchecks import match_posts
    from monitor.factchecks.scoring import CUT

    if not 0 <= (least := CUT if min_score is None else min_score) <= 1:
        raise BadParameter("scores are from 0 to 1", param_hint="--min-score")
    with reading_files(paths, settings) as files:
        for results in match_posts(settings, files, top, least):
            print_json(results)


@app.command()
@o.with_settings(*_CHANGING)
def remove(
    settings: "Settings",
    library: Annotated[str, Argument(help="As an import or a match names it.")],
    ids: Annotated[list[str] | None, Argument(metavar="[ID]...", help="Default: all")] = None,
) -> None:
    """Take fact-checks out of a library, and off the claims that they matched."""
    from monitor.commands.factchecks import open_library

    with open_library(settings, create=False) as stored:
        removed, claims = stored.remove(library, ids or ()), stored.match_back()
    print(f"Fact-checks: {removed:,} removed\n{_rematched(claims)}")


@app.command()
@o.with_settings(*_CHANGING)
def rematch(settings: "Settings") -> None:
    """Match all stored claims again, as after an upgrade."""
    from monitor.commands.factchecks import open_library

    with open_library(settings, create=False) as stored:
        stored.renew()
        claims = stored.match_back()
    print(_rematched(claims))


def _rematched(claims: int) -> str:
    return f"Stored claims whose matches changed: {claims:,}"
