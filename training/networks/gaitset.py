"""GaitSet (Chao et al., AAAI 2019), written from its description."""

import torch
from torch import Tensor, nn

from gaitwatch.segmenting import HEIGHT, WIDTH
from training.networks.backbone import Backbone, activation, as_images, set_pool, strip_pool
from training.recipe import Network


def _stage(
    inputs: int, outputs: int, pool: bool, config: Network, first: bool = False
) -> nn.Sequential:
    size, stride = (5, config.stride) if first else (3, 1)
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, stride, padding=size // 2, bias=False),
        *activation(outputs, config),
        nn.Conv2d(outputs, outputs, 3, padding=1, bias=False),
        *activation(outputs, config),
        nn.MaxPool2d(2) if pool else nn.Identity(),
    )


class GaitSet(Backbone):
    """A main branch on each frame, and a second on the main one's maxima over time.

    A stride in the first layer takes the place of the second pooling.
    """

    def __init__(self, config: Network) -> None:
        super().__init__()
        a, b, c = config.widths[:3]
        later = [(a, b, config.stride == 1), (b, c, False)]
        self.main = nn.ModuleList([_stage(1, a, True, config, first=True)])
        self.main.extend(_stage(*stage, config) for stage in later)
        self.second = nn.ModuleList(_stage(*stage, config) for stage in later)
        reductions = (2 * config.stride, a), (4, b), (4, c)
        self.shapes = [(HEIGHT // n, WIDTH // n, width) for n, width in reductions]
        self.pyramid = list(config.pyramid)
        self.parts, self.channels = 2 * sum(self.pyramid), c

    def encode(self, walks: Tensor) -> tuple[Tensor, Tensor]:
        maps, sets = as_images(walks), []
        for stage in self.main:
            maps = stage(maps)
            sets.append(set_pool(maps, walks))
        return torch.cat(sets, dim=1), walks[:, :, 0, :1]  # A set has no order: no series to keep.

    def summarise(self, pooled: Tensor, series: Tensor) -> Tensor:
        pieces = pooled.split([h * w * c for h, w, c in self.shapes], dim=1)
        second, *sets = (
            piece.reshape(-1, *shape).permute(0, 3, 1, 2)
            for piece, shape in zip(pieces, self.shapes, strict=True)
        )
        for stage, main in zip(self.second, sets, strict=True):
            second = stage(second) + main
        branches = [branch.flatten(2).transpose(1, 2) for branch in (sets[-1], second)]
        return torch.cat([strip_pool(branch, self.pyramid) for branch in branches], dim=1)
