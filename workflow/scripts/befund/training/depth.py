"""Layer-wise decay of the learning rate: how far below the head each weight lies."""

from typing import Any

from torch import Tensor, nn


def depths(model: Any) -> dict[Tensor, int]:
    """1 for the top layer, and so on down to the embeddings. What lies above is left out.

    Layers that share their weights, as ALBERT's do, count as one.
    """
    stacks = (module for module in model.base_model.modules() if isinstance(module, nn.ModuleList))
    layers = max(stacks, key=lambda stack: len(list(stack.parameters())))
    found = {w: len(layers) - i for i, layer in enumerate(layers) for w in layer.parameters()}
    below = (w for name, w in model.named_parameters() if "emb" in name and w not in found)
    return found | dict.fromkeys(below, len(layers) + 1)
