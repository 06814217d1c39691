"""An MQTT broker as the user describes it."""

from pydantic import Field

from gaitwatch.support.toml import Strict

PLAIN_PORT, TLS_PORT = 1883, 8883


class Mqtt(Strict):
    host: str = Field(min_length=1)
    port: int | None = Field(default=None, ge=1, le=65535)
    username: str | None = None
    password: str | None = Field(default=None, repr=False)
    tls: bool = False
    ca: str | None = None  # A file with the authority that signed the broker's certificate
    topic: str = Field(default="gaitwatch", pattern=r"^[^+#$\x00][^+#\x00]*$")
    discovery: bool = False  # Describe each camera to Home Assistant.

    @property
    def is_encrypted(self) -> bool:
        return self.tls or bool(self.ca)

    @property
    def chosen_port(self) -> int:
        return self.port or (TLS_PORT if self.is_encrypted else PLAIN_PORT)
