"""A network's learnt weights as an adapter file, and back, and the mean of several."""

import re
from pathlib import Path

import torch
from safetensors.torch import load_file, save
from torch import Tensor

from monitor.errors import StopError
from trainer.recipe import Adapter
from trainer.training.network import ADAPTER_SCALE, Network

Weights = dict[str, Tensor]


def adapter_of(network: Network) -> Weights:
    """Each changed weight under the encoder's own name: whole, or as two low-rank factors."""
    return {
        _plain(name): weight.detach() * _scale(name) for name, weight in network.learned().items()
    }


def write_adapter(weights: Weights, path: Path) -> None:
    # save_file would make it private to its owner.
    path.write_bytes(save({name: each.half().contiguous() for name, each in weights.items()}))


@torch.no_grad()
def load_adapter(network: Network, path: Path) -> None:
    """An adapter of a higher rank than the network's is cut down to its strongest directions."""
    saved = {name: each.float() for name, each in load_file(path).items()}
    learned = network.learned()
    if rank := next((len(each) for name, each in learned.items() if "lora_A" in name), 0):
        for layer in [name.removesuffix(".down") for name in saved if name.endswith(".down")]:
            up, down = f"{layer}.up", f"{layer}.down"
            saved[up], saved[down] = _cut_down(saved[up], saved[down], rank)
    for name, weight in learned.items():
        if (found := saved.get(_plain(name))) is not None and found.shape == weight.shape:
            weight.copy_(found / _scale(name))
        elif not name.startswith("heads."):
            raise StopError(f"{path} has another adapter than the recipe")


def layout_of(path: Path, *, integers: bool) -> tuple[Adapter | None, bool]:
    """The `adapter` and `plain` of a recipe whose network can load this file."""
    saved = load_file(path)
    ranks = {name: len(weight) for name, weight in saved.items() if name.endswith(".down")}
    plain = any("word_embeddings" in name for name in saved)
    if not ranks:
        return None, plain
    layers = {re.findall(r"\.(\d+)\.", name)[0] for name in ranks}
    return Adapter(rank=max(ranks.values()), layers=len(layers), integers=integers), plain


def _cut_down(up: Tensor, down: Tensor, rank: int) -> tuple[Tensor, Tensor]:
    if len(down) <= rank:
        return up, down
    left, strengths, right = torch.svd_lowrank(up @ down, len(down))
    # The rows of `down` stay about as long as a new adapter's, so that the same rate suits them.
    return left[:, :rank] * strengths[:rank], right[:, :rank].T


def averaged(adapters: list[Weights]) -> Weights:
    """Factors are laid side by side, since the mean of products is no product of means."""

    def mean(name: str) -> Tensor:
        parts = [adapter[name] for adapter in adapters if name in adapter]
        if name.endswith(".up"):
            return torch.cat(parts, 1) / len(parts)
        return torch.cat(parts) if name.endswith(".down") else torch.stack(parts).mean(0)

    return {name: mean(name) for name in adapters[0]}


def _plain(name: str) -> str:
    plain = name.removeprefix("encoder.").replace("lora_A.default.weight", "weight.down")
    return plain.replace("lora_B.default.weight", "weight.up")


def _scale(name: str) -> int:
    return ADAPTER_SCALE if "lora_B" in name else 1
