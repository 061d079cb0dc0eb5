"""The precision that a peer gets. Emulated bf16 would slow it down many times."""

import torch


def has_bf16():
    cpu = torch.cpu.get_capabilities()
    return torch.cuda.is_available() or bool(cpu.get("avx512_bf16") or cpu.get("amx_bf16"))
