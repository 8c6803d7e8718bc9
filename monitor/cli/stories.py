"""The commands for stories, and for the topics that a desk saves."""

import sys
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from monitor.cli import options as o
from monitor.cli.asking import filters_only, with_query
from monitor.cli.running import make_app
from monitor.errors import StopError

if TYPE_CHECKING:
    from monitor.commands.settings import Settings
    from monitor.stores.query import Query

StorySort = Annotated[
    Literal["priority", "growth", "worth", "spread", "time"],
    Option(help="By priority; or the fastest rising, most check-worthy, most posted or latest."),
]
StoryLimit = Annotated[int, Option(min=1, metavar="N", help="The most stories to show.")]
About = Annotated[
    str | None,
    Option(
        metavar="TOPIC", help="Only stories in this saved topic.", rich_help_panel="Which claims"
    ),
]
WithStatus = Annotated[
    Literal["new", "taken", "checked", "dismissed", "any"] | None,
    Option(help="As the desk decided. Default: all but dismissed", rich_help_panel="Which claims"),
]
_Name = Annotated[str, Argument(help="The topic's name.")]
topics = make_app("Save the topics that a desk follows, and the alerts that it wants.")


@o.with_settings(*o.STORE, "alert_old")
@with_query
def stories(
    settings: "Settings",
    query: "Query",
    about: About = None,
    status: WithStatus = None,
    sort: StorySort = "priority",
    limit: StoryLimit = 20,
    as_json: o.Json = False,
    rebuild: Annotated[
        bool, Option("--rebuild", help="Group all the claims again from the start.")
    ] = False,
) -> None:
    """Group the stored claims into stories, and list those most worth checking."""
    from monitor.cli import output
    from monitor.commands.files import open_store
    from monitor.commands.own_checks import withdraw_own_checks
    from monitor.commands.stories import update_stories
    from monitor.desk.asked import stories_for, wanted, why_no_stories
    from monitor.desk.related import leads
    from monitor.desk.wording import top_of
    from monitor.stories.topics import find_topic

    with open_store(settings, create=False) as store:
        topic = None if about is None else find_topic(store.stories, about)
        withdraw_own_checks(store, settings)
        update_stories(store, alerts=settings, rebuild=rebuild)
        listing = stories_for(store, query, topic, wanted(status))
        found = listing.top(sort, limit)
        if as_json:
            output.print_json(story.model_dump(mode="json") for story in found)
        elif found:
            output.print_stories(leads(store, found, sort))
            print(top_of(len(found), listing.count()), file=sys.stderr)
        else:
            print(f"No stories found. {why_no_stories(store, query, topic)}", file=sys.stderr)


@topics.command()
@o.with_settings(*o.STORE)
@filters_only
def save(
    settings: "Settings",
    query: "Query",
    name: _Name,
    words: Annotated[
        list[str] | None,
        Argument(metavar="[WORDS]...", help="Words or phrases, of which a story must hold one."),
    ] = None,
    without: Annotated[
        list[str] | None,
        Option(metavar="WORDS", help="Leave out stories with this word or phrase. Repeatable."),
    ] = None,
    alert_priority: Annotated[
        float | None, Option(metavar="X", help="Alert when a story first reaches this priority.")
    ] = None,
    alert_growth: Annotated[
        int | None,
        Option(min=2, metavar="N", help="Alert when N more accounts take one up than a day ago."),
    ] = None,
    alert_false: Annotated[
        bool, Option("--alert-false", help="Alert when a claim that was rated false comes back.")
    ] = False,
) -> None:
    """Save a topic, or replace the one of this name."""
    from monitor.commands.files import open_store
    from monitor.stories.topics import Topic, save_topic, topic_name, typed_phrases

    if alert_priority is not None and not 0 < alert_priority <= 1:
        raise StopError(f"--alert-priority {alert_priority:g} is no priority: give one from 0 to 1")
    topic = Topic(
        name=topic_name(name),
        words=typed_phrases(words or ()),
        without=typed_phrases(without or ()),
        authors=query.authors,
        platforms=query.platforms,
        min_score=query.min_score,
        min_worth=query.min_worth,
        checked=query.checked,
        alert_priority=alert_priority,
        alert_growth=alert_growth,
        alert_false=alert_false,
    )
    with open_store(settings, create=True) as store:
        save_topic(store.stories, topic)
    print(f"Saved. List its stories with: claimwatch stories --about {topic.name}")
    if (alert_priority or alert_growth or alert_false) and not settings.alert_webhook:
        print("Its alerts are sent only where the setting alert_webhook is set.", file=sys.stderr)


@topics.command("list")
@o.with_settings(*o.STORE)
def list_topics(settings: "Settings", as_json: o.Json = False) -> None:
    """Show the saved topics."""
    from monitor.cli import output
    from monitor.commands.files import open_store
    from monitor.stories.topics import all_topics

    with open_store(settings, create=False) as store:
        saved = all_topics(store.stories)
    if as_json:
        output.print_json(topic.model_dump(mode="json") for topic in saved)
    elif saved:
        output.print_topics(saved)
    else:
        print("No topics are saved. Add one with 'claimwatch topics save'.", file=sys.stderr)


@topics.command()
@o.with_settings(*o.STORE)
def remove(settings: "Settings", name: _Name) -> None:
    """Remove a topic, and stop its alerts."""
    from monitor.commands.files import open_store
    from monitor.stories.topics import remove_topic

    with open_store(settings, create=False) as store:
        remove_topic(store.stories, name)
    print("Removed.")
