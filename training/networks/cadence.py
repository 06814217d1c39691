"""How fast a person strides, which holds across views and clothes.

The network learns from half a second of each walk, which is too short to show it.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from gaitwatch.segmenting import HEIGHT, WIDTH
from training.recipe import CADENCE_FPS

CELL = 4  # Pixels a side that are averaged: finer cells measure the rate no better.
SIGNALS = (HEIGHT // CELL) * (WIDTH // CELL)
SLOWEST, FASTEST = 0.62, 1.35  # Strides a second: from a stroll to a hurry
RATES = 80  # Tried between those, 1% apart
HARMONICS = (1.0, 2.0)  # From the front a walk repeats each stride, and from the side each step.
USUAL_RATE, USUAL_SPREAD = 0.95, 0.15  # A prior, on log rate, that tells a stride from a step
EVIDENCE = 2.0  # Log odds that one frame gives to a rate that explains all of the motion
BUMP_WIDTH = 0.06  # In log rate: about twice what one person varies from walk to walk
FADE_FROM, FADE_TO = 8, 18  # Frames: under one stride shows no rate, and two show it well.
TINY = 1e-3  # Keeps a still or one-frame walk from dividing by zero


def signals(walks: Tensor) -> Tensor:
    """(batch, frames, 64, 44) to coarse pictures, (batch, frames, SIGNALS)."""
    cells = F.avg_pool2d(walks.flatten(0, 1).unsqueeze(1), CELL)
    return cells.reshape(walks.shape[0], walks.shape[1], SIGNALS)


def _detrended(series: Tensor, time: Tensor) -> Tensor:
    """Remove each row's mean and slope: the view drifts as a walker passes."""
    series = series - series.mean(dim=-1, keepdim=True)
    slope = (series * time).sum(dim=-1, keepdim=True) / (time.square().sum() + TINY)
    return series - slope * time


class Cadence(nn.Module):
    """(batch, frames, SIGNALS) to (batch, outputs): a bump at the walk's stride rate.

    It is about one long for a clear rate, and shrinks to nothing for an unclear one.
    """

    log_rates: Tensor
    speeds: Tensor
    bumps: Tensor

    def __init__(self, outputs: int) -> None:
        super().__init__()
        ends = math.log(SLOWEST), math.log(FASTEST)
        log_rates = torch.linspace(*ends, RATES)
        speeds = 2 * math.pi * log_rates.exp()[:, None] * torch.tensor(HARMONICS) / CADENCE_FPS
        apart = log_rates[:, None] - torch.linspace(*ends, outputs)
        bumps = F.normalize(torch.exp(-((apart / BUMP_WIDTH) ** 2)), dim=1)
        self.register_buffer("log_rates", log_rates, persistent=False)
        self.register_buffer("speeds", speeds, persistent=False)  # Radians a frame
        self.register_buffer("bumps", bumps - bumps.mean(dim=0), persistent=False)

    def chances(self, pictures: Tensor) -> Tensor:
        """(batch, RATES), by the share of the motion that each rate's waves explain."""
        ticks = torch.ones_like(pictures[0, :, 0])
        time = ticks.cumsum(dim=0)
        time = time - time.mean()
        motion = _detrended(pictures.transpose(1, 2), time)
        phases = self.speeds[:, :, None] * time
        waves = _detrended(torch.cat([phases.cos(), phases.sin()], dim=1), time)
        waves = waves / (waves.square().sum(dim=2, keepdim=True) + TINY).sqrt()
        fitted = (motion @ waves.flatten(0, 1).T).square().sum(dim=1)
        explained = fitted.reshape(-1, RATES, 2 * len(HARMONICS)).sum(dim=2)
        share = explained / (motion.square().sum(dim=(1, 2))[:, None] + TINY)
        prior = -0.5 * ((self.log_rates - math.log(USUAL_RATE)) / USUAL_SPREAD) ** 2
        return (EVIDENCE * ticks.sum() * share + prior).softmax(dim=1)

    def forward(self, pictures: Tensor) -> Tensor:
        frames = torch.ones_like(pictures[0, :, 0]).sum()  # A tensor, so that ONNX keeps it free.
        trust = ((frames - FADE_FROM) / (FADE_TO - FADE_FROM)).clamp(0, 1)
        return trust * self.chances(pictures) @ self.bumps
