import shutil

import pytest

from gaitwatch.site.recogniser import Recogniser
from tests.helpers import cli, lines


@pytest.fixture(scope="module")
def site_home(walkers, tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GAITWATCH_HOME", str(folder))
        cli("enroll", "--from-folder", walkers, "--scene", "Hall")
    return folder


@pytest.fixture
def site(site_home, home):
    return shutil.copytree(site_home, home)


def matcher_in(site):
    with Recogniser(site) as recogniser:
        return recogniser.matcher


def test_calibrate_sets_a_threshold_and_shows_its_cost(site):
    [figures] = lines(cli("calibrate", "--false-alarms", "5%", "--json"))
    assert figures["now"]["false_alarms"] <= 0.05 and figures["now"]["misses"] < 0.5
    assert "Too few walks" in cli("calibrate", "--false-alarms", "0.001", status=1).stderr
    assert matcher_in(site).tuning.threshold == figures["now"]["threshold"]


def test_a_taught_scene_is_used_and_a_verdict_ignores_other_clips(site, walkers):
    clips = sorted(walkers.glob("*/01-*"))
    assert "not been learnt" in cli("identify", clips[0], "--scene", "hall").stderr
    cli("calibrate", "--scene", "HALL", *clips)
    alone = cli("identify", clips[0], "--scene", "hall", "--json")
    assert not alone.stderr
    assert lines(alone)[0] == lines(cli("identify", *clips, "--scene", "hall", "--json"))[0]


def test_retrain_switches_once_warns_on_forgetting_and_goes_back(shared, home):
    people = sorted(shared.unpacked("casia-a.tar.xz").iterdir())[:10]
    for person in people:
        (home / "in").mkdir(parents=True, exist_ok=True)
        (home / "in" / person.name).symlink_to(person)
    cli("enroll", "--from-folder", home / "in")
    [outcome] = lines(cli("retrain", "--no-fine-tune", "--json"))
    assert outcome["chosen"] == "closed-form" and outcome["closed_form"] > outcome["before"]
    assert lines(cli("retrain", "--no-fine-tune", "--json"))[0]["chosen"] is None
    assert matcher_in(home).tuning.whitening is not None
    assert "retrain --reset" in cli("people", "forget", people[0].name, "--yes").stdout
    cli("retrain", "--rollback")
    assert matcher_in(home).tuning.whitening is None


def test_a_model_trained_elsewhere_comes_back(site, walkers, tmp_path):
    shipped, data = matcher_in(site).model.hash, tmp_path / "data"
    cli("gallery", "dataset", data)
    assert b"walker" not in (data / "index.json").read_bytes()
    changes = ("--set", f"start_from={data / 'model'}", "--set", "schedule.steps=3")
    cli("train", "fine-tune", "--data", data, "--out", tmp_path / "run", *changes)
    cli("retrain", "--use", tmp_path / "run" / "model")
    now = matcher_in(site)
    assert now.model.hash != shipped and len(now.enrolled.walks) == 72
    assert (
        lines(cli("identify", walkers / "walker-3" / "01-view090", "--json"))[0]["person"]
        == "walker-3"
    )
    cli("retrain", "--reset")
    assert matcher_in(site).model.hash == shipped


def test_fine_tuning_is_validated_on_other_people(site, monkeypatch):
    from exporters import fine_tuning
    from gaitwatch.gallery.exports import labelled_walks
    from gaitwatch.site import retraining
    from training.recipe import load_recipe

    monkeypatch.setattr(
        fine_tuning, "load_recipe", lambda name: load_recipe(name, ["schedule.steps=2"])
    )
    fitted = []
    with Recogniser(site) as recogniser:

        def fine_tune(files, people):
            fitted.append(people)
            return fine_tuning.fine_tuned(files, labelled_walks(recogniser.gallery, people), "cpu")

        outcome = retraining.retrain(recogniser, fine_tune, lambda _: None)
    assert [len(people) for people in fitted] == [8, 8, 8] and not set.intersection(*fitted)
    assert outcome.fine_tuned == pytest.approx(outcome.closed_form, abs=0.02)
    assert outcome.chosen != "fine-tuned"
