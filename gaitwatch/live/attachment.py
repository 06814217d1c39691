"""A window's hold on its home's service: attached to it if it runs, and hosting it if not."""

import time
from contextlib import ExitStack, closing

from gaitwatch.live.address import TakenError
from gaitwatch.live.desk import Desk
from gaitwatch.live.link import Link, NoServiceError
from gaitwatch.live.server import remote_desk
from gaitwatch.live.service import Service
from gaitwatch.live.station import hosted
from gaitwatch.site.recogniser import Recogniser

ATTEMPTS, PAUSE_S = 50, 0.1  # A service that is starting or ending has the claim and no socket.


class Attachment:
    """Pictures have a desk of their own, so that a slow answer never holds them up."""

    def __init__(self, recogniser: Recogniser, may_host: bool = True) -> None:
        self.service: Service | None = None  # Set where this process hosts it
        with ExitStack() as stack:
            if may_host:
                self._host_or_attach(recogniser, stack)
            else:
                self._attach(recogniser, stack)
            self._stack = stack.pop_all()

    def _attach(self, recogniser: Recogniser, stack: ExitStack) -> None:
        links = [stack.enter_context(closing(Link(recogniser.gallery.home))) for _ in range(2)]
        self.desk, self.picture_desk = map(remote_desk, links)

    def _host_or_attach(self, recogniser: Recogniser, stack: ExitStack) -> None:
        for _ in range(ATTEMPTS):
            try:
                self.service = stack.enter_context(hosted(recogniser, player=True)).service
                self.desk, self.picture_desk = Desk(self.service), Desk(self.service)
                return
            except TakenError:
                try:
                    return self._attach(recogniser, stack)
                except NoServiceError:
                    time.sleep(PAUSE_S)
        raise TakenError

    def close(self) -> None:
        self._stack.close()
