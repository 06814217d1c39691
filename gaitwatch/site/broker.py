"""An MQTT broker as the user describes it."""

from pydantic import Field

from gaitwatch.support.toml import Strict


class Mqtt(Strict):
    host: str = Field(min_length=1)
    port: int = Field(default=1883, ge=1, le=65535)
    username: str | None = None
    password: str | None = Field(default=None, repr=False)
    tls: bool = False
    topic: str = Field(default="gaitwatch", pattern=r"^[^+#$\x00][^+#\x00]*$")
