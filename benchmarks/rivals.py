"""What claimwatch is timed against. Each gives posts a second, with its start-up left out."""

import time
from collections.abc import Callable
from typing import Any

import torch
import transformers

from monitor.detect.detector import Detector
from monitor.detect.frames import main_frames
from monitor.detect.manifest import find_model
from monitor.detect.passages import passages

BASE = "FacebookAI/roberta-base"
_LARGE = {
    "hidden_size": 1024,
    "intermediate_size": 4096,
    "num_hidden_layers": 24,
    "num_attention_heads": 16,
}
_LAYERS_AND_WIDTH = {"compact": (6, 384), "roberta": (12, 768)}


class Rivals:
    def __init__(self) -> None:
        library: Any = transformers
        library.logging.set_verbosity_error()
        library.logging.disable_progress_bar()
        self._stock = library.pipeline("text-classification", BASE, batch_size=32)
        device = self._stock.device
        # Random weights take as long as trained ones.
        self._bert = library.BertModel(library.BertConfig()).to(device).eval()
        self._large = library.RobertaModel(library.RobertaConfig(**_LARGE)).to(device).eval()
        self._compact = Detector(find_model("compact")).compact

    def stock(self, texts: list[str]) -> float:
        self._stock(texts[:2])
        return len(texts) / _seconds(lambda: self._stock(texts, truncation=True))

    @torch.inference_mode()
    def thesis(self, texts: list[str]) -> float:
        """BERT-base once a predicate, then RoBERTa-large once a frame. The frames are our own."""
        work = [each for text in texts for each in self._thesis_batches(text)]
        return len(texts) / _seconds(lambda: [model(ids.to(model.device)) for model, ids in work])

    def _thesis_batches(self, text: str) -> list[tuple[Any, torch.Tensor]]:
        batches = []
        for reading in self._compact.read([passage.text for passage in passages(text)]):
            parse = self._compact.parse(reading)
            if parse.frames:
                shape = len(parse.frames), len(reading.tokens.ids) + 2
                batches.append((self._bert, torch.randint(5, 1000, shape)))
            frames = [
                " ".join(parse.text[slice(*parse.words[at])] for at in sorted(frame.words()))
                for frame in main_frames(parse.frames)
            ]
            ids = self._stock.tokenizer(frames or [parse.text], padding=True, return_tensors="pt")
            batches.append((self._large, ids["input_ids"]))
        return batches

    def limits(self, texts: list[str], rate: float) -> dict[str, float]:
        """For each model, if its encoder read each distinct cleaned text once, in float."""
        cleaned = [passage.text for text in set(texts) for passage in passages(text)]
        tokens = {
            "compact": sum(len(self._compact.vocabulary.encode(each).ids) + 2 for each in cleaned),
            "roberta": sum(map(len, self._stock.tokenizer(cleaned)["input_ids"])),
        }
        # A layer has 12 width² weights, and each is a multiplication and an addition for a token.
        return {
            model: len(texts) * rate / (tokens[model] * layers * 24 * width**2)
            for model, (layers, width) in _LAYERS_AND_WIDTH.items()
        }


def product_rate() -> float:
    """Float operations a second on all cores, in the best of a few large matrix products."""
    left, right = torch.randn(2048, 768), torch.randn(768, 3072)
    ways = [lambda: left @ right, lambda: left.numpy() @ right.numpy()]  # two libraries' kernels
    return 2 * 2048 * 768 * 3072 / min(_seconds(way) for way in ways for _ in range(10))


def _seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return time.perf_counter() - start
