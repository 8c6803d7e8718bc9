"""A post's candidate claims, with their wording and their place in the original."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import regex

from monitor.detect.clean import Span
from monitor.detect.compact import Compact
from monitor.detect.frames import Parse
from monitor.detect.passages import Passage
from monitor.detect.pooling import Floats, Reading
from monitor.detect.split import split

_LONGEST_ROW = 6  # words in a verbless line that is part of a table
_SHORTEST_HEADLINE = 3  # words; fewer only name a topic
_LEFT_BY_A_LINK = regex.compile(r" ?(?:\( ?\)|\[ ?\])|(?<=,) ,")


@dataclass(frozen=True, slots=True)
class Candidate:
    text: str
    spans: tuple[Span, ...]
    logits: Floats  # of each token, as the compact model read it
    has_verb: bool


def find_candidates(
    post: list[Passage], encoded: Mapping[str, Reading], compact: Compact
) -> list[Candidate]:
    """Each wording once. A post that is all chatter and topics gives its sentences as they are."""
    found: list[Candidate] = []
    whole: list[Candidate] = []
    for passage in post:
        in_table = False
        for start, end in passage.sentences:
            sentence, offset = encoded[passage.text].part(start, end), passage.start + start
            parse = compact.parse(sentence)
            tags = [passage.post.is_tag(offset + first) for first, _ in parse.words]
            cuts = [[(0, end - start)], *split(parse, tags)]
            untrimmed, *own = _candidates(passage, offset, sentence, parse, cuts)
            whole.append(untrimmed)
            is_row = len(own) == 1 and not own[0].has_verb and _words(own[0]) <= _LONGEST_ROW
            found += [_joined(found.pop(), own[0])] if in_table and is_row else own
            in_table = (
                is_row and passage.text[end : end + 1] == "\n" and parse.text[-1] not in ".!?"
            )
    statements = [each for each in found if each.has_verb or _words(each) >= _SHORTEST_HEADLINE]
    firsts: dict[str, Candidate] = {}
    for candidate in statements or found or whole:
        firsts.setdefault(candidate.text, candidate)
    return list(firsts.values())


def _candidates(
    passage: Passage, offset: int, sentence: Reading, parse: Parse, cuts: list[list[Span]]
) -> Iterator[Candidate]:
    has_verb = any(part.startswith(("VB", "MD")) for part in parse.parts_of_speech)
    for pieces in cuts:
        text = " ".join(parse.text[start:end] for start, end in pieces).replace("\n", " ")
        spans = [span for a, b in pieces for span in passage.post.locate(offset + a, offset + b)]
        tokens = [token for piece in pieces for token in sentence.tokens.within(*piece)]
        text = _LEFT_BY_A_LINK.sub("", text).strip() or text
        yield Candidate(text, tuple(spans), sentence.logits[tokens], has_verb)


def _joined(above: Candidate, below: Candidate) -> Candidate:
    logits = np.concatenate([above.logits, below.logits])
    return Candidate(f"{above.text}; {below.text}", above.spans + below.spans, logits, False)


def _words(candidate: Candidate) -> int:
    return len(candidate.text.split())
