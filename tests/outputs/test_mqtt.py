import json
import re
import subprocess
from contextlib import closing, contextmanager
from types import SimpleNamespace

import jinja2
import paho.mqtt.client as paho
import pytest

from gaitwatch.outputs.mqtt import Publisher
from gaitwatch.site.broker import Mqtt
from tests.helpers import free_port, is_listening, program, running, until

CONFIG = """
user root
allow_anonymous true
listener {plain} 127.0.0.1
listener {secure} 127.0.0.1
certfile {folder}/broker.pem
keyfile {folder}/broker.key
"""


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    """Mosquitto, with a plain port and one whose certificate a private authority has signed."""
    folder = tmp_path_factory.mktemp("broker")

    def certificate(name, *more):
        making = f"req -x509 -newkey rsa:2048 -nodes -keyout {name}.key -out {name}.pem"
        arguments = [program("openssl"), *making.split(), "-subj", f"/CN={name}", *more]
        subprocess.run(arguments, cwd=folder, check=True, capture_output=True)

    certificate("ca", "-addext", "keyUsage=keyCertSign")
    certificate(
        "broker", "-CA", "ca.pem", "-CAkey", "ca.key", "-addext", "subjectAltName=IP:127.0.0.1"
    )
    ports = SimpleNamespace(plain=free_port(), secure=free_port(), folder=folder)
    (folder / "config").write_text(CONFIG.format(**vars(ports)))
    with running(program("mosquitto"), "-c", folder / "config"):
        until(lambda: is_listening(ports.plain) and is_listening(ports.secure))
        yield ports


@contextmanager
def latest_payloads(port):
    heard, client = {}, paho.Client(paho.CallbackAPIVersion.VERSION2)
    client.on_message = lambda _client, _data, m: heard.update({m.topic: m.payload.decode()})
    client.connect("127.0.0.1", port)
    client.subscribe("#")
    client.loop_start()
    try:
        yield heard
    finally:
        client.disconnect()
        client.loop_stop()


def test_tls_works_with_a_private_authority(broker):
    settings = Mqtt(host="127.0.0.1", port=broker.secure, ca=f"{broker.folder}/ca.pem", topic="tls")
    with latest_payloads(broker.plain) as heard, closing(Publisher(settings)) as publisher:
        until(lambda: heard.get("tls/status") == "online")
        assert not publisher.problem
    assert (Mqtt(host="a", tls=True).chosen_port, Mqtt(host="a").chosen_port) == (8883, 1883)


@pytest.mark.parametrize(
    ("port", "keys", "cause"),
    [
        ("secure", {}, "set tls = true"),
        ("secure", {"tls": True}, "set ca"),
        ("secure", {"ca": "ca.pem", "host": "localhost"}, "another host"),
        ("secure", {"ca": "gone.pem"}, "No such file"),
        ("secure", {"ca": "config"}, "holds no certificate"),
        ("plain", {"tls": True}, "does not take TLS"),
    ],
)
def test_each_mistake_about_tls_is_named(broker, monkeypatch, port, keys, cause):
    monkeypatch.chdir(broker.folder)
    settings = Mqtt(**{"host": "127.0.0.1", "port": getattr(broker, port)} | keys)
    with closing(Publisher(settings)) as publisher:
        assert cause in until(lambda: publisher.problem)


def test_home_assistant_discovers_a_camera_and_loses_it_when_it_is_removed(broker):
    def configs():
        return {t: json.loads(text) for t, text in dict(heard).items() if text and "config" in t}

    camera = "Hall {{ 1/0 }} #2"
    settings = Mqtt(host="127.0.0.1", port=broker.plain, discovery=True)
    with closing(Publisher(settings)) as publisher, latest_payloads(broker.plain) as heard:
        publisher.camera_state(camera, "live")
        until(lambda: len(configs()) == 2)
        assert all(re.fullmatch(r"homeassistant/\w+/[\w-]+/config", t, re.A) for t in configs())
        event, sensor = (config for _, config in sorted(configs().items()))
        until(lambda: heard.get(sensor["state_topic"]) == "live")
        assert (event["device"]["name"], heard[event["availability_topic"]]) == (camera, "online")

        def rendered(**record):
            heard.pop(event["state_topic"], None)
            publisher.sighting({"camera": camera} | record)
            sent = json.loads(until(lambda: heard.get(event["state_topic"])))
            return json.loads(jinja2.Template(event["value_template"]).render(value_json=sent))

        named = rendered(status="named", person='Ada "A"', final=False)
        assert named["person"] == 'Ada "A"' and named["event_type"] in event["event_types"]
        assert rendered(status="stranger", person=None, final=False) == {}
        publisher.camera_removed(camera)
        until(lambda: not configs() and not heard[sensor["state_topic"]])
