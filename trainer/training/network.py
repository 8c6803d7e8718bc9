"""The trainable network: a Hugging Face encoder, scoring heads and, for `compact`, SRL heads."""

from collections.abc import Sequence
from typing import Any

import torch
from peft import LoraConfig, inject_adapter_in_model
from torch import Tensor, nn
from torch.nn.functional import gelu

from monitor.detect.roberta import load_base
from monitor.detect.tokens import SHAPES, Tokens
from monitor.errors import StopError
from trainer.recipe import Adapter, Recipe
from trainer.training.integers import smoothings
from trainer.training.tagset import FARTHEST, PARTS_OF_SPEECH, ROLES

ADAPTER_SCALE = 2
_PACKING = ("bert", "roberta", "xlm-roberta")
_ROW = 64  # tokens in a packed row, unless one text is longer
_EARLY_LAYERS = (1, 2, 4)
_WIDTHS_TRIED = 12
_WORD_WIDTH, _LSTM_WIDTH = 192, 128


class RoleHeads(nn.Module):
    """Finds verbs and parts of speech, then tags each word's role for one verb at a time."""

    def __init__(self, width: int) -> None:
        super().__init__()
        # Per token: is it a verb, its part of speech, and its vectors as a word and as a verb.
        self.sizes = [1, len(PARTS_OF_SPEECH), _WORD_WIDTH, _WORD_WIDTH]
        self.project = nn.Linear(2 * width, sum(self.sizes))
        self.distance = nn.Embedding(2 * FARTHEST + 1, _WORD_WIDTH)
        nn.init.normal_(self.distance.weight, std=0.3)
        self.lstm = nn.LSTM(_WORD_WIDTH, _LSTM_WIDTH, 2, batch_first=True, bidirectional=True)
        self.tags = nn.Linear(2 * _LSTM_WIDTH, 1 + 2 * len(ROLES))
        self.dropout = nn.Dropout(0.15)

    def forward(self, words: Tensor, verbs: Tensor, at: Tensor, present: Tensor) -> Tensor:
        """Tag logits for frames of `words`, whose `verbs` stand `at` those positions."""
        offsets = (torch.arange(words.shape[1], device=at.device) - at[:, None]).clamp(
            -FARTHEST, FARTHEST
        )
        mixed = gelu(words + verbs[:, None] + self.distance(offsets + FARTHEST))
        states, _ = self.lstm(mixed * present[..., None])
        tags: Tensor = self.tags(self.dropout(states))
        return tags


class Network(nn.Module):
    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        self.half_precision = False  # whether the encoder multiplies in bfloat16
        self.encoder: Any
        self.encoder, self.vocabulary = load_base(recipe.base, recipe.revision)
        config, self._pooling = self.encoder.config, recipe.pooling
        self._packs = config.model_type in _PACKING
        if recipe.kind == "compact" and not self._packs:
            raise StopError(f"a compact model needs a BERT encoder, not {config.model_type}")
        if self._packs:
            self.encoder.encoder.layer = self.encoder.encoder.layer[: recipe.layers]
        if self._packs and not recipe.plain:
            for layer in self.encoder.encoder.layer:
                layer.attention.self.dropout.p = 0.0  # which lets attention run fused
        self.encoder.get_input_embeddings().requires_grad_(recipe.plain)
        if recipe.adapter:
            self.smoothing = smoothings(self.encoder, self.vocabulary.tokenizer)
            _add_adapter(self.encoder, recipe.adapter)
        # Per token: claim and worth of its own clause, then claim and worth as context.
        self.scores = nn.Linear(config.hidden_size, 4)
        self.shapes: nn.Embedding | None = None
        self.roles: RoleHeads | None = None
        if recipe.kind == "compact":
            self.shapes = nn.Embedding(SHAPES, config.hidden_size)
            nn.init.zeros_(self.shapes.weight)
            self.roles = RoleHeads(config.hidden_size)
        layers = recipe.layers or config.num_hidden_layers
        early = [at for at in _EARLY_LAYERS if recipe.early_guesses and at < layers]
        self.early = nn.ModuleDict({str(at): nn.Linear(config.hidden_size, 1) for at in early})
        self.heads = nn.ModuleDict(
            {name: nn.Linear(config.hidden_size, 1) for name in recipe.heads}
        )

    def forward(self, texts: Sequence[Tokens]) -> list[Tensor]:
        """Each text's token vectors: the last layer's, then for `compact` the middle layer's."""
        return self.trace(texts)[0]

    def trace(self, texts: Sequence[Tokens]) -> tuple[list[Tensor], Tensor]:
        """What `forward` gives, and the mean of each text's vectors as [text, layer, width].

        Where the encoder allows it, texts are packed into rows and masked from each other, so
        little goes on padding.
        """
        pieces = [(tokens, window) for tokens in texts for window in tokens.windows()]
        sizes = [len(tokens.ids[window]) + 2 for tokens, window in pieces]
        one_a_row = [(row, 0) for row in range(len(sizes))], len(sizes), max(sizes)
        places, rows, width = _pack(sizes) if self._packs else one_a_row
        ids, shapes, positions, owners = torch.zeros(4, rows, width, dtype=torch.long)
        for number, ((tokens, window), size, (row, start)) in enumerate(
            zip(pieces, sizes, places, strict=True)
        ):
            place = row, slice(start, start + size)
            ids[place] = torch.tensor(
                [self.vocabulary.first, *tokens.ids[window], self.vocabulary.last]
            )
            shapes[place] = torch.tensor([0, *tokens.shapes()[window], 0])
            positions[place] = torch.arange(size)
            owners[place] = number + 1
        layers = self._encode(
            *(each.to(self.scores.weight.device) for each in (ids, shapes, positions, owners))
        )
        states = torch.cat([layers[-1], layers[len(layers) // 2]], -1) if self.roles else layers[-1]
        own_tokens = [
            row * width + start + (0 if self._pooling == "first" else step)
            for (row, start), size in zip(places, sizes, strict=True)
            for step in range(1, size - 1)
        ]
        numbers = torch.tensor([-1, *(at for at, t in enumerate(texts) for _ in t.windows())])
        shares = (numbers[owners.flatten()] == torch.arange(len(texts))[:, None]).to(states)
        shares /= shares.sum(1, keepdim=True)
        means = torch.stack([shares @ layer.flatten(0, 1) for layer in layers], 1)
        return list(states.flatten(0, 1)[own_tokens].split([len(t.ids) for t in texts])), means

    def embedded(self, tokens: Tokens) -> Tensor:
        """A compact model's vectors for one window, before the first layer."""
        assert self.shapes is not None
        ids = torch.tensor([[self.vocabulary.first, *tokens.ids, self.vocabulary.last]])
        words = self.encoder.embeddings.word_embeddings(ids)
        shapes = self.shapes(torch.tensor([[0, *tokens.shapes(), 0]]))
        vectors: Tensor = self.encoder.embeddings(inputs_embeds=words + shapes)[0]
        return vectors

    def _encode(self, ids: Tensor, shapes: Tensor, positions: Tensor, owners: Tensor) -> Any:
        if not self._packs:
            inputs = {"input_ids": ids, "attention_mask": (owners > 0).long()}
        else:
            vectors = self.encoder.embeddings.word_embeddings(ids)
            apart = owners[:, None, :, None] != owners[:, None, None, :]
            inputs = {
                "inputs_embeds": vectors if self.shapes is None else vectors + self.shapes(shapes),
                "position_ids": positions + getattr(self.encoder.embeddings, "padding_idx", -1) + 1,
                "token_type_ids": torch.zeros_like(ids),
                "attention_mask": apart * torch.finfo(vectors.dtype).min,
            }
        with torch.autocast(ids.device.type, torch.bfloat16, enabled=self.half_precision):
            found = self.encoder(**inputs, output_hidden_states=True)
        return [each.float() for each in (*found.hidden_states[:-1], found.last_hidden_state)]

    def score(self, states: Tensor) -> Tensor:
        logits: Tensor = self.scores(states[..., : self.scores.in_features])
        return logits

    def head(self, name: str, states: Tensor) -> Tensor:
        """An extra head's logit for each token."""
        logits: Tensor = self.heads[name](states[..., : self.scores.in_features])
        return logits[..., 0]

    def learned(self) -> dict[str, nn.Parameter]:
        return {name: weight for name, weight in self.named_parameters() if weight.requires_grad}


def _add_adapter(encoder: nn.Module, adapter: Adapter) -> None:
    modules = dict(encoder.named_modules())
    stack, layers = next(
        (n, each) for n, each in modules.items() if isinstance(each, nn.ModuleList)
    )
    top = tuple(f"{stack}.{at}." for at in range(len(layers))[-adapter.layers :])
    maps = [n for n, each in modules.items() if n.startswith(top) and isinstance(each, nn.Linear)]
    lora = LoraConfig(r=adapter.rank, lora_alpha=ADAPTER_SCALE * adapter.rank, target_modules=maps)
    inject_adapter_in_model(lora, encoder)


def _pack(sizes: list[int]) -> tuple[list[tuple[int, int]], int, int]:
    """Each piece's row and start, then the rows' count and width, with the least padding."""
    least = max(_ROW, *sizes)
    layouts = (_first_fit(sizes, width) for width in range(least, least + _WIDTHS_TRIED))
    return min(layouts, key=lambda layout: layout[1] * layout[2])


def _first_fit(sizes: list[int], width: int) -> tuple[list[tuple[int, int]], int, int]:
    used: list[int] = []
    places = [(0, 0)] * len(sizes)
    for index in sorted(range(len(sizes)), key=lambda index: -sizes[index]):
        row = next(
            (row for row, fill in enumerate(used) if fill + sizes[index] <= width), len(used)
        )
        if row == len(used):
            used.append(0)
        places[index] = row, used[row]
        used[row] += sizes[index]
    return places, len(used), width
