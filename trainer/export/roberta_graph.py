"""Writes the graph that `IntegerRoberta` runs, which names its large weights and holds the rest."""

from pathlib import Path
from typing import Any

import torch
from onnx import TensorProto
from torch import Tensor

from monitor.detect.roberta_int8 import WORDS
from monitor.detect.tokens import WINDOW
from trainer.export.onnx_builder import FLOAT, IntegerGraph
from trainer.export.onnx_graphs import TOKEN_INPUTS, encoder_layer
from trainer.training.network import Network


class _Graph(IntegerGraph):
    def __init__(self, names: dict[Any, str], smoothing: dict[str, Tensor]) -> None:
        super().__init__(None)
        self._names, self._smoothing = names, smoothing

    def products(self, value: str, layers: list[Any], *, after_gelu: bool = False) -> list[str]:
        """Layers that read one value have one smoothing, so it is rounded once."""
        shrunk = self.add("Mul", value, 1 / self._smoothing[self._names[layers[0]]])
        rounded = self.rounded(shrunk, after_gelu=after_gelu)
        return [
            self.multiply(
                rounded,
                self.named(f"{self._names[layer]}.rows", TensorProto.INT8, layer.weight.T.shape),
                self.named(f"{self._names[layer]}.scales", FLOAT, layer.bias.shape),
            )
            for layer in layers
        ]


def write_roberta(network: Network, adapter: dict[str, Tensor], path: Path) -> dict[str, Tensor]:
    """Token ids to each token's logits. Gives what the adapter's file must hold besides."""
    roberta, embeddings = network.encoder, network.encoder.embeddings
    # As the file will hold them, so that the graph and the weights agree to the last bit.
    smoothing = {name: each.half().float() for name, each in network.smoothing.items()}
    graph = _Graph({layer: name for name, layer in roberta.named_modules()}, smoothing)
    size = embeddings.word_embeddings.weight.shape
    rows = graph.named(f"{WORDS}.rows", TensorProto.INT8, size)
    words = graph.gathered(rows, graph.named(f"{WORDS}.scales", FLOAT, (size[0], 1)), "ids")
    first = embeddings.padding_idx + 1
    places = embeddings.position_embeddings.weight[first : first + WINDOW + 2]
    places = places + embeddings.token_type_embeddings.weight[0]
    summed = graph.add("Add", words, graph.add("Gather", places, graph.count_to("ids", 1)))
    norm = embeddings.LayerNorm
    states = graph.add("LayerNormalization", summed, norm.weight, norm.bias, epsilon=norm.eps)
    for layer in roberta.encoder.layer:
        states = encoder_layer(graph, layer, states, "lengths", roberta.config.num_attention_heads)
    heads = ["scores", *(f"heads.{name}" for name in network.heads)]
    weight, bias = (torch.cat([adapter[f"{h}.{p}"] for h in heads]) for p in ("weight", "bias"))
    values = graph.add("Add", graph.add("MatMul", states, weight.T.numpy()), bias)
    graph.save(path, {name: TOKEN_INPUTS[name] for name in ("ids", "lengths")}, values)
    return {f"{name}.smoothing": each for name, each in smoothing.items()}
