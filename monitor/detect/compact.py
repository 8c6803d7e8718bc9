"""The compact model on ONNX Runtime: one encoder pass gives scores, verbs and their roles."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from monitor.detect.batching import Ints, read_in_batches
from monitor.detect.frames import Argument, Frame, Parse
from monitor.detect.manifest import ENCODER, ROLES, TOKENIZER, Manifest
from monitor.detect.pooling import Floats, Reading
from monitor.detect.sentences import words
from monitor.detect.tokens import Vocabulary

_TOKEN_BUDGET = 384  # small enough to stay in cache, and to keep padding rare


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

    def read(self, texts: Sequence[str]) -> list[Reading]:
        return read_in_batches(texts, self._vocabulary, self._encode, _TOKEN_BUDGET)

    def parse(self, sentence: Reading) -> Parse:
        """Label the roles in a sentence that `read` has encoded. The encoder does not run again."""
        spans = words(sentence.tokens.text)
        values = sentence.values[[sentence.tokens.within(*span)[0] for span in spans]]
        _, is_verb, parts, vectors = np.split(values, [4, 5, 5 + len(self._parts_of_speech)], 1)
        verbs = np.flatnonzero(is_verb > 0)
        frames = []
        if len(verbs):
            (logits,) = self._tagger.run(None, {"vectors": vectors, "verbs": verbs})
            logits[np.arange(len(verbs)), verbs, 1:] = -np.inf  # a verb is not its own argument
            frames = [
                Frame(verb, self._arguments(tags))
                for verb, tags in zip(verbs.tolist(), best_tags(logits).tolist(), strict=True)
            ]
        parts_of_speech = [self._parts_of_speech[part] for part in parts.argmax(1)]
        return Parse(sentence.tokens.text, spans, parts_of_speech, frames)

    def _encode(self, ids: Ints, shapes: Ints, lengths: Ints) -> Floats:
        values: Floats
        (values,) = self._encoder.run(None, {"ids": ids, "shapes": shapes, "lengths": lengths})
        return values

    def _arguments(self, tags: list[int]) -> tuple[Argument, ...]:
        found = []
        for start, tag in enumerate(tags):
            if tag % 2:
                end = next((at for at in range(start + 1, len(tags)) if tags[at] != tag + 1), None)
                found.append(Argument(self._roles[tag // 2], range(start, end or len(tags))))
        return tuple(found)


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
