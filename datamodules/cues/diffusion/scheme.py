"""The constants of edge-enhancing diffusion.

It is the scheme of Heinert et al., *Reducing Texture Bias of Deep Neural Networks via Edge
Enhancing Diffusion* (2024), whose code made the thesis's data.
"""

import math
from dataclasses import dataclass

from ....core.errors import require

ISOTROPIC_BELOW = 1e-6
"""Where the structure tensor's eigenvalues differ by less, the image diffuses freely."""


@dataclass(frozen=True)
class Scheme:
    """The constants of a diffusion step, for grey levels from 0 to 255.

    Args:
        contrast: Structure much stronger than this stops the flow across it.
        time_step: How far one step goes.
        sigma: The deviation, in pixels, of the 5x5 Gaussian that smooths image and orientation.
        stencil: From 0 (differences along the axes) to 0.5 (along the diagonals).
    """

    contrast: float = 1 / 15
    time_step: float = 0.2
    sigma: float = math.sqrt(5)
    stencil: float = 0.49

    def __post_init__(self) -> None:
        for name, value in (("contrast", self.contrast), ("sigma", self.sigma)):
            require(1e-6 <= value <= 1e6, f"{name} must be from 1e-6 to 1e6, but is {value}.")
        require(
            0 <= self.stencil <= 0.5,
            f"stencil is {self.stencil}, which makes the diffusion unstable. It takes 0 to 0.5.",
        )
        require(self.time_step > 0, f"time_step must be above 0, but is {self.time_step}.")
        # The energy's Hessian has eigenvalues of up to 8 (stripes) or 16 - 32a (a checkerboard),
        # and a gradient step damps them only while their product with it stays below 2.
        limit = 2 / max(8, 16 - 32 * self.stencil)
        require(
            self.time_step < limit,
            f"time_step is {self.time_step}, which makes the diffusion unstable. With a stencil of "
            f"{self.stencil} it must be below {limit:g}. To diffuse further, take more steps.",
        )

    def gaussian(self) -> list[float]:
        """The five weights of one row of the separable kernel."""
        bell = [math.exp(-(offset**2) / (2 * self.sigma**2)) for offset in range(-2, 3)]
        return [weight / sum(bell) for weight in bell]
