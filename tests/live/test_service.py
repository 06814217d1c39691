import subprocess
from contextlib import closing

from benchmarks.data import command
from gaitwatch import Camera, Service
from tests.helpers import WALK_A, running
from tests.live.playing import play


def fail(_):
    raise RuntimeError("a fault of the user's own")


def test_a_listener_or_a_sink_that_raises_stops_nothing(recogniser, caplog):
    events, snapshots = [], []
    with closing(Service(recogniser)) as service:
        service.listeners += [fail, events.append]
        run = service.add(Camera(name="door", source=str(WALK_A)), sinks=[fail, snapshots.append])
        run.thread.join()
    assert not run.error and len(snapshots) > 20
    assert (events[-1].result.final, events[-1].result.person) == (True, "Walker A")
    assert caplog.text.count("a fault of the user's own") == 1


def test_a_forgotten_person_goes_from_memory(recogniser):
    with closing(Service(recogniser)) as service:
        play(service, WALK_A)
        recogniser.gallery.forget("Walker B")
        [group] = service.review.groups()
        assert {candidate.name for candidate in group.candidates} == {"Walker A", "Walker C"}
        recogniser.gallery.forget("Walker A")
        assert not service.review.groups()


def test_run_ends_when_nobody_reads_its_output(enrolled):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with running(*command("run", "--headless", "--camera", WALK_A), **pipes) as process:
        process.stdout.close()
        assert process.wait(60) == 0 and b"pipe" not in process.stderr.read()
