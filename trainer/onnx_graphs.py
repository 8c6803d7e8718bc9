"""Writes the compact network as two ONNX graphs, with ONNX Runtime's fused kernels.

Large weights are stored as int8 with a scale per row, a quarter of their size, and become floats
when the graph loads. All arithmetic is in float, so no post's scores depend on its batch.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor

from monitor.errors import StopError
from trainer.network import Network, RoleHeads
from trainer.tagset import FARTHEST

_FUSED = "com.microsoft"
_FLOAT = TensorProto.FLOAT


class _Graph:
    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def add(self, operator: str, *inputs: str | Tensor | NDArray[Any], **attributes: Any) -> str:
        """Append a node and name its output. An input is a name or a constant."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = f"{operator}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def matrix(self, weight: Tensor) -> str:
        """A linear layer's weight, ready to multiply from the right."""
        rows, scales = _quantise(weight)
        return self.add("Mul", self.add("Cast", rows.T, to=_FLOAT), scales.T)

    def lookup(self, table: Tensor, ids: str) -> str:
        rows, scales = _quantise(table)
        found = self.add("Cast", self.add("Gather", rows, ids), to=_FLOAT)
        return self.add("Mul", found, self.add("Gather", scales, ids))

    def count_to(self, value: str, axis: int) -> str:
        """0, 1, 2, ... along one axis of `value`."""
        size = self.add("Gather", self.add("Shape", value), np.array(axis))
        return self.add("Range", np.array(0), size, np.array(1))

    def save(self, path: Path, inputs: Mapping[str, tuple[int, list[str]]], output: str) -> None:
        graph = helper.make_graph(
            self._nodes,
            path.stem,
            [helper.make_tensor_value_info(name, *kind) for name, kind in inputs.items()],
            [helper.make_tensor_value_info(output, _FLOAT, None)],
            self._constants,
        )
        operators = [helper.make_opsetid("", 20), helper.make_opsetid(_FUSED, 1)]
        onnx.save(helper.make_model(graph, opset_imports=operators, ir_version=9), path)

    def _constant(self, value: Tensor | NDArray[Any]) -> str:
        array = value.detach().numpy() if isinstance(value, Tensor) else value
        self._constants.append(numpy_helper.from_array(array, f"constant_{len(self._constants)}"))
        return self._constants[-1].name


def _quantise(weight: Tensor) -> tuple[Tensor, Tensor]:
    scales = weight.detach().abs().amax(1, keepdim=True).clamp(min=1e-8) / 127
    return (weight.detach() / scales).round().to(torch.int8), scales


def write_encoder(network: Network, path: Path) -> None:
    """Token ids to each token's four logits, its extra heads', and its values for the roles."""
    assert network.shapes is not None
    assert network.roles is not None
    bert: Any = network.encoder
    if (bert.config.model_type, bert.config.hidden_act) != ("bert", "gelu"):
        raise StopError(f"a compact model needs a BERT encoder, not {bert.config.model_type}")
    graph, embeddings = _Graph(), bert.embeddings
    shapes = network.shapes.weight + embeddings.token_type_embeddings.weight[0]
    words = graph.lookup(embeddings.word_embeddings.weight, "ids")
    places = graph.add("Gather", embeddings.position_embeddings.weight, graph.count_to("ids", 1))
    summed = graph.add(
        "Add", graph.add("Add", words, places), graph.add("Gather", shapes, "shapes")
    )
    norm = embeddings.LayerNorm
    layers = [graph.add("LayerNormalization", summed, norm.weight, norm.bias, epsilon=norm.eps)]
    for layer in bert.encoder.layer:
        layers.append(_layer(graph, layer, layers[-1], bert.config.num_attention_heads))
    both = graph.add("Concat", layers[-1], layers[len(layers) // 2], axis=-1)
    heads: list[Any] = [network.scores, *network.heads.values()]
    own = torch.cat([head.weight for head in heads])
    scores = torch.nn.functional.pad(own, (0, bert.config.hidden_size))
    weight = torch.cat([scores, network.roles.project.weight])
    bias = torch.cat([head.bias for head in (*heads, network.roles.project)])
    values = graph.add("Add", graph.add("MatMul", both, graph.matrix(weight)), bias)
    rows = TensorProto.INT32, ["rows", "tokens"]
    graph.save(path, {"ids": rows, "shapes": rows, "lengths": (rows[0], ["rows"])}, values)


def _layer(graph: _Graph, layer: Any, states: str, heads: int) -> str:
    def residual(block: Any, inner: str, skipped: str) -> str:
        product = graph.add("MatMul", inner, graph.matrix(block.dense.weight))
        norm = block.LayerNorm
        inputs = product, skipped, norm.weight, norm.bias, block.dense.bias
        return graph.add("SkipLayerNormalization", *inputs, epsilon=norm.eps, domain=_FUSED)

    maps = [getattr(layer.attention.self, name) for name in ("query", "key", "value")]
    weight = graph.matrix(torch.cat([each.weight for each in maps]))
    bias = torch.cat([each.bias for each in maps])
    mixed = graph.add("Attention", states, weight, bias, "lengths", num_heads=heads, domain=_FUSED)
    attended = residual(layer.attention.output, mixed, states)
    widen = layer.intermediate.dense
    wide = graph.add("MatMul", attended, graph.matrix(widen.weight))
    return residual(layer.output, graph.add("BiasGelu", wide, widen.bias, domain=_FUSED), attended)


def write_roles(heads: RoleHeads, path: Path) -> None:
    """One sentence's word vectors and its verbs' positions to tag logits, [verb, word, tag]."""
    graph, width, second_axis = _Graph(), heads.sizes[-1], np.array([1])
    as_word, as_verb = (
        graph.add("Slice", "vectors", np.array([start]), np.array([start + width]), second_axis)
        for start in (0, width)
    )
    positions = graph.add("Unsqueeze", graph.count_to("vectors", 0), second_axis)
    offsets = graph.add("Add", graph.add("Sub", positions, "verbs"), np.array(FARTHEST))
    distances = graph.add("Clip", offsets, np.array(0), np.array(2 * FARTHEST))
    words = graph.add("Unsqueeze", as_word, second_axis)
    pairs = graph.add("Add", words, graph.add("Gather", as_verb, "verbs"))
    placed = graph.add("Add", pairs, graph.add("Gather", heads.distance.weight, distances))
    states = graph.add("Gelu", placed)
    for depth in range(heads.lstm.num_layers):
        w_in, w_back, b_in, b_back = (
            _gates(heads.lstm, f"{name}_l{depth}")
            for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
        )
        inputs = states, w_in, w_back, torch.cat([b_in, b_back], 1)
        both = graph.add(
            "LSTM", *inputs, direction="bidirectional", hidden_size=heads.lstm.hidden_size
        )
        by_verb = graph.add("Transpose", both, perm=[0, 2, 1, 3])
        states = graph.add("Reshape", by_verb, np.array([0, 0, -1]))
    logits = graph.add("Add", graph.add("MatMul", states, heads.tags.weight.T), heads.tags.bias)
    kinds = {"vectors": (_FLOAT, ["words", "width"]), "verbs": (TensorProto.INT64, ["verbs"])}
    graph.save(path, kinds, graph.add("Transpose", logits, perm=[1, 0, 2]))


def _gates(lstm: torch.nn.LSTM, name: str) -> Tensor:
    """Both directions of one parameter, with torch's gates in ONNX's order."""
    directions = (getattr(lstm, name + suffix).chunk(4) for suffix in ("", "_reverse"))
    return torch.stack([torch.cat([gates[at] for at in (0, 3, 1, 2)]) for gates in directions])
