"""Events and availability over MQTT. All network work is on paho's own thread."""

import json
from functools import partial
from typing import Any
from urllib.parse import quote

from gaitwatch.outputs.broker_link import BrokerLink
from gaitwatch.outputs.home_assistant import discovery_messages
from gaitwatch.site.broker import Mqtt
from gaitwatch.sources.address import is_file_label

CLEARED = ""  # As a retained payload, it takes a topic off the broker.


class Publisher:
    """A `guest` runs beside the service, so it sends sightings and says nothing of being online."""

    def __init__(self, settings: Mqtt, guest: bool = False) -> None:
        self._guest = guest
        self._root = settings.topic.rstrip("/")
        self._status = f"{self._root}/status"
        self._discovery = settings.discovery
        self._retained = {} if guest else {self._status: "online"}  # Sent on each connection
        self._link = BrokerLink(settings, self._send_retained)
        if not guest:
            self._link.will_set(self._status, "offline", qos=1, retain=True)
        self._link.start()

    @property
    def problem(self) -> str:
        return self._link.problem

    def _send_retained(self) -> None:
        for topic, payload in self._retained.items():
            self._link.publish(topic, payload, retain=True)

    def _retain(self, payloads: dict[str, str]) -> None:
        new = {topic: text for topic, text in payloads.items() if self._retained.get(topic) != text}
        self._retained = self._retained | new
        for topic, payload in new.items():
            self._link.publish(topic, payload, retain=True)

    def _topic(self, camera: str, leaf: str) -> str:
        return f"{self._root}/cameras/{quote(camera, safe='')}/{leaf}"

    def _about(self, camera: str, state: str) -> dict[str, str]:
        payloads = {self._topic(camera, "state"): state}
        if self._discovery and not is_file_label(camera):  # A file comes and goes.
            payloads |= discovery_messages(camera, self._status, partial(self._topic, camera))
        return payloads

    def camera_state(self, camera: str, state: str) -> None:
        self._retain(self._about(camera, state))

    def camera_removed(self, camera: str) -> None:
        self._retain(dict.fromkeys(self._about(camera, CLEARED), CLEARED))

    def sighting(self, record: dict[str, Any]) -> None:
        self._link.publish(self._topic(record["camera"], "sighting"), json.dumps(record), qos=1)

    def close(self) -> None:
        if self._link.is_connected() and not self._guest:
            self._link.publish(self._status, "offline", qos=1, retain=True)
        self._link.stop()
