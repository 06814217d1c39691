"""What the shipped network adds to the papers': cadence, the discriminant and a finer view."""

import numpy as np
import pytest
import torch
from torch.nn import functional as F

from gaitwatch.embedding.embedding import view_difference
from gaitwatch.embedding.model import DEFAULT_MODEL, GaitModel, mean_view, read_model
from training.networks.backbone import mean_change
from training.networks.cadence import Cadence, signals
from training.networks.network import GaitNetwork
from training.networks.steady import Steady
from training.recipe import Network
from training.synthetic.cameras import MaskErrors, Viewpoint
from training.synthetic.datasets import aligned
from training.synthetic.walker import Walker


def walk_at(rate, azimuth, frames, number=0):
    """A synthetic walk at exactly `rate` strides a second."""
    walker = Walker(77, number)
    gait = walker.gait
    object.__setattr__(gait, "on_one_walk", lambda _: gait)
    time = np.arange(frames) / 10 * rate / gait.rate
    return aligned(walker.masks("nm", Viewpoint(azimuth), MaskErrors(), time))


def pictures(walk):
    return signals(torch.tensor(walk[None]) / 255)


@pytest.fixture(scope="module")
def model():
    return GaitModel(read_model(DEFAULT_MODEL))


@pytest.mark.parametrize("azimuth", [0, 45, 90, 180])
@pytest.mark.parametrize("rate", [0.8, 0.95, 1.15])
def test_the_stride_rate_is_found_from_any_view(rate, azimuth):
    cadence = Cadence(32)
    likeliest = cadence.chances(pictures(walk_at(rate, azimuth, 30))).argmax()
    assert float(cadence.log_rates[likeliest].exp()) == pytest.approx(rate, rel=0.05)


def test_cadence_joins_like_rates_and_parts_unlike_ones():
    side, front, faster = (
        Cadence(32)(pictures(walk_at(rate, azimuth, 30)))[0]
        for rate, azimuth in ((0.9, 90), (0.9, 0), (1.1, 90))
    )
    assert side @ front > 0.5 and side @ faster < 0


@pytest.mark.parametrize("frames", [1, 2, 8])
def test_a_walk_shorter_than_a_stride_has_no_cadence(frames):
    assert not Cadence(32)(pictures(walk_at(1.0, 90, frames))).any()


def test_mean_change_worked_by_hand():
    series = torch.tensor([1.0, 4, 3]).reshape(1, 3, 1, 1)
    assert mean_change(series).item() == 2
    assert mean_change(series[:, :1]).item() == 0


def test_the_discriminant_sees_past_noise_and_each_views_offset():
    """Inputs 0 to 11 are the person's, shifted by the view. The other four are noise."""
    torch.manual_seed(0)
    people, views = torch.arange(400) // 4, torch.arange(400) % 2
    own = torch.rand(100, 12)[people] + 2 * views[:, None]
    averages = (1 + torch.cat([own, 3 * torch.rand(400, 4)], dim=1))[:, None] ** 2
    chances = F.one_hot(views).float()
    steady = Steady(1, 16, 12, views=2)
    steady.fit(averages, chances, people)
    vectors = F.normalize(steady(averages, chances)[:, 0], dim=1)
    nearest = (vectors[views == 0] @ vectors[views == 1].T).argmax(dim=1)
    assert (people[views == 1][nearest] == people[views == 0]).float().mean() > 0.9


def test_a_recipe_without_the_newer_keys_keeps_its_weights_layout():
    config = Network(widths=[16, 32, 64], steady=64, strips=[1, 2, 2], pyramid=[8])
    weights = GaitNetwork(config).state_dict()
    shapes = {key: tuple(value.shape) for key, value in weights.items() if "steady" in key}
    assert shapes == {"steady.mean": (8, 224), "steady.matrices": (8, 224, 64)}


@pytest.mark.parametrize(
    ("chances", "view"),
    [({90: 0.5, 120: 0.5}, 105), ({0: 0.5, 330: 0.5}, 345), ({0: 0.5, 180: 0.45, 90: 0.05}, 0)],
)
def test_the_view_is_a_mean_of_neighbouring_views_only(chances, view):
    views = Network().views
    assert mean_view(views, np.array([chances.get(v, 0) for v in views])) == pytest.approx(view)


@pytest.mark.parametrize("frames", [1, 9, 30])
def test_a_walk_and_its_mirror_image_have_one_unit_embedding(model, frames):
    walk = walk_at(1.0, 70, frames)
    seen, mirrored = model.embed(walk), model.embed(walk[:, :, ::-1])
    assert np.linalg.norm(seen.vector) == pytest.approx(1, abs=1e-4)
    assert seen.vector == pytest.approx(mirrored.vector, abs=1e-4)
    assert seen.view + mirrored.view == pytest.approx(360, abs=0.2)


def test_the_shipped_model_finds_views_between_its_own(model):
    errors = [
        view_difference(model.embed(walk_at(1.0, azimuth, 15, number)).view, azimuth)
        for number, azimuth in enumerate([45, 75, 105, 135] * 4)
    ]
    assert np.median(errors) < 10  # The nearest of its own views is 15 degrees from each.
