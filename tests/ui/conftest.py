import pytest

from gaitwatch.live.attachment import Attachment
from gaitwatch.live.station import hosted
from gaitwatch.site.recogniser import Recogniser
from tests.ui.driving import SLOW
from ui.window import Window


@pytest.fixture
def open_window(qtbot, home):
    opened = []

    def make():
        recogniser = Recogniser(home)
        window = Window(recogniser, Attachment(recogniser))
        opened.append(window)
        window.show()
        window.activateWindow()
        qtbot.waitUntil(lambda: window.context.status is not None, timeout=SLOW)
        return window

    yield make
    for window in opened:
        window.close()
        window.context.recogniser.close()
        window.deleteLater()


@pytest.fixture
def wait(qtbot):
    return lambda condition: qtbot.waitUntil(lambda: bool(condition()), timeout=SLOW)


@pytest.fixture
def service(recogniser):
    """One that a window attaches to, and that takes files as fast as it can."""
    with hosted(recogniser) as station:
        yield station.service
