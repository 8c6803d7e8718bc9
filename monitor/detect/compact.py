"""The compact model on ONNX Runtime: one encoder pass gives scores, verbs and their roles."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from monitor.detect.batching import Ints, read_in_batches
from monitor.detect.frames import Argument, Frame, Labeller, Parse
from monitor.detect.manifest import ENCODER, ROLES, SPAN_HEAD, TOKENIZER, Manifest
from monitor.detect.pooling import Floats, Reading
from monitor.detect.sentences import words
from monitor.detect.tokens import Vocabulary

_TOKEN_BUDGET = 384  # small enough to stay in cache, and to keep padding rare
_SURE = 0.4  # chosen on the treebank's dev set
_ONCE = ("ARG0", "ARG1", "ARG2", "ARG3", "ARG4")  # roles that a verb has only one of


class Compact:
    def __init__(self, folder: Path, manifest: Manifest, threads: int) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        self._encoder, self._tagger = (
            onnxruntime.InferenceSession(folder / name, options, ["CPUExecutionProvider"])
            for name in (ENCODER, ROLES)
        )
        self._vocabulary = Vocabulary(Tokenizer.from_file(str(folder / TOKENIZER)))
        self._roles = manifest.roles
        self._parts_of_speech = manifest.parts_of_speech
        self._first_role_column = 4 + len(manifest.heads)
        self._span_column = manifest.column(SPAN_HEAD) if SPAN_HEAD in manifest.heads else None

    def read(self, texts: Sequence[str]) -> list[Reading]:
        return read_in_batches(texts, self._vocabulary, self._encode, _TOKEN_BUDGET)

    def marks(self, values: Floats) -> Floats:
        """Each token's chance of lying inside a claim. One half, if the model cannot tell."""
        if self._span_column is None:
            return np.full(len(values), 0.5, np.float32)
        return np.exp(-np.logaddexp(0, -values[:, self._span_column]))

    def parse(self, sentence: Reading, labeller: Labeller | None = None) -> Parse:
        """Label the roles in a sentence that `read` has encoded. The encoder does not run again."""
        text, spans = sentence.tokens.text, words(sentence.tokens.text)
        firsts = [sentence.tokens.within(*span)[0] for span in spans]
        values = sentence.values[firsts, self._first_role_column :]
        is_verb, parts, vectors = np.split(values, [1, 1 + len(self._parts_of_speech)], 1)
        frames = (
            labeller([text[start:end] for start, end in spans])
            if labeller
            else self._frames(vectors, np.flatnonzero(is_verb > 0))
        )
        return Parse(text, spans, [self._parts_of_speech[at] for at in parts.argmax(1)], frames)

    def _frames(self, vectors: Floats, verbs: NDArray[np.intp]) -> list[Frame]:
        if not len(verbs):
            return []
        (logits,) = self._tagger.run(None, {"vectors": vectors, "verbs": verbs})
        logits[np.arange(len(verbs)), verbs, 1:] = -np.inf  # a verb is not its own argument
        chances = np.exp(logits - logits.max(2, keepdims=True))
        chances /= chances.sum(2, keepdims=True)
        found = zip(verbs.tolist(), best_tags(logits).tolist(), chances, strict=True)
        return [self._frame(*each) for each in found]

    def _encode(self, ids: Ints, shapes: Ints, lengths: Ints) -> Floats:
        values: Floats
        (values,) = self._encoder.run(None, {"ids": ids, "shapes": shapes, "lengths": lengths})
        return values

    def _frame(self, verb: int, tags: list[int], chances: Floats) -> Frame:
        """An argument is as sure as its start, its weakest other word, and its end."""
        found: dict[Argument, float] = {}
        for start, tag in enumerate(tags):
            if tag % 2:
                end = next((at for at in range(start + 1, len(tags)) if tags[at] != tag + 1), None)
                inside = chances[start + 1 : end, tag + 1].min(initial=1)
                ends = 1 - chances[end, tag + 1] if end else 1
                argument = Argument(self._roles[tag // 2], range(start, end or len(tags)))
                found[argument] = chances[start, tag] * inside * ends
        best = {each.role: each for each in sorted(found, key=found.__getitem__)}
        sure = tuple(
            each
            for each, chance in found.items()
            if chance > _SURE and (each.role not in _ONCE or each is best[each.role])
        )
        return Frame(verb, sure, tuple(each for each in found if each not in sure))


def best_tags(logits: Floats) -> Ints:
    """Viterbi over [frame, word, tag]. Tag 0 is outside, 2r + 1 begins role r, 2r + 2 goes on."""
    frames, length, tags = logits.shape
    going_on = np.arange(2, tags, 2)
    best = logits[:, 0].copy()
    best[:, going_on] = -np.inf
    came_from = np.zeros(logits.shape, np.int32)
    for word in range(1, length):
        came_from[:, word] = best.argmax(1)[:, None]
        came_from[:, word, going_on] = going_on - (best[:, going_on - 1] > best[:, going_on])
        best = np.take_along_axis(best, came_from[:, word], 1) + logits[:, word]
    path = np.zeros((frames, length), np.int32)
    path[:, -1] = best.argmax(1)
    for word in range(length - 1, 0, -1):
        path[:, word - 1] = came_from[np.arange(frames), word, path[:, word]]
    return path
