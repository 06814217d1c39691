import os
import shutil
import threading
import time
from contextlib import closing

import pytest
from hypothesis import settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

from benchmarks import data
from gaitwatch.embedding.model import GaitModel, model_in
from gaitwatch.gallery.gallery import Gallery
from gaitwatch.site.recogniser import Recogniser
from gaitwatch.site.settings import Settings
from tests.helpers import DEMO, NAMES, cli, need

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_folders(tmp_path_factory):
    """No test touches the user's own gallery, cache or weights."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("GAITWATCH_HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("GAITWATCH_YOLO", str(tmp_path_factory.mktemp("none") / "absent.pt"))
        patch.delenv("GAITWATCH_DEBUG", raising=False)
        yield


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("GAITWATCH_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(autouse=True)
def no_leaked_threads():
    before = set(threading.enumerate())
    yield
    deadline = time.monotonic() + 6
    ours = [
        t for t in set(threading.enumerate()) - before if t.name.startswith(("gaitwatch", "paho"))
    ]
    for thread in ours:
        thread.join(max(deadline - time.monotonic(), 0))
    assert not [thread.name for thread in ours if thread.is_alive()]


@pytest.fixture(scope="session")
def shared():
    need(data.KTH.exists(), f"the real data is not at {data.SHARED}; set GAITWATCH_SHARED")
    return data


@pytest.fixture(scope="session")
def bundle(shared, tmp_path_factory):
    out = tmp_path_factory.mktemp("yolo") / "yolo.zip"
    cli("export", "--yolo", shared.WEIGHTS, "--out", out)
    return out


@pytest.fixture
def yolo(bundle, monkeypatch):
    monkeypatch.setenv("GAITWATCH_YOLO", str(bundle))


@pytest.fixture(scope="session")
def model():
    return GaitModel(model_in({}))


@pytest.fixture(scope="session")
def demo_home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    with Recogniser(folder, Settings(segmenter="motion")) as recogniser:
        for letter, name in NAMES.items():
            clips = [DEMO / f"walker-{letter}-{n}.mp4" for n in (1, 2)]
            recogniser.enroll(name, [w for clip in clips for w in recogniser.walks_in(clip).walks])
    (folder / "settings.toml").write_text('segmenter = "motion"\n')
    (folder / "settings.toml").chmod(0o600)
    return folder


@pytest.fixture
def enrolled(demo_home, home):
    """A gallery of three synthetic walkers, set to the motion segmenter."""
    return shutil.copytree(demo_home, home, dirs_exist_ok=True)


@pytest.fixture
def recogniser(enrolled):
    with Recogniser(enrolled) as opened:
        yield opened


@pytest.fixture
def gallery(enrolled):
    with closing(Gallery(enrolled)) as opened:
        yield opened


@pytest.fixture(scope="session")
def walkers(tmp_path_factory):
    """Folders of silhouettes: 12 synthetic people with 6 walks each."""
    out = tmp_path_factory.mktemp("walkers") / "people"
    cli(
        "synthesize",
        out,
        "--layout",
        "folders",
        "--people",
        12,
        "--walks",
        6,
        "--frames",
        40,
        "--seed",
        77,
    )
    return out
