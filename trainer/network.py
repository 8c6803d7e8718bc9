"""The trainable network: a Hugging Face encoder, scoring heads and, for `compact`, SRL heads."""

from collections.abc import Sequence
from typing import Any

import torch
from peft import LoraConfig, inject_adapter_in_model
from torch import Tensor, nn
from torch.nn.functional import gelu

from monitor.detect.roberta import load_base
from monitor.detect.tokens import SHAPES, Tokens
from trainer.recipe import Recipe
from trainer.tagset import FARTHEST, PARTS_OF_SPEECH, ROLES

ADAPTER_SCALE = 2
_ROW = 64  # tokens in a packed row, unless one text is longer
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
        self.encoder: Any
        self.encoder, self.vocabulary = load_base(
            recipe.base, recipe.revision, attention_probs_dropout_prob=0.0
        )
        config = self.encoder.config
        self._first_position = getattr(self.encoder.embeddings, "padding_idx", -1) + 1
        self.encoder.embeddings.word_embeddings.requires_grad_(False)
        if recipe.adapter:
            top = range(config.num_hidden_layers)[-recipe.adapter.layers :]
            lora = LoraConfig(
                r=recipe.adapter.rank,
                lora_alpha=ADAPTER_SCALE * recipe.adapter.rank,
                target_modules=["query", "key", "value", "dense"],
                layers_to_transform=list(top),
            )
            inject_adapter_in_model(lora, self.encoder)
        # Per token: claim and worth of its own clause, then claim and worth as context.
        self.scores = nn.Linear(config.hidden_size, 4)
        self.shapes: nn.Embedding | None = None
        self.roles: RoleHeads | None = None
        if recipe.kind == "compact":
            self.shapes = nn.Embedding(SHAPES, config.hidden_size)
            nn.init.zeros_(self.shapes.weight)
            self.roles = RoleHeads(config.hidden_size)

    def forward(self, texts: Sequence[Tokens]) -> list[Tensor]:
        """Each text's token vectors: the last layer's, then the middle layer's.

        Texts are packed into rows and masked from each other, so little goes on padding.
        """
        pieces = [(tokens, window) for tokens in texts for window in tokens.windows()]
        sizes = [len(tokens.ids[window]) + 2 for tokens, window in pieces]
        places, rows, width = _pack(sizes)
        ids, shapes, positions, owners = torch.zeros(4, rows, width, dtype=torch.long)
        for number, ((tokens, window), size, (row, start)) in enumerate(
            zip(pieces, sizes, places, strict=True)
        ):
            place = row, slice(start, start + size)
            ids[place] = torch.tensor(
                [self.vocabulary.first, *tokens.ids[window], self.vocabulary.last]
            )
            shapes[place] = torch.tensor([0, *tokens.shapes()[window], 0])
            positions[place] = torch.arange(size) + self._first_position
            owners[place] = number + 1
        device = self.scores.weight.device
        vectors = self.encoder.embeddings.word_embeddings(ids.to(device))
        if self.shapes is not None:
            vectors = vectors + self.shapes(shapes.to(device))
        apart = (owners[:, None, :, None] != owners[:, None, None, :]).to(device)
        layers = self.encoder(
            inputs_embeds=vectors,
            position_ids=positions.to(device),
            token_type_ids=torch.zeros_like(ids, device=device),
            attention_mask=apart * torch.finfo(vectors.dtype).min,
            output_hidden_states=True,
        ).hidden_states
        states = torch.cat([layers[-1], layers[len(layers) // 2]], -1) if self.roles else layers[-1]
        own_tokens = [
            row * width + start + step
            for (row, start), size in zip(places, sizes, strict=True)
            for step in range(1, size - 1)
        ]
        return list(states.flatten(0, 1)[own_tokens].split([len(each.ids) for each in texts]))

    def score(self, states: Tensor) -> Tensor:
        logits: Tensor = self.scores(states[..., : self.scores.in_features])
        return logits

    def learned(self) -> dict[str, nn.Parameter]:
        return {name: weight for name, weight in self.named_parameters() if weight.requires_grad}


def _pack(sizes: list[int]) -> tuple[list[tuple[int, int]], int, int]:
    """First fit, longest first: each piece's row and start, then the rows' count and width."""
    width = max(_ROW, *sizes)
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
