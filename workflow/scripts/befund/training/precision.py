"""bf16 on the CPU without autocast's two copies of every weight matrix in every step.

The results are autocast's: it too multiplies by a rounded matrix and gets a bf16 gradient.
"""

import torch
from torch import Tensor, nn


class RoundedLinear(nn.Module):
    """Multiplies by `rounded`, which also takes the gradient. `weight` stays exact."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.weight, self.bias = linear.weight, linear.bias
        self.rounded = linear.weight.detach().to(torch.bfloat16).requires_grad_()

    def forward(self, values: Tensor) -> Tensor:
        return nn.functional.linear(values, self.rounded, self.bias)


def round_linears(model: nn.Module) -> None:
    for name, module in list(model.named_modules()):
        if type(module) is nn.Linear:
            model.set_submodule(name, RoundedLinear(module))


def rounded_copies(model: nn.Module) -> dict[Tensor, Tensor]:
    """By exact weight. Whoever changes that one must renew its copy."""
    return {m.weight: m.rounded for m in model.modules() if isinstance(m, RoundedLinear)}
