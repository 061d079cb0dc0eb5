"""AdamW with gradient clipping, in one pass over the weights."""

import math
from collections.abc import Iterable

import torch
from torch import Tensor
from torch.optim.adamw import adamw

MAX_GRADIENT_NORM = 1.0  # As BERT was fine-tuned.


class ClippedAdamW:
    """Calls torch's fused kernel as a function, which also scales the gradients.

    The class around that kernel would cost a second to import, and a head's step twice its time.
    """

    def __init__(self, weights: Iterable[Tensor], weight_decay: float) -> None:
        self.weights = list(weights)
        self.weight_decay = weight_decay
        self.means = [torch.zeros_like(weight) for weight in self.weights]
        self.squares = [torch.zeros_like(weight) for weight in self.weights]
        self.steps = [weight.new_zeros(()) for weight in self.weights]

    @torch.no_grad()
    def step(self, learning_rate: float) -> bool:
        """Use up the gradients. Changes no weight, and returns False, if they are not finite."""
        gradients = {i: w.grad for i, w in enumerate(self.weights) if w.grad is not None}
        for weight in self.weights:
            weight.grad = None
        norm = torch.linalg.vector_norm(torch.stack(torch._foreach_norm(list(gradients.values()))))
        if not math.isfinite(norm):
            return False
        divisor = ((norm + 1e-6) / MAX_GRADIENT_NORM).clamp_(min=1)
        for decays in (True, False):  # Biases and normalisation gains do not.
            group = [i for i in gradients if (self.weights[i].ndim > 1) == decays]
            adamw(
                params=[self.weights[i] for i in group],
                grads=[gradients[i] for i in group],
                exp_avgs=[self.means[i] for i in group],
                exp_avg_sqs=[self.squares[i] for i in group],
                max_exp_avg_sqs=[],
                state_steps=[self.steps[i] for i in group],
                fused=True,
                grad_scale=divisor,
                amsgrad=False,
                beta1=0.9,
                beta2=0.999,
                lr=learning_rate,
                weight_decay=self.weight_decay if decays else 0.0,
                eps=1e-8,
                maximize=False,
            )
        return True
