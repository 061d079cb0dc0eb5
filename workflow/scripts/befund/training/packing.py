"""A batch as one row without padding, for the architectures that are known to allow it.

Every layer but attention treats positions alike, so the model sees all windows end to end.
For attention alone they are dealt into rows as long as the longest window, under a block mask:
that keeps its cost linear in the size of the batch.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F
from transformers import AttentionInterface, PreTrainedConfig

from befund.training.dropout import dropout as drop
from befund.training.indexing import Indices, ranges

ATTENTION = "befund_packed"
PACKABLE = {"bert", "distilbert", "electra", "roberta", "xlm-roberta", "modernbert"}


def can_pack(config: PreTrainedConfig) -> bool:
    return config.model_type in PACKABLE and not getattr(config, "is_decoder", False)


def after_last_attention(model: Any) -> Any:
    """From this module on, no position looks at another: only words' first subwords matter."""
    base = model.base_model
    if model.config.model_type == "modernbert":
        return base.final_norm
    if model.config.model_type == "distilbert":
        return base.transformer.layer[-1].sa_layer_norm
    return base.encoder.layer[-1].attention.output


@dataclass(frozen=True)
class Packing:
    slots: Tensor  # Per subword, its place in the flattened attention rows.
    sources: Tensor  # The reverse; free places repeat subword 0, and are masked.
    visible: Tensor  # [rows, 1, length, length]


def pack(lengths: Indices, device: torch.device) -> Packing:
    width = int(lengths.max())
    filled: list[int] = []
    starts = np.empty_like(lengths)
    for window in np.argsort(-lengths, kind="stable").tolist():  # First fit, longest first.
        length = int(lengths[window])
        row = next((i for i, used in enumerate(filled) if used + length <= width), len(filled))
        if row == len(filled):
            filled.append(0)
        starts[window] = row * width + filled[row]
        filled[row] += length
    slots = ranges(starts, lengths)
    sources = np.zeros(len(filled) * width, np.int64)
    sources[slots] = np.arange(len(slots))
    owners = np.full_like(sources, -1)
    owners[slots] = np.repeat(np.arange(len(lengths)), lengths)
    owner = torch.from_numpy(owners).to(device).view(-1, 1, width)
    return Packing(
        torch.from_numpy(slots).to(device),
        torch.from_numpy(sources).to(device),
        owner[..., :, None] == owner[..., None, :],
    )


def packed_attention(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: None,
    *,
    packing: Packing,
    scaling: float,
    dropout: float = 0.0,
    sliding_window: int | None = None,
    **_: Any,
) -> tuple[Tensor, None]:
    """From [1, heads, subwords, size] to [subwords, heads, size]."""
    visible = packing.visible
    width = visible.shape[-1]
    if sliding_window is not None and sliding_window < width:
        places = torch.arange(width, device=visible.device)
        visible = visible & ((places[:, None] - places).abs() < sliding_window)
    query, key, value = (
        x[0]
        .transpose(0, 1)
        .index_select(0, packing.sources)
        .view(-1, width, x.shape[1], x.shape[3])
        .transpose(1, 2)
        for x in (query, key, value)
    )
    if torch.is_grad_enabled():  # The fused kernels' gradients vary from run to run on a GPU.
        scores = torch.where(visible, query @ key.transpose(2, 3) * scaling, -torch.inf)
        mixed = drop(scores.softmax(-1), dropout) @ value
    else:
        mixed = F.scaled_dot_product_attention(query, key, value, visible, scale=scaling)
    return mixed.transpose(1, 2).flatten(0, 1).index_select(0, packing.slots), None


AttentionInterface.register(ATTENTION, packed_attention)
