"""AdamW with gradient clipping, in one pass over the weights."""

import math

import torch
from torch import Tensor
from torch.optim.adamw import adamw

from befund.training.learner import Learner
from befund.training.precision import rounded_copies

MAX_GRADIENT_NORM = 1.0  # As BERT was fine-tuned.


class ClippedAdamW:
    """Calls torch's fused kernel as a function, which also scales the gradients.

    The class around that kernel would cost a second to import, and a head's step twice its time.
    """

    def __init__(self, model: Learner) -> None:
        self.weights = list(model.parameters())
        depths = model.depths()
        self.depths = [depths.get(weight, 0) for weight in self.weights]
        copies = rounded_copies(model)
        self.in_use = [copies.get(weight, weight) for weight in self.weights]
        self.means = [torch.zeros_like(weight) for weight in self.weights]
        self.squares = [torch.zeros_like(weight) for weight in self.weights]
        self.steps = [weight.new_zeros(()) for weight in self.weights]
        self._wide = torch.empty(max((copy.numel() for copy in copies.values()), default=0))

    @torch.no_grad()
    def step(self, learning_rate: float, weight_decay: float, layer_decay: float) -> bool:
        """Use up the gradients. Changes no weight, and returns False, if they are not finite."""
        exact: dict[int, Tensor] = {}
        rounded: dict[int, Tensor] = {}
        for i, weight in enumerate(self.in_use):
            if weight.grad is not None:
                (exact if weight is self.weights[i] else rounded)[i] = weight.grad
        self.forget_gradients()
        norms = [*torch._foreach_norm(list(exact.values()))]
        norms += [torch.linalg.vector_norm(self._widen(g)) for g in rounded.values()]
        norm = torch.linalg.vector_norm(torch.stack(norms))
        if not math.isfinite(norm):
            return False
        divisor = ((norm + 1e-6) / MAX_GRADIENT_NORM).clamp_(min=1)
        rates = [learning_rate * layer_decay**depth for depth in self.depths]
        for i, gradient in rounded.items():
            self._update({i: self._widen(gradient)}, rates[i], weight_decay, divisor)
            self.in_use[i].copy_(self.weights[i])
        groups: dict[tuple[float, float], dict[int, Tensor]] = {}
        for i, gradient in exact.items():  # Biases and normalisation gains do not decay.
            how = rates[i], weight_decay if gradient.ndim > 1 else 0.0
            groups.setdefault(how, {})[i] = gradient
        for how, group in groups.items():
            self._update(group, *how, divisor)
        return True

    def forget_gradients(self) -> None:
        for weight in self.in_use:
            weight.grad = None

    def state(self) -> list[Tensor]:
        return [*self.means, *self.squares, *self.steps]

    def _widen(self, gradient: Tensor) -> Tensor:
        """To fp32, each in the same place, which so stays in the processor's cache."""
        return self._wide[: gradient.numel()].view(gradient.shape).copy_(gradient)

    def _update(
        self, gradients: dict[int, Tensor], learning_rate: float, decay: float, divisor: Tensor
    ) -> None:
        adamw(
            params=[self.weights[i] for i in gradients],
            grads=list(gradients.values()),
            exp_avgs=[self.means[i] for i in gradients],
            exp_avg_sqs=[self.squares[i] for i in gradients],
            max_exp_avg_sqs=[],
            state_steps=[self.steps[i] for i in gradients],
            fused=True,
            grad_scale=divisor,
            amsgrad=False,
            beta1=0.9,
            beta2=0.999,
            lr=learning_rate,
            weight_decay=decay,
            eps=1e-8,
            maximize=False,
        )
