import shutil

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional as F

from exporters.gait import CALIBRATION_WALKS, export_gait, parity_error
from gaitwatch.embedding.model import (
    DEFAULT_MODEL,
    ENCODER,
    HEAD,
    NETWORK_FILES,
    WEIGHTS,
    GaitModel,
    read_model,
)
from gaitwatch.embedding.sessions import CPU, Session
from gaitwatch.site.recogniser import Recogniser
from gaitwatch.site.retraining import switch
from gaitwatch.support.errors import GaitwatchError
from tests.helpers import WALK_A
from training.losses import distil_loss, triplet_loss
from training.networks.gaitgl import ThreeFrameConv
from training.networks.network import GaitNetwork, load_network, save_network
from training.networks.two_path import MultiScaleConv, RConv
from training.recipe import load_recipe, recipe_names

NARROW = ["network.dimensions=8", "matching.typical=0.1"]
NETWORKS = ["default", *(n for n in recipe_names() if n.endswith(("-lt", "mvlp", "-quick")))]
ABLATIONS = [
    ["kernels=[1]", "flsfe=false", "short_term=false", "long_term=false", "view_embedding=none"],
    ["kernels=[1,5]", "strips=[1,1,1]", "short_term=false"],
    [
        "kernels=[1,3]",
        "strips=[4,8,8]",
        "long_term=false",
        "view_embedding=after",
        "view_matrices=mixed",
        "residual=true",
    ],
]
CASES = [(name, []) for name in NETWORKS] + [
    ("two-path-casia-b-lt", [f"network.{c}" for c in a]) for a in ABLATIONS
]


def narrow(name, changes=()):
    recipe = load_recipe(name, [*NARROW, *changes])
    recipe.network.widths = [4, 8, 8, 8][: len(recipe.network.widths)]
    return recipe


@pytest.mark.parametrize(("name", "changes"), CASES)
def test_every_network_learns_exports_and_runs_in_the_product(
    name, changes, enrolled, gallery, tmp_path
):
    torch.manual_seed(0)
    recipe = narrow(name, changes)
    network = GaitNetwork(recipe.network)
    walks = np.array([gallery.walks.silhouettes(n)[:6] for n in range(1, 7)])
    optimiser, losses = torch.optim.Adam(network.parameters(), 3e-3), []
    for _ in range(4):
        embeddings, views = network.project(network.features(torch.tensor(walks)), steady=False)
        losses.append(triplet_loss(embeddings, torch.arange(6) // 2, 0.2))
        optimiser.zero_grad()
        (losses[-1] + 1e-3 * views.square().mean()).backward()
        assert all(p.grad is not None for p in network.parameters())  # Or DDP would hang.
        optimiser.step()
    assert losses[-1] < losses[0]

    save_network(network, recipe, tmp_path / "model")
    assert (
        export_gait(tmp_path / "model", [gallery.walks.silhouettes(1), walks[0, :1], walks[0, :4]])
        < 1e-4
    )
    files = read_model(tmp_path / "model")
    pooled, series = Session(files["encoder.onnx"], CPU).run({"silhouettes": walks[:3]})
    batch, _ = Session(files["head.onnx"], CPU).run({"pooled": pooled, "series": series})
    assert batch == pytest.approx(
        network.eval().embed(torch.tensor(walks[:3]))[0].detach().numpy(), abs=1e-3
    )
    with Recogniser(enrolled) as recogniser:
        switch(recogniser, GaitModel(files), None, lambda _: None)
        assert len(recogniser.identify(WALK_A)[0].verdict.candidates) == 3


def test_the_shipped_model_is_small_is_its_recipes_and_matches_pytorch_on_real_walks(
    recogniser, shared
):
    network, recipe = load_network(DEFAULT_MODEL)
    assert sum(path.stat().st_size for path in DEFAULT_MODEL.iterdir()) < 25e6
    assert recipe == load_recipe("default") and recipe.data.synthetic
    clips = sorted(shared.unpacked("casia-c.tar.xz").glob("00[1-4]/fn00"))
    walks = [recogniser.walks_in(clip).walks[0].silhouettes for clip in clips]
    quick = recogniser.model
    exact = GaitModel({name: quick.files[name] for name in (ENCODER, HEAD)})
    assert parity_error(network, exact, walks) < 1e-4
    for walk in walks:
        assert 1e-5 < 1 - exact.embed(walk).vector @ quick.embed(walk).vector < 0.006


def test_int8_graphs_need_enough_walks_and_never_outlast_their_network(gallery, tmp_path):
    shutil.copytree(DEFAULT_MODEL, tmp_path / "model", ignore=shutil.ignore_patterns("*.onnx"))
    walks = [gallery.walks.silhouettes(1 + n % 6)[n // 6 :][:4] for n in range(CALIBRATION_WALKS)]
    export_gait(tmp_path / "model", walks)
    assert set(read_model(tmp_path / "model")) == set(NETWORK_FILES)
    export_gait(tmp_path / "model", walks[:1])
    assert set(read_model(tmp_path / "model")) == {ENCODER, HEAD, WEIGHTS}


@given(st.sampled_from([1, 2, 3, 4, 8, 16]))
def test_the_folded_r_conv_is_equations_2_to_4(strips):
    layer, x = RConv(3, 5, strips), torch.randn(2, 3, 16, 11)
    local = torch.cat(
        [F.conv2d(part, layer.local, padding=1) for part in x.chunk(strips, dim=2)], dim=2
    )
    assert torch.allclose(layer(x), F.conv2d(x, layer.whole, padding=1) + local, atol=1e-5)


@pytest.mark.parametrize(
    ("size", "stride", "padding"), [(3, (1, 1, 1), 1), (3, (1, 2, 2), 1), ((3, 1, 1), (3, 1, 1), 0)]
)
def test_frames_as_channels_are_a_3d_convolution(size, stride, padding):
    layer, x = ThreeFrameConv(3, 5, size, stride, padding, bias=False), torch.randn(2, 3, 8, 10, 6)
    assert torch.allclose(layer(x), F.conv3d(x, layer.weight, None, stride, padding), atol=1e-5)


@pytest.mark.parametrize(("frames", "starts"), [(8, [0]), (16, [0, 8]), (19, [0, 8, 11])])
def test_a_long_walk_is_the_mean_of_windows_that_cover_it(frames, starts):
    backbone = GaitNetwork(narrow("two-path-casia-b-quick").network).eval().backbone
    walks, inner = torch.rand(2, frames, 64, 44), backbone.inner
    windows = [inner.summarise(*inner.encode(walks[:, start : start + 8])) for start in starts]
    whole = backbone.summarise(*backbone.encode(walks))
    assert torch.allclose(whole, torch.stack(windows).mean(dim=0), atol=1e-5)


def test_without_normalisation_the_spatial_path_does_not_fade():
    torch.manual_seed(0)
    backbone = GaitNetwork(load_recipe("two-path-casia-b-lt").network).backbone
    maps = first = backbone.msfe(torch.rand(2, 1, 64, 44))
    for block in backbone.flsfe:
        maps = block(maps)
    assert maps.std() > first.std() / 2


def test_the_folded_multi_scale_convolution_is_equation_1():
    layer, x = MultiScaleConv(4, [1, 3, 5], 2), torch.randn(2, 1, 64, 44)
    separate = sum(
        F.conv2d(x, kernel, stride=2, padding=kernel.shape[-1] // 2) for kernel in layer.kernels
    )
    assert torch.allclose(layer(x), separate, atol=1e-5)


@pytest.mark.parametrize(
    ("matrices", "differs"), [("shared", False), ("separate", True), ("mixed", True)]
)
def test_the_predicted_view_picks_the_projection(matrices, differs):
    projection = GaitNetwork(
        narrow("vi-gaitset-casia-b-lt", [f"network.view_matrices={matrices}"]).network
    ).head.projection
    for weights in projection.parameters():
        torch.nn.init.normal_(weights)
    x, views = torch.randn(1, 62, 8), 9 * torch.eye(11)
    assert torch.allclose(projection(x, views[:1]), projection(x, views[5:6])) != differs


def test_triplet_loss_worked_by_hand():
    # On a line: A at 0 and 2, B at 3 and 7. Non-zero terms: 2-1, 4-3 and 4-1, each plus the margin.
    points = torch.tensor([0.0, 2, 3, 7]).reshape(4, 1, 1)
    assert triplet_loss(points, torch.tensor([0, 0, 1, 1]), 0.5) == pytest.approx(
        (1.5 + 1.5 + 3.5) / 3
    )


def test_recipes_hold_the_papers_settings_and_refuse_unknown_keys():
    recipes = {name: load_recipe(name) for name in recipe_names()}
    assert [recipes[f"vi-gaitset-casia-b-{s}"].schedule.steps for s in ("st", "mt", "lt")] == [
        50_000,
        60_000,
        80_000,
    ]
    large = recipes["two-path-ou-mvlp"]
    assert (large.batch.people, large.loss.view, large.schedule.drop_at) == (32, 0.3, [160_000])
    with pytest.raises(GaitwatchError, match=r"network\.widht: unknown key"):
        load_recipe("default", ["network.widht=3"])


@pytest.mark.parametrize(
    ("name", "change", "told"),
    [
        ("default", "data.fps=25", "needs data.fps = 10"),
        ("default", "network.pyramid=[8]", "one number for each part"),
        ("two-path-ou-mvlp", "data.fresh=true", "Give data.synthetic"),
        ("default-gpu", "loss.identity=1", "people who come again"),
    ],
)
def test_keys_that_conflict_are_refused(name, change, told):
    with pytest.raises(GaitwatchError, match=told):
        load_recipe(name, [change])


def test_distillation_asks_only_for_the_same_likenesses():
    torch.manual_seed(0)
    teacher = torch.randn(6, 2, 5)
    turned = F.pad(teacher, (0, 3)) @ torch.linalg.qr(torch.randn(8, 8))[0]
    assert distil_loss(turned, teacher) == pytest.approx(0, abs=1e-5)
    assert distil_loss(teacher.roll(1, dims=0), teacher) > 1
