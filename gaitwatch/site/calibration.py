"""Setting a site's threshold."""

from dataclasses import asdict, dataclass
from typing import Any

from gaitwatch.gallery.learnt import Calibrated
from gaitwatch.matching import calibration
from gaitwatch.matching.bound import score_at
from gaitwatch.matching.calibration import Cost
from gaitwatch.site.recogniser import Recogniser
from gaitwatch.support.progress import Progress, unwatched


def _record(cost: Cost) -> dict[str, Any]:
    rates = {"false_alarms": cost.strangers_named, "misses": cost.missed}
    shares = {key: rate and rate.share for key, rate in rates.items()}
    intervals = {f"{key}_interval": rate and [rate.low, rate.high] for key, rate in rates.items()}
    return {"threshold": float(score_at(cost.reach))} | shares | intervals


def _line(when: str, cost: Cost) -> str:
    return (
        f"{when}: threshold {score_at(cost.reach):.3f}, strangers named {cost.strangers_named}, "
        f"enrolled walks missed {cost.missed or 'unknown'}."
    )


@dataclass(frozen=True)
class Outcome:
    found: calibration.Calibration
    overridden: bool  # By the settings file

    def record(self) -> dict[str, Any]:
        costs = {"before": _record(self.found.before), "now": _record(self.found.now)}
        return asdict(self.found) | costs

    @property
    def summary(self) -> str:
        found = self.found
        lines = [
            f"From {found.walks:,} walks of {found.people} people, with 95% intervals:",
            _line("Before", found.before),
            _line("Now", found.now),
            "So few people cannot show that a looser threshold is safe, so this can only tighten "
            "the one that the model gives for that rate.",
        ]
        if self.overridden:
            lines.append(
                "The settings file has a threshold, which wins. Remove it to use this one."
            )
        return "\n".join(lines)


def calibrate(recogniser: Recogniser, rate: float, progress: Progress = unwatched) -> Outcome:
    """Name at most this share of strangers' walks, under this network and later ones."""
    recogniser.refresh()
    site = recogniser.matcher
    found = calibration.calibrate(site, rate, progress)
    recogniser.gallery.calibrations.keep(Calibrated(rate, found.now.reach, site.model.hash))
    recogniser.refresh()
    return Outcome(found, overridden=bool(recogniser.settings.threshold))
