"""Each camera as a device of Home Assistant, by its MQTT discovery."""

import hashlib
import json
from collections.abc import Callable
from typing import get_args

from gaitwatch.matching.verdict import Status

PREFIX = "homeassistant"
# One event for each walk: when it is first named, and when it ends. An empty object is ignored.
_WALK_TEMPLATE = (
    "{% if value_json.final or value_json.person %}"
    '{{ {"event_type": value_json.status, "person": value_json.person, '
    '"final": value_json.final} | tojson }}'
    "{% else %}{}{% endif %}"
)


def discovery_messages(camera: str, status: str, topic_of: Callable[[str], str]) -> dict[str, str]:
    """Payloads by topic. `topic_of` gives the camera's topic for `state` or `sighting`."""
    # An id may hold only letters, digits, hyphens and underscores, and a name may hold anything.
    device_id = f"gaitwatch_{hashlib.sha256(topic_of('').encode()).hexdigest()[:12]}"
    shared = {
        "availability_topic": status,
        "device": {"identifiers": [device_id], "name": camera, "manufacturer": "Gaitwatch"},
        "origin": {"name": "Gaitwatch"},
    }
    entities: dict[str, dict[str, object]] = {
        "event": {
            "name": "Walk",
            "state_topic": topic_of("sighting"),
            "event_types": get_args(Status),
            "value_template": _WALK_TEMPLATE,
            "qos": 1,
        },
        "sensor": {
            "name": "State",
            "state_topic": topic_of("state"),
            "entity_category": "diagnostic",
        },
    }
    return {
        f"{PREFIX}/{kind}/{device_id}/config": json.dumps(
            shared | entity | {"unique_id": f"{device_id}_{kind}"}
        )
        for kind, entity in entities.items()
    }
