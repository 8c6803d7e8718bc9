"""The usual judge of "the same claim": words settle the clear cases, and the pair model the rest.

One reading costs as much as finding the claims of several posts. So readings go where a desk would
notice: to claims that are check-worthy, and to stories that are growing.
"""

import math
import re
from collections.abc import Sequence
from functools import cache
from itertools import permutations

from monitor.factchecks.pair_model import PairModel
from monitor.stories.same_claim import SAME, Answer, Statement
from monitor.stories.shared_words import SharedWords, differ_in_a_detail, title_words
from monitor.stories.vocabulary import Vocabulary

_WORTH = 0.3  # the least check-worthiness for which the model is asked
# Nor is it asked under this promise, where in a wide feed its yes is most often wrong.
_DOUBT, _DOUBT_IF_GROWN = 0.35, 0.45
_TITLE = 0.25  # added to the cosine if one text holds all the words of the other's title
_SIZE, _LARGE = 0.15, 30  # a story is likelier by its wordings to this power, up to so many
_FEWEST_READ, _MOST_READ = 3, 10  # stories, beside one that has grown
# The model's log-odds fall with the cosine below `_EVEN`, and rise a little above it.
_EVEN, _SLOPE, _MOST_ADDED = 0.23, 12, 0.5
_PLAIN = 0.7  # from this score on, words need no second opinion
_TITLES_ALIKE = 0.2  # the least cosine between their titles at which words merge two stories
_CLOSE = 0.25  # the least cosine at which the model may merge two stories that have both grown
_FEW = 8  # wordings; a story with fewer may still take in a briefer form of its title
# "I got my flu shot" is about another person each time, which the model cannot see.
_OF_ITS_WRITER = re.compile(
    r"\W*(?:\w+\W+){0,2}(?:I|[Mm]y|Got)\b(?! (?:think|believe|read|heard|know|mean))"
)


@cache
def _shipped_model() -> PairModel:
    """It outlives a batch, and remembers which stories it has compared."""
    return PairModel()


class CloseCalls:
    def __init__(self, vocabulary: Vocabulary, model: PairModel | None = None) -> None:
        self._words, self._model = SharedWords(vocabulary), model or _shipped_model()

    def compare(self, pairs: Sequence[tuple[Statement, Statement]]) -> list[Answer]:
        answers = [
            Answer(0) if answer.same >= SAME and self._words_mislead(*pair, answer) else answer
            for pair, answer in zip(pairs, self._words.compare(pairs), strict=True)
        ]
        if not pairs or any(answer.same >= SAME for answer in answers):
            return answers
        promises = [self._promise(*pair) for pair in pairs]
        likeliest = sorted(range(len(pairs)), key=lambda at: -promises[at])
        for at in likeliest[: _stories_read(pairs[0][1])]:
            if promises[at] and (chance := self._read(*pairs[at])) >= SAME:
                answers[at] = Answer(chance)
                break
        return answers

    def _words_mislead(self, story: Statement, other: Statement, answer: Answer) -> bool:
        # Two claims of one post share all its words, and so do the stories that they begin.
        if not other.post and self._words.cosine_of_titles(story, other) < _TITLES_ALIKE:
            return True
        if answer.same >= _PLAIN:
            return False
        if _is_personal(story, other):
            return True
        # The model sees only the title, which is half the story if the desk has merged two.
        if other.post and story.wordings < _FEW and title_words(other.text) <= story.words.keys():
            return False
        # A story that has grown would go on to take in whatever names its subject.
        return max(story.wordings, other.wordings) > 2 and _worth(story, other) >= _WORTH

    def _promise(self, story: Statement, other: Statement) -> float:
        """0 if the pair is not worth reading."""
        if _worth(story, other) < _WORTH:
            return 0
        near = self._words.cosine(story, other)
        if min(story.wordings, other.wordings) > 2 and near < _CLOSE:
            return 0
        held = max(self._words.share_of_title(*pair) for pair in permutations((story, other)))
        size = min(max(story.wordings, other.wordings), _LARGE)
        promise = float((near + _TITLE * held**2) * size**_SIZE)
        if promise < (_DOUBT if size <= 2 else _DOUBT_IF_GROWN) or _is_personal(story, other):
            return 0
        # A grown story has many names in many places, but in a small one a name matters.
        return 0 if differ_in_a_detail(story, other, names=size <= 2) else promise

    def _read(self, story: Statement, other: Statement) -> float:
        """The model asks whether its first text holds its second, so their order matters.

        The smaller story must hold the larger one's title, or any vague claim that is a part of
        that title could join it.
        """
        near = self._words.cosine(story, other)
        small, large = sorted([other, story], key=lambda each: (each.wordings, -len(each.text)))
        readings = [(small.post or small.text, large.text)]
        if large.post:
            readings.append((large.post, small.text))
        elif len(small.text) < len(large.text) and near >= _CLOSE and large.wordings < _FEW:
            readings.append((large.text, small.text))
        added = min(_SLOPE * (near - _EVEN), _MOST_ADDED)
        odds = (self._model.judge(*each, posted=True).same + added for each in readings)
        return next((1 / (1 + math.exp(-each)) for each in odds if each >= 0), 0)


def _stories_read(placed: Statement) -> int:
    """A claim is read beside one story, and a story beside more as it grows."""
    return 1 if placed.post else min(_FEWEST_READ + placed.wordings // 2, _MOST_READ)


def _worth(one: Statement, other: Statement) -> float:
    """Of the story that they would make."""
    total = one.worth * one.wordings + other.worth * other.wordings
    return total / (one.wordings + other.wordings)


def _is_personal(one: Statement, other: Statement) -> bool:
    return bool(_OF_ITS_WRITER.match(one.text) or _OF_ITS_WRITER.match(other.text))
