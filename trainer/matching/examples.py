"""Chooses the pairs to train on. A CPU has no time for all, so hard ones come first."""

import html
import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import permutations, product
from pathlib import Path
from typing import NamedTuple, get_args

from monitor.detect.sentences import sentences
from monitor.factchecks.overlap import WordIndex
from monitor.factchecks.scoring import shipped
from monitor.factchecks.text import prose, stems
from trainer.datasets.levels import json_records
from trainer.datasets.pairs import Answer, Pair, pairs
from trainer.matching.recipe import PairRecipe
from trainer.training.names import name_swapper

ANSWERS: tuple[Answer, ...] = get_args(Answer)
_NUMBER = re.compile(r"(?<![\w.,-])[1-9]\d*(?:,\d{3})*(?![\w-]|[.,]\d)")
_RIVALS, _SWAPPED = 5, 0.6
_ONE_CHECK = 0.5  # two fact-checks that share this much of their words may be of one claim
_STANDS_FOR = 0.4  # a sentence with this much of a claim's words may stand for it
_POSTS_OF_CLAIM = 12


class Example(NamedTuple):
    """Both texts are `prose`, as the product will give them to the model."""

    claim: str
    text: str
    right: tuple[bool, ...]  # for each of ANSWERS
    posted: bool = False  # the claim is a sentence of another post


def examples(recipe: PairRecipe, data: Path) -> list[Example]:
    rng, chosen = random.Random(recipe.seed), dict[str, list[Pair]]()
    posted = list[Example]()
    for name, counts in recipe.pairs.items():
        found = [_cleaned(pair) for pair in pairs(data, name)]
        if name == "ct22":
            found += [*_wrong_fact_checks(found, data)]
        if name == "feeds":
            posted = _posted_examples(found, recipe.posted, rng)
        chosen[name] = []
        for answer, count in zip(ANSWERS, counts, strict=True):
            best = _hardest_first([pair for pair in found if pair.answer == answer], rng)[:count]
            chosen[name] += [_named(pair, 0, rng) for pair in best]
            chosen[name] += [_named(pair, _SWAPPED, rng) for pair in best[: count - len(best)]]
    changed = [new for own in chosen.values() for p in own if (new := with_another_number(p, rng))]
    chosen["changed"] = rng.sample(changed, min(len(changed), recipe.changed_numbers))
    return [_example(pair, name) for name, own in chosen.items() for pair in own] + posted


def _example(pair: Pair, source: str) -> Example:
    """CheckThat! does not say which of its tweets debunk their claim, so either stance will do."""
    either = source == "ct22" and pair.answer == "repeats"
    right = (each != "other" if either else each == pair.answer for each in ANSWERS)
    return Example(pair.claim, pair.text, tuple(right))


def _posted_examples(
    found: Sequence[Pair], counts: tuple[int, int], rng: random.Random
) -> list[Example]:
    """Grouping only asks about texts that share words, so such pairs of both kinds come first."""
    both, chosen = [*between_posts(found, rng)], list[Example]()
    for same, count in zip((True, False), counts, strict=True):
        own = [pair for pair in both if (pair.answer != "other") == same]
        best = _hardest_first(own, rng, alike=True)[:count]
        chosen += [Example(p.claim, p.text, (same, same, not same), posted=True) for p in best]
    return chosen


def between_posts(found: Sequence[Pair], rng: random.Random) -> Iterator[Pair]:
    """A story has no fact-checker's wording. So a sentence of one post stands for the claim.

    Two posts that repeat or deny one claim make the same claim, which is called `repeats` here.
    """
    members, others = defaultdict[str, list[str]](list), defaultdict[str, list[str]](list)
    claims_of = defaultdict[str, set[str]](set)
    for pair in found:
        (others if pair.answer == "other" else members)[pair.claim].append(pair.text)
        if pair.answer != "other":
            claims_of[pair.text].add(pair.claim)
    for claim in members:
        inside, outside = (
            rng.sample(own, min(len(own), _POSTS_OF_CLAIM))
            for own in (members[claim], others[claim])
        )
        nearest = {text: _nearest_sentence(claim, text) for text in (*inside, *outside)}
        clear = {text for text in inside if _share_found(claim, nearest[text]) >= _STANDS_FOR}
        for one, other in permutations(inside, 2):
            if one in clear:
                yield Pair(nearest[one], other, "repeats")
        for member, stranger in product(inside, outside):
            if claims_of[member].isdisjoint(claims_of[stranger]):
                yield Pair(nearest[stranger], member, "other")
                if member in clear:
                    yield Pair(nearest[member], stranger, "other")


def _nearest_sentence(claim: str, text: str) -> str:
    every = (text[start:end] for start, end in sentences(text))
    return max(every, key=lambda sentence: _share_found(claim, sentence), default=text)


def with_another_number(pair: Pair, rng: random.Random) -> Pair | None:
    """A near miss made from a repeat, by changing a number that both its texts hold."""
    shared = [n for n in _NUMBER.finditer(pair.claim) if n[0] in _NUMBER.findall(pair.text)]
    if pair.answer != "repeats" or not shared:
        return None
    old = rng.choice(shared)
    value = int(old[0].replace(",", ""))
    if re.fullmatch(r"(19|20)\d\d", old[0]):
        new = str(value - rng.randint(3, 12))
    else:
        other = value // rng.randint(2, 4) if value > 30 else value * rng.randint(2, 3)
        new = f"{other:,}" if "," in old[0] else str(other)
    return Pair(pair.claim[: old.start()] + new + pair.claim[old.end() :], pair.text, "other")


def _cleaned(pair: Pair) -> Pair:
    return Pair(prose(html.unescape(pair.claim)), prose(html.unescape(pair.text)), pair.answer)


def _named(pair: Pair, chance: float, rng: random.Random) -> Pair:
    """With its slots filled and, by this chance, its real names swapped. Both texts alike."""
    swapped = name_swapper(chance, rng)
    return Pair(swapped(pair.claim), swapped(pair.text), pair.answer)


def _hardest_first(found: list[Pair], rng: random.Random, *, alike: bool = False) -> list[Pair]:
    """Spread over the claims. Near misses with many of the claim's words are preferred."""

    def ease(pair: Pair) -> float:
        likeness = _share_found(pair.claim, pair.text) if alike or pair.answer == "other" else 0
        return rng.random() - 1.5 * likeness

    taken, turns = Counter[str](), []
    for own_ease, pair in sorted((ease(pair), pair) for pair in dict.fromkeys(found)):
        taken[pair.claim] += 1
        turns.append((own_ease + taken[pair.claim] / 4, pair))
    return [pair for _, pair in sorted(turns)]


def _share_found(claim: str, text: str) -> float:
    """Of the claim's words, by rarity."""
    weights, theirs = _weights(claim), _weights(text)
    found = sum(each for stem, each in weights.items() if stem in theirs)
    return found / (sum(weights.values()) or 1)


@cache
def _weights(text: str) -> dict[str, float]:
    return {stem: shipped().rarity.get(stem, 1) for stem in stems(text)}


def _wrong_fact_checks(right: Sequence[Pair], data: Path) -> Iterator[Pair]:
    """For each tweet, the fact-check that shares most words with it and is about something else."""
    checks = json_records(data / "checked" / "ct22_2a_factchecks.jsonl.xz")
    claims = [prose(check["vclaim"]) for check in checks]
    index = WordIndex([" ".join(stems(claim)) for claim in claims], shipped().rarity)
    for pair in right:
        nearest = (-index.overlaps(set(stems(pair.text)))).argsort(kind="stable")[:_RIVALS]
        rivals = (claims[at] for at in nearest if _share_found(pair.claim, claims[at]) < _ONE_CHECK)
        if rival := next(rivals, None):
            yield Pair(rival, pair.text, "other")
