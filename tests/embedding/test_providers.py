"""Real failures of ONNX Runtime's GPU providers, on a machine that has no GPU."""

import os
from pathlib import Path

import numpy as np
import pytest

from gaitwatch.embedding import providers
from gaitwatch.embedding.model import ENCODER, model_in
from gaitwatch.embedding.sessions import CPU, CUDA, TENSORRT, Session, runtime
from gaitwatch.site.rehearsal import rehearse_gait
from gaitwatch.support.errors import SetupError
from tests.helpers import WALK_A, cli, lines

without_a_gpu = pytest.mark.skipif(
    providers.has_nvidia_driver()
    or providers.has_nvidia_card()
    or TENSORRT not in runtime().get_available_providers()
    or os.name != "posix",
    reason="it needs onnxruntime-gpu on Linux, with no GPU",
)


@pytest.fixture
def broken_driver(tmp_path, monkeypatch):
    """A library of the driver's name, with none of its functions."""
    (tmp_path / "libcuda.so.1").symlink_to(Path(np.random.mtrand.__file__))
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path))


def test_the_probe_runs_its_convolution():
    assert providers.probe_error(CPU) == ""


@without_a_gpu
@pytest.mark.parametrize("provider", [CUDA, TENSORRT])
def test_the_probe_gives_onnx_runtimes_own_error(provider):
    error = providers.probe_error(provider)
    assert error.startswith("Failed to load library") and "cannot open shared object" in error


@without_a_gpu
@pytest.mark.parametrize("provider", [CUDA, TENSORRT])
def test_a_session_never_settles_for_another_provider(provider):
    with pytest.raises(SetupError, match=r"cannot load the model on .*gaitwatch doctor"):
        Session(model_in({})[ENCODER], provider)


@without_a_gpu
def test_commands_say_why_they_run_on_the_cpu(enrolled, broken_driver, monkeypatch):
    for command in (["identify", WALK_A], ["enroll", "Walker A", WALK_A]):
        said = cli(*command).stderr
        assert said.count("so the CPU is. ONNX Runtime says: Failed to load library") == 1
    assert "undefined symbol" in cli("identify", WALK_A, "--device", "cuda", status=1).stderr
    monkeypatch.delenv("LD_LIBRARY_PATH")
    assert cli("identify", WALK_A).stderr == "Running on CPU. No NVIDIA driver was found.\n"


@without_a_gpu
def test_doctor_shows_the_error_and_tries_the_models_on_the_cpu(yolo, broken_driver):
    checks = {check["name"]: check for check in lines(cli("doctor", "--json", status=1))}
    assert checks["Provider"]["level"] == "problem"
    assert "undefined symbol" in checks["Provider"]["text"]
    assert all(checks[name]["text"].endswith("runs on CPU") for name in ("Gait model", "YOLO"))


@without_a_gpu
@pytest.mark.parametrize(("kind", "warns"), [("0x030000", True), ("0x040300", False)])
def test_a_card_with_no_driver_is_noticed(tmp_path, monkeypatch, kind, warns):
    (tmp_path / "01").mkdir()
    (tmp_path / "01" / "vendor").write_text("0x10de\n")
    (tmp_path / "01" / "class").write_text(f"{kind}\n")
    monkeypatch.setattr(providers, "PCI_DEVICES", tmp_path)
    choice = providers.choose("auto")
    assert (choice.provider, "No NVIDIA driver" in choice.warning) == (CPU, warns)


@without_a_gpu
@pytest.mark.parametrize("installed", [False, True])
def test_tensorrt_is_tried_only_where_installed_and_its_failure_is_told(monkeypatch, installed):
    causes = {CUDA: "", TENSORRT: providers.probe_error(TENSORRT)}
    monkeypatch.setattr(providers, "has_nvidia_driver", lambda: True)
    monkeypatch.setattr(providers, "obstacle", causes.get)
    monkeypatch.setattr(providers, "find_spec", lambda _: installed)
    monkeypatch.setattr(providers, "find_library", lambda _: None)
    choice = providers.choose("auto")
    assert (choice.provider, "providers_tensorrt" in choice.warning) == (CUDA, installed)


def test_the_exact_encoder_of_a_gpu_passes_the_rehearsal(model, monkeypatch):
    monkeypatch.setattr("gaitwatch.embedding.model.open_session", lambda g, *_: Session(g, CPU))
    assert rehearse_gait(model.files, CUDA).hash == model.hash


def test_a_provider_that_gives_wrong_numbers_fails_the_rehearsal(model, monkeypatch):
    assert rehearse_gait(model.files, CPU).hash == model.hash
    run = Session.run
    monkeypatch.setattr(Session, "run", lambda *call: [x * np.nan for x in run(*call)])
    with pytest.raises(SetupError, match="wrong embeddings"):
        rehearse_gait(model.files, CPU)
