"""The connection to an MQTT broker, and the name of each way in which it fails."""

import ssl
from collections.abc import Callable
from pathlib import Path
from typing import Any

import paho.mqtt.client as paho
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode

from gaitwatch.site.broker import TLS_PORT, Mqtt

MOST_QUEUED = 100  # Events held for a broker that is away. Later ones are dropped.
KEEP_ALIVE_S = 15
FIRST_RETRY_S, LONGEST_RETRY_S = 1, 8
_WRONG_HOST = (62, 64)  # OpenSSL's codes for a certificate of another name, and of another address
_NO_ANSWER = (
    "The MQTT broker closed the connection without an answer. If that port takes TLS, set "
    "tls = true under [mqtt]. If it wants a client certificate, use another port."
)


def _cause(error: OSError) -> str:
    if isinstance(error, ssl.SSLCertVerificationError) and error.verify_code in _WRONG_HOST:
        return "The MQTT broker's certificate is for another host. Set host to the name in it."
    if isinstance(error, ssl.SSLCertVerificationError):
        return (
            f"The MQTT broker's certificate is not trusted ({error.verify_message}). "
            "If you signed it yourself, set ca under [mqtt] to your authority's file."
        )
    if isinstance(error, ssl.SSLError | ConnectionResetError):
        return f"The MQTT broker does not take TLS on that port. The usual one is {TLS_PORT}."
    return "The MQTT broker cannot be reached. Recognition goes on without it."


class BrokerLink(paho.Client):
    """It connects, and reconnects, on paho's own thread. `problem` says why it cannot."""

    def __init__(self, settings: Mqtt, connected: Callable[[], None]) -> None:
        super().__init__(CallbackAPIVersion.VERSION2)
        self.problem = ""
        self._settings = settings
        self._tell_connected = connected
        self._answered = False
        if settings.username:
            self.username_pw_set(settings.username, settings.password)
        self.max_queued_messages_set(MOST_QUEUED)
        self.reconnect_delay_set(FIRST_RETRY_S, LONGEST_RETRY_S)
        self.on_connect = self._take_answer
        self.on_disconnect = self._take_loss

    def start(self) -> None:
        settings = self._settings
        try:
            if settings.is_encrypted:
                self.tls_set(str(Path(settings.ca).expanduser()) if settings.ca else None)
        except OSError as error:
            cause = "it holds no certificate" if isinstance(error, ssl.SSLError) else error.strerror
            self.problem = f"The MQTT ca file {settings.ca} cannot be used: {cause}."
            return
        self.connect_async(settings.host, settings.chosen_port, KEEP_ALIVE_S)
        self.loop_start()

    def reconnect(self) -> MQTTErrorCode:
        """paho's thread calls this for each attempt, and keeps the error to itself."""
        self._answered = False
        try:
            return super().reconnect()
        except OSError as error:
            self.problem = _cause(error)
            raise

    def _take_answer(self, _client: Any, _data: Any, _flags: Any, reason: Any, _extra: Any) -> None:
        self._answered = True
        if reason.is_failure:
            self.problem = f"The MQTT broker refused the connection: {reason}."
        else:
            self.problem = ""
            self._tell_connected()

    def _take_loss(self, _client: Any, _data: Any, _flags: Any, reason: Any, _extra: Any) -> None:
        if reason.is_failure and not self._answered:
            self.problem = _NO_ANSWER

    def stop(self) -> None:
        connected = self.is_connected()
        self.disconnect()
        if connected:  # Otherwise its thread may be waiting on a dead host; it ends by itself.
            self.loop_stop()
