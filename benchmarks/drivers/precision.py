"""The precision that a peer gets. Emulated bf16 would slow it down many times."""

import torch

from befund.engine.device import cpu_has_bf16


def has_bf16():
    return torch.cuda.is_available() or cpu_has_bf16()
