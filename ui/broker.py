"""On the Site page: the MQTT broker."""

from PyQt6.QtWidgets import QCheckBox, QSpinBox

from gaitwatch.site.broker import Mqtt
from gaitwatch.support.toml import validated
from ui.context import Context
from ui.theme import BAD, GOOD, PLAIN
from ui.widgets import Card, agreed, button, column, field, form, label, note, row, set_tone

LAST_PORT = 65535


class BrokerCard(Card):
    def __init__(self, context: Context) -> None:
        self._context = context
        self._shown: Mqtt | None = None
        self.fields = {
            "host": field("broker.local"),
            "username": field(),
            "password": field(secret=True),
            "ca": field("For a private authority"),
            "topic": field(Mqtt.model_fields["topic"].default),
        }
        self.ticks = {"tls": QCheckBox("TLS"), "discovery": QCheckBox("Home Assistant discovery")}
        self.port = QSpinBox()
        self.port.setRange(0, LAST_PORT)
        self.port.setSpecialValueText("usual port")
        self.state = note()
        self.save_button = button("Save", self._save)
        self.off_button = button("Switch off…", self._switch_off)
        lines = form(
            ("Host", row(self.fields["host"], self.port)),
            ("User", self.fields["username"]),
            ("Password", self.fields["password"]),
            ("CA file", self.fields["ca"]),
            ("Topic", self.fields["topic"]),
        )
        foot = row(self.state, self.off_button, self.save_button, grow=self.state)
        super().__init__(
            column(label("MQTT", heading=True), lines, row(*self.ticks.values()), foot)
        )
        context.settings_changed.connect(self._show)
        context.status_changed.connect(self._show)
        self._show()

    def _show(self) -> None:
        """What is being typed stays, unless the saved broker has changed."""
        broker, status = self._context.settings.mqtt, self._context.status
        if broker and broker != self._shown:
            for key, edit in self.fields.items():
                edit.setText(getattr(broker, key) or "")
            for key, box in self.ticks.items():
                box.setChecked(getattr(broker, key))
            self.port.setValue(broker.port or 0)
        self._shown = broker
        problem = status.mqtt_problem if status else ""
        self.state.setText(problem or ("On" if broker else "Off"))
        set_tone(self.state, BAD if problem else GOOD if broker else PLAIN)
        self.off_button.setEnabled(broker is not None)

    def _save(self) -> None:
        keys: dict[str, object] = {
            key: edit.text() for key, edit in self.fields.items() if edit.text()
        }
        keys |= {key: box.isChecked() for key, box in self.ticks.items()}
        keys["port"] = self.port.value() or None
        self._context.save_settings(mqtt=validated(Mqtt, keys, "MQTT"))

    def _switch_off(self) -> None:
        if agreed(self, "Switch off", "Stop publishing, and remove the broker and its password?"):
            self._context.save_settings(mqtt=None)
