"""Lists the stories of one event together, so that the event takes one row of the morning."""

from collections.abc import Sequence
from typing import NamedTuple

from monitor.stores import Store
from monitor.stores.stories import StoryOrder
from monitor.stories.listing import Story
from monitor.stories.vocabulary import cosine, stored_vocabulary

_RELATED = 0.45  # the least cosine between the words of two stories
_MOST_LEADS = 100  # further down a long list, no story is compared with all those above it


class Lead(NamedTuple):
    story: Story
    related: list[Story]


def leads(store: Store, stories: Sequence[Story], order: StoryOrder | None) -> list[Lead]:
    """In the order of priority, a story goes under the higher one that is most like it."""
    if order != "priority" or len(stories) < 2:
        return [Lead(story, []) for story in stories]
    vocabulary, rows = stored_vocabulary(store.stories), store.stories.get({s.id for s in stories})
    words = {row.id: vocabulary.vector(row.profile) for row in rows}

    def likeness(lead: Story, story: Story) -> float:
        if story.status != "new" or _best_match(story) != _best_match(lead):
            return 0  # it would hide a colleague's work, or stand beside another claim's verdict
        return cosine(words.get(lead.id, {}), words.get(story.id, {}))

    found: list[Lead] = []
    for story in stories:
        best = max(found[:_MOST_LEADS], key=lambda each: likeness(each.story, story), default=None)
        if best and likeness(best.story, story) >= _RELATED:
            best.related.append(story)
        else:
            found.append(Lead(story, []))
    return found


def _best_match(story: Story) -> list[tuple[str, str]]:
    return [(match.library, match.id) for match in story.matches[:1]]
