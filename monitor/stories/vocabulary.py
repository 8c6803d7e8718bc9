"""How much each word says about a claim, going by how rare it is in English and in this feed."""

import base64
import math
import zlib
from array import array
from collections.abc import Iterable, Mapping
from heapq import nlargest

from monitor.factchecks.scoring import shipped
from monitor.stores.stories import StoryTables

VOCABULARY = "vocabulary"  # its name among the organiser's notes
_SLOTS = 2**17
_MOST_POSTS = 60_000  # at this many, all counts are halved, so that they follow the feed
_UNSEEN_POSTS = 100  # as if so many more had been read, or a tiny feed would have no rare words


class Vocabulary:
    """Counts the posts that hold each word. It keeps only hashes, in a fixed 256 KiB."""

    def __init__(self, saved: str | None = None) -> None:
        packed = zlib.decompress(base64.b64decode(saved)) if saved else bytes(2 * _SLOTS + 2)
        self._counts = array("H", packed)  # the last is the number of posts
        self._in_english = shipped().rarity
        self._weights: dict[str, float] = {}

    def saved(self) -> str:
        return base64.b64encode(zlib.compress(self._counts.tobytes(), 1)).decode()

    def count(self, posts: Iterable[Iterable[str]]) -> None:
        for words in posts:
            for slot in {*map(_slot, words), _SLOTS}:
                self._counts[slot] += 1
            if self._counts[_SLOTS] >= _MOST_POSTS:
                self._counts = array("H", (count // 2 for count in self._counts))
        self._weights.clear()

    def is_shared(self, word: str) -> bool:
        """Whether more than one post has held it."""
        return self._counts[_slot(word)] > 1

    def weight(self, word: str) -> float:
        if (weight := self._weights.get(word)) is None:
            share = (self._counts[_slot(word)] + 1) / (self._counts[_SLOTS] + _UNSEEN_POSTS)
            weight = math.sqrt(-math.log(share)) * self._in_english.get(word, 1)
            self._weights[word] = weight
        return weight

    def vector(self, words: Mapping[str, float]) -> dict[str, float]:
        """The words by their weights, scaled to a length of 1."""
        weighted = {word: share * self.weight(word) for word, share in words.items()}
        length = math.hypot(*weighted.values()) or 1
        return {word: value / length for word, value in weighted.items()}

    def heaviest(self, words: Mapping[str, float], most: int) -> list[str]:
        return nlargest(most, sorted(words), key=lambda word: words[word] * self.weight(word))


def stored_vocabulary(tables: StoryTables) -> Vocabulary:
    return Vocabulary(tables.notes("progress", [VOCABULARY]).get(VOCABULARY))


def cosine(one: Mapping[str, float], other: Mapping[str, float]) -> float:
    """Of two results of `Vocabulary.vector`."""
    return math.fsum(one[word] * other[word] for word in one.keys() & other.keys())


def _slot(word: str) -> int:
    return zlib.crc32(word.encode()) % _SLOTS
