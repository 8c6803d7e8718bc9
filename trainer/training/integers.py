"""Runs an encoder's frozen layers in 8-bit integers, which trains an adapter faster on CPUs."""

from typing import Any

import torch
from peft.tuners.lora import LoraLayer
from torch import Tensor, nn

from monitor.detect.quantise import quantise

_ZERO = 128
_ROUNDED_ZERO = torch.tensor(_ZERO + 0.5)  # since a cast rounds down


class IntegerMatrix:
    def __init__(self, weight: Tensor) -> None:
        rows, scales = map(torch.from_numpy, quantise(weight.detach().contiguous().numpy()))
        packed = torch.ops.onednn.qlinear_prepack(rows, [512, rows.shape[1]])
        self._weights = packed, scales[:, 0].contiguous(), torch.zeros(len(rows), dtype=torch.long)

    def times(self, values: Tensor) -> Tensor:
        """Each token has a scale of its own."""
        top = torch.maximum(values.amax(1, keepdim=True), -values.amin(1, keepdim=True))
        step = top.clamp(min=1e-20) / 127
        steps = torch.addcmul(_ROUNDED_ZERO, values, 1 / step).to(torch.uint8)
        product: Tensor = torch.ops.onednn.qlinear_pointwise(
            steps, 1.0, _ZERO, *self._weights, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return product.mul_(step)


class _Product(torch.autograd.Function):
    """A frozen layer and its adapter in one step, so that their sum is made in place."""

    @staticmethod
    def forward(context: Any, values: Tensor, layer: "IntegerLinear", *factors: Tensor) -> Tensor:
        product = layer.ahead.times(values * layer.shrinking).add_(layer.bias)
        if factors:
            down, up = factors
            narrow = values @ down.T * layer.scale
            product.addmm_(narrow, up.T)
            context.layer = layer
            context.save_for_backward(values, narrow, down, up)
        return product

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        values, narrow, down, up = context.saved_tensors
        of_narrow = gradient @ up * context.layer.scale
        of_values = None
        if context.needs_input_grad[0]:
            of_values = context.layer.back.times(gradient).addmm_(of_narrow, down)
        return of_values, None, of_narrow.T @ values, (narrow.T @ gradient).T


class IntegerLinear(nn.Module):
    """Replaces a frozen linear layer or its peft wrapper, whose weights keep their names."""

    def __init__(self, layer: Any, smoothing: Tensor) -> None:
        super().__init__()
        self.shrinking, self.bias = 1 / smoothing, layer.bias.detach()
        self.ahead = IntegerMatrix(layer.weight * smoothing)
        self.scale = layer.scaling["default"] if isinstance(layer, LoraLayer) else 0
        if self.scale:
            self.back = IntegerMatrix(layer.weight.T)
            self.lora_A, self.lora_B = layer.lora_A, layer.lora_B

    def forward(self, values: Tensor) -> Tensor:
        product: Tensor = _Product.apply(values.flatten(0, -2), self, *self.parameters())
        return product.unflatten(0, values.shape[:-1])  # type: ignore[no-untyped-call,no-any-return]


_SAMPLE = (
    "Officials said on Tuesday that 4,200 homes had lost power. lol ok, I can't even!! "
    "@mayor WHY did you vote against the clinic? The vaccine was tested in 2019, and it works."
)


@torch.no_grad()
def smoothings(encoder: nn.Module, tokenizer: Any) -> dict[str, Tensor]:
    """For each linear layer, what to divide its inputs by before they are rounded.

    A few of RoBERTa's channels are tens of times larger than the rest, and would leave those too
    few steps. So part of their size is moved into the weights.
    """
    found: dict[str, Tensor] = {}
    names = {layer: n for n, layer in encoder.named_modules() if isinstance(layer, nn.Linear)}

    def note(layer: nn.Linear, inputs: tuple[Tensor]) -> None:
        size = inputs[0].flatten(0, -2).square().mean(0).sqrt()
        found[names[layer]] = (size / size.median()).clamp(min=1) ** 0.7

    hooks = [layer.register_forward_pre_hook(note) for layer in names]
    encoder(torch.tensor([tokenizer.encode(_SAMPLE).ids]))
    for hook in hooks:
        hook.remove()
    return found


def use_integers(encoder: nn.Module, smoothing: dict[str, Tensor]) -> None:
    """Replace the linear layers of an encoder that has an adapter."""
    for name, own in smoothing.items():
        encoder.set_submodule(name, IntegerLinear(encoder.get_submodule(name), own))
