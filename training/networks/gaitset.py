"""GaitSet (Chao et al., AAAI 2019), written from its description."""

import torch
from torch import Tensor, nn

from gaitwatch.segmenting import HEIGHT, WIDTH
from training.networks.backbone import Backbone, as_images, set_pool, strip_pool
from training.recipe import Network

PYRAMID = (1, 2, 4, 8, 16)


def _stage(inputs: int, outputs: int, pool: bool, first_kernel: int = 3) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, first_kernel, padding=first_kernel // 2, bias=False),
        nn.LeakyReLU(),
        nn.Conv2d(outputs, outputs, 3, padding=1, bias=False),
        nn.LeakyReLU(),
        nn.MaxPool2d(2) if pool else nn.Identity(),
    )


class GaitSet(Backbone):
    """A main branch on each frame, and a second on the main one's maxima over time."""

    def __init__(self, config: Network) -> None:
        super().__init__()
        a, b, c = config.widths[:3]
        self.main = nn.ModuleList([_stage(1, a, True, 5), _stage(a, b, True), _stage(b, c, False)])
        self.second = nn.ModuleList([_stage(a, b, True), _stage(b, c, False)])
        self.shapes = [(HEIGHT // n, WIDTH // n, w) for n, w in ((2, a), (4, b), (4, c))]
        self.parts, self.channels = 2 * sum(PYRAMID), c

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
        return torch.cat([strip_pool(branch, PYRAMID) for branch in branches], dim=1)
