"""Adam, and Muon for the hidden weights.

Torch's optimiser classes import its compiler, which takes a second, a fifth of a whole run; and
its Muon handles one matrix at a time.
"""

import torch
from torch import Tensor
from torch.nn.functional import pad
from torch.optim.adam import adam

_MOMENTUM = 0.9
# Quintic Newton-Schulz steps, which push every singular value towards 1.
_POLYNOMIALS = (
    (4.0848, -6.8946, 2.9270),
    (3.9505, -6.3029, 2.6377),
    (3.7418, -5.5913, 2.3037),
    (2.8769, -3.1427, 1.2046),
)


class Adam:
    def __init__(self, parameters: list[Tensor], rate: float) -> None:
        self.parameters, self._rate = parameters, rate
        self._means = [torch.zeros_like(parameter) for parameter in parameters]
        self._squares = [torch.zeros_like(parameter) for parameter in parameters]
        self._counts = [parameter.new_zeros(()) for parameter in parameters]

    def step(self, gradients: list[Tensor], rate_share: Tensor) -> None:
        adam(
            self.parameters,
            [gradient.contiguous() for gradient in gradients],  # the fused step ignores strides
            self._means,
            self._squares,
            [],
            self._counts,
            fused=True,
            amsgrad=False,
            beta1=_MOMENTUM,
            beta2=0.999,
            lr=self._rate * rate_share,
            weight_decay=0.0,
            eps=1e-8,
            maximize=False,
        )


class Muon:
    """Momentum, orthogonalised: it reaches the same loss in far fewer updates than Adam."""

    def __init__(self, matrices: list[Tensor], rate: float, dtype: torch.dtype) -> None:
        """Each of `matrices` is a stack, (M, rows, columns)."""
        self.parameters, self._rate, self._dtype = matrices, rate, dtype
        self._rows, self._columns = (max(m.shape[axis] for m in matrices) for axis in (1, 2))
        self._momentum = matrices[0].new_zeros(sum(map(len, matrices)), self._rows, self._columns)

    def step(self, gradients: list[Tensor], rate_share: Tensor) -> None:
        stacked = torch.cat(
            [pad(g, (0, self._columns - g.shape[2], 0, self._rows - g.shape[1])) for g in gradients]
        )
        update = stacked.lerp_(self._momentum.lerp_(stacked, 1 - _MOMENTUM), _MOMENTUM)
        update = (update / (update.norm(dim=(1, 2), keepdim=True) + 1e-7)).to(self._dtype)
        for a, b, c in _POLYNOMIALS:
            gram = update.mT @ update
            update = update.baddbmm(update, gram.baddbmm(gram, gram, beta=b, alpha=c), beta=a)
        changes = update.float().chunk(len(self.parameters))
        for matrix, change in zip(self.parameters, changes, strict=True):
            own = change[:, : matrix.shape[1], : matrix.shape[2]]
            matrix.addcmul_(own, rate_share, value=-self._rate)
