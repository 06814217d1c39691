"""Events and availability over MQTT. All network work is on paho's own thread."""

import json
from typing import Any
from urllib.parse import quote

import paho.mqtt.client as paho
from paho.mqtt.enums import CallbackAPIVersion

from gaitwatch.site.broker import Mqtt

MOST_QUEUED = 100  # Events held for a broker that is away. Later ones are dropped.


class Publisher:
    def __init__(self, settings: Mqtt) -> None:
        self._root = settings.topic.rstrip("/")
        self._states: dict[str, str] = {}
        self.problem = ""
        self._client = client = paho.Client(CallbackAPIVersion.VERSION2)
        if settings.username:
            client.username_pw_set(settings.username, settings.password)
        if settings.tls:
            client.tls_set()
        client.will_set(f"{self._root}/status", "offline", qos=1, retain=True)
        client.max_queued_messages_set(MOST_QUEUED)
        client.reconnect_delay_set(1, 8)
        client.on_connect, client.on_connect_fail = self._connected, self._unreachable
        client.connect_async(settings.host, settings.port, keepalive=15)
        client.loop_start()

    def _connected(
        self, client: paho.Client, _data: Any, _flags: Any, reason: Any, _properties: Any
    ) -> None:
        self.problem = (
            f"The MQTT broker refused the connection: {reason}." if reason.is_failure else ""
        )
        for topic, state in {f"{self._root}/status": "online", **self._states}.items():
            client.publish(topic, state, retain=True)

    def _unreachable(self, *_: Any) -> None:
        self.problem = "The MQTT broker cannot be reached. Recognition goes on without it."

    def _topic(self, camera: str, leaf: str) -> str:
        return f"{self._root}/cameras/{quote(camera, safe='')}/{leaf}"

    def camera_state(self, camera: str, state: str) -> None:
        topic = self._topic(camera, "state")
        self._states = self._states | {topic: state}
        self._client.publish(topic, state, retain=True)

    def sighting(self, record: dict[str, Any]) -> None:
        self._client.publish(self._topic(record["camera"], "sighting"), json.dumps(record), qos=1)

    def close(self) -> None:
        connected = self._client.is_connected()
        if connected:
            self._client.publish(f"{self._root}/status", "offline", qos=1, retain=True)
        self._client.disconnect()
        if connected:  # Otherwise its thread may be waiting on a dead host; it ends by itself.
            self._client.loop_stop()
