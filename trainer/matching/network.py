"""DeBERTa-v3 with its head for natural language inference, and adapters on its upper layers.

The forward pass is written out, since the stock one spends most of its time on short texts on
distances that they do not have.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu
from torch.nn.utils.rnn import pad_sequence

from monitor.factchecks.pair_tokens import MARKS, PairTokens
from trainer.matching.vocabulary import RoundedTable
from trainer.training.integers import IntegerMatrix

# The base's classes that become `repeats`, `denies` and neither.
_CLASSES = ("entailment", "contradiction", "neutral")


class _FrozenProduct(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, values: Tensor, layer: "Adapted") -> Tensor:
        context.layer = layer
        return layer.ahead.times(values * layer.shrinking).add_(layer.bias)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return context.layer.back.times(gradient), None


class Adapted(nn.Module):
    """A frozen linear layer plus a learned change of low rank (LoRA), which may be of rank 0."""

    def __init__(self, frozen: nn.Linear, rank: int) -> None:
        super().__init__()
        self.frozen, self.bias, width = frozen, frozen.bias.detach(), frozen.in_features
        self.down = nn.Parameter(torch.randn(rank, width) / width**0.5, rank > 0)
        self.up = nn.Parameter(torch.zeros(frozen.out_features, rank), rank > 0)
        self.shrinking = torch.empty(0)

    @property
    def weight(self) -> Tensor:
        return self.frozen.weight + self.up @ self.down

    def use_integers(self, sample: Tensor) -> None:
        """Multiply in 8 bits from now on, which is faster, and is what the product will do.

        A few input channels are far larger than the rest, and would leave those too few steps.
        So part of their size, as `sample` shows it, is moved into the weights.
        """
        size = sample.flatten(0, -2).square().mean(0).sqrt()
        self.shrinking = (size / size.median()).clamp(min=1) ** -0.5
        self.ahead = IntegerMatrix(self.frozen.weight / self.shrinking)
        self.back = IntegerMatrix(self.frozen.weight.T)

    def forward(self, values: Tensor) -> Tensor:
        flat = values.flatten(0, -2)
        multiply: Any = _FrozenProduct.apply
        product: Tensor = multiply(flat, self) if len(self.shrinking) else self.frozen(flat)
        if len(self.down):
            product.addmm_(flat @ self.down.T, self.up.T)
        return product.view(*values.shape[:-1], -1)


class Layer(nn.Module):
    def __init__(self, base: Any, rank: int) -> None:
        """With a rank of 0 it stays frozen."""
        super().__init__()
        attention = base.attention.self
        self.heads: int = attention.num_attention_heads
        own = partial(Adapted, rank=rank)

        self.query, self.key = own(attention.query_proj), own(attention.key_proj)
        self.value, self.mix = own(attention.value_proj), own(base.attention.output.dense)
        self.widen, self.narrow = own(base.intermediate.dense), own(base.output.dense)
        self.first_norm: nn.LayerNorm = base.attention.output.LayerNorm
        self.second_norm: nn.LayerNorm = base.output.LayerNorm
        self.scale: float = (3 * attention.attention_head_size) ** -0.5

    def forward(self, states: Tensor, distances: Tensor, padding: Tensor, wanted: int) -> Tensor:
        """New states for the first `wanted` tokens. `distances` runs from -length to length - 1."""
        length, asking = states.shape[1], states[:, :wanted]
        queries, keys = self._by_head(self.query(asking)), self._by_head(self.key(states))
        places = torch.arange(length, device=states.device)
        apart = (places[:wanted, None] - places + length).expand(*queries.shape[:2], -1, -1)
        by_distance = partial(torch.einsum, "bhtw,hdw->bhtd")
        to_distance = by_distance(queries, self._by_head(self.key(distances)))
        from_distance = by_distance(keys, self._by_head(self.query(distances)))
        scores = queries @ keys.mT + to_distance.gather(-1, apart)
        scores += from_distance.gather(-1, apart.mT).mT
        weights = torch.add(padding, scores, alpha=self.scale).softmax(-1)
        mixed = weights @ self._by_head(self.value(states))
        attended = self.first_norm(asking + self.mix(mixed.transpose(1, 2).flatten(2)))
        result: Tensor = self.second_norm(attended + self.narrow(gelu(self.widen(attended))))
        return result

    def _by_head(self, values: Tensor) -> Tensor:
        return values.view(*values.shape[:-1], self.heads, -1).transpose(-2, -3)


class PairNetwork(nn.Module):
    def __init__(self, base: Any, pieces: list[int], frozen_layers: int, rank: int) -> None:
        """`base` is a DebertaV2ForSequenceClassification, and `pieces` the token ids to keep."""
        super().__init__()
        base.requires_grad_(False)
        embeddings, encoder = base.deberta.embeddings, base.deberta.encoder
        self.words = RoundedTable.of(embeddings.word_embeddings.weight[pieces])
        self.word_norm: nn.LayerNorm = embeddings.LayerNorm
        self.distances: Tensor = encoder.get_rel_embedding()
        self.frozen_layers = frozen_layers
        self.layers = nn.ModuleList(
            Layer(each, rank if at >= frozen_layers else 0) for at, each in enumerate(encoder.layer)
        )
        # Added above the frozen layers, so that no gradient has to pass through those.
        self.marks = nn.Parameter(torch.zeros(MARKS, base.config.hidden_size))
        self.pool = Adapted(base.pooler.dense, rank)
        order = [base.config.label2id[name] for name in _CLASSES]
        self.classes = nn.Parameter(base.classifier.weight[order])
        self.class_bias = nn.Parameter(base.classifier.bias[order])

    def learned(self) -> dict[str, nn.Parameter]:
        return {name: each for name, each in self.named_parameters() if each.requires_grad}

    @torch.no_grad()
    def use_integers(self, sample: Sequence[PairTokens]) -> None:
        """Call it before training. The sample shows how large each layer's inputs are."""
        inputs: dict[Any, Tensor] = {}

        def note(linear: nn.Module, given: tuple[Tensor]) -> None:
            inputs.setdefault(linear, given[0])

        linears = [each for each in self.layers.modules() if isinstance(each, Adapted)]
        hooks = [each.register_forward_pre_hook(note) for each in linears]
        self(sample)
        for layer in self.layers:  # the last one's queries are of the first token alone
            inputs[layer.query] = inputs[layer.key]
        for linear, hook in zip(linears, hooks, strict=True):
            hook.remove()
            linear.use_integers(inputs[linear])

    def distances_within(self, length: int) -> Tensor:
        middle = len(self.distances) // 2
        return self.distances[middle - length : middle + length]

    def forward(self, pairs: Sequence[PairTokens]) -> Tensor:
        """Three logits for each pair."""
        ids, marks = (
            pad_sequence([torch.from_numpy(each) for each in column], batch_first=True)
            for column in zip(*pairs, strict=True)
        )
        length, padding = ids.shape[1], torch.where(ids == 0, -1e4, 0)[:, None, None]
        states, distances = self.word_norm(self.words.vectors(ids)), self.distances_within(length)
        for at, layer in enumerate(self.layers):
            if at == self.frozen_layers:
                states = states + self.marks[marks]
            states = layer(states, distances, padding, length if at + 1 < len(self.layers) else 1)
        return gelu(self.pool(states[:, 0])) @ self.classes.T + self.class_bias
