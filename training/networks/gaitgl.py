"""GaitGL (Lin et al., ICCV 2021), written from its description."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from gaitwatch.segmenting import HEIGHT, WIDTH
from training.networks.backbone import Backbone
from training.recipe import Network


def _conv(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Conv3d(inputs, outputs, 3, padding=1, bias=False), nn.LeakyReLU())


class GlobalLocal(nn.Module):
    """One 3D convolution of the whole map and another of each strip, summed or stacked."""

    def __init__(self, inputs: int, outputs: int, strips: int, stack: bool = False) -> None:
        super().__init__()
        self.whole, self.local = _conv(inputs, outputs), _conv(inputs, outputs)
        self.strips, self.stack = strips, stack

    def forward(self, x: Tensor) -> Tensor:
        cuts = x.split(-(-int(x.shape[3]) // self.strips), dim=3)
        local = torch.cat([self.local(cut) for cut in cuts], dim=3)
        return torch.cat([self.whole(x), local], dim=3) if self.stack else self.whole(x) + local


class GaitGL(Backbone):
    """Three widths give the CASIA-B form; four give the OU-MVLP form, with layers doubled.

    Its convolutions span frames, so the series that a walk keeps is the frames themselves.
    """

    def __init__(self, config: Network) -> None:
        super().__init__()
        doubled = len(config.widths) == 4
        a, b, c, d = config.widths if doubled else [*config.widths, config.widths[-1]]

        def block(inputs: int, outputs: int, stack: bool = False) -> list[nn.Module]:
            first = [GlobalLocal(inputs, outputs, config.strips[0])] if doubled else []
            return [
                *first,
                GlobalLocal(outputs if doubled else inputs, outputs, config.strips[0], stack),
            ]

        self.layers = nn.Sequential(
            _conv(1, a),
            _conv(a, a) if doubled else nn.Identity(),
            nn.Conv3d(a, a, (3, 1, 1), stride=(3, 1, 1), bias=False),
            nn.LeakyReLU(),
            *block(a, b),
            nn.MaxPool3d((1, 2, 2)),
            *block(b, c),
            *block(c, d, stack=True),
        )
        self.power = nn.Parameter(torch.tensor(6.5))
        self.parts, self.channels = HEIGHT, d

    def encode(self, walks: Tensor) -> tuple[Tensor, Tensor]:
        return walks[:, :, 0, :1].amax(dim=1), walks.flatten(2)

    def summarise(self, pooled: Tensor, series: Tensor) -> Tensor:
        walks = series.reshape(series.shape[0], 1, -1, HEIGHT, WIDTH)
        # Repeat the last frame, so that the temporal stride of 3 drops none and one is enough.
        walks = F.pad(walks, (0, 0, 0, 0, 0, 2), mode="replicate")
        # On a CPU, torch's bf16 gradient of a 3D convolution over so few frames can be garbage.
        with torch.autocast("cpu", enabled=False):
            rows = self.layers(walks.float()).amax(dim=2).float().clamp(min=1e-4)
        # The generalised mean, in logarithms, since powers of 6.5 can overflow.
        log_mean = (self.power * rows.log()).logsumexp(dim=3) - math.log(WIDTH // 2)
        return (log_mean / self.power).exp().transpose(1, 2)
