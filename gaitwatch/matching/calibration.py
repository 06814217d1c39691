"""How far a name may reach at one site. The site's own walks can shorten that, and no more."""

import math
from dataclasses import dataclass

import numpy as np

from gaitwatch.matching.bound import LIKELY_RATE, reach_for
from gaitwatch.matching.matcher import Matcher
from gaitwatch.matching.rates import Rate
from gaitwatch.matching.trials import FOLDS, Trials, try_walks
from gaitwatch.support.arrays import Array
from gaitwatch.support.errors import GaitwatchError
from gaitwatch.support.progress import Progress, unwatched
from gaitwatch.support.text import counted

MOST_WALKS = 3000
LEAST_PEOPLE = 5
JUST_SHORT = 0.999  # Of the distance of the first stranger who may not be named


@dataclass(frozen=True)
class Cost:
    reach: float
    strangers_named: Rate
    missed: Rate | None  # Of enrolled people's walks. None where nobody has two.


@dataclass(frozen=True)
class Calibration:
    people: int
    walks: int
    before: Cost
    now: Cost


def model_reach(rate: float) -> float:
    """Nothing has been measured beyond the rate of `likely`."""
    return reach_for(min(rate, LIKELY_RATE))


def _reach(strangers: Array, rate: float) -> float:
    allowed = int(rate * len(strangers))
    nearest_refused = np.sort(strangers)[allowed] if len(strangers) else np.inf
    return min(model_reach(rate), JUST_SHORT * float(nearest_refused))


def _cost(trials: Trials, reach: float, tried_at: Array | float) -> Cost:
    mated = trials.has_mate
    missed = Rate.of((trials.as_themselves > tried_at)[mated], trials.people[mated])
    strangers_named = Rate.of(trials.as_stranger <= tried_at, trials.people)
    return Cost(reach, strangers_named, missed if mated.any() else None)


def _trials(site: Matcher, progress: Progress) -> Trials:
    rows = np.random.default_rng(0).permutation(len(site.enrolled.walks))[:MOST_WALKS]
    walks = site.enrolled.only(np.sort(rows))
    return try_walks(site.untaught(), walks, progress)


def _refuse_thin(people: int, walks: int, rate: float) -> None:
    needed = math.ceil(1 / rate) - 1
    if people >= LEAST_PEOPLE and walks >= needed:
        return
    least = f" These support no less than {100 / (walks + 1):.2g}%." * (people >= LEAST_PEOPLE)
    raise GaitwatchError(
        f"Too few walks to support a false-alarm rate of {100 * rate:g}%: that needs {needed:,} "
        f"walks of at least {LEAST_PEOPLE} people, and there are {counted(walks, 'walk')} of "
        f"{people}.{least} The threshold is unchanged."
    )


def calibrate(site: Matcher, rate: float, progress: Progress = unwatched) -> Calibration:
    """The new cost is of each person's walks at the reach that the other people's would give."""
    _refuse_thin(len(site.enrolled.people), len(site.enrolled.walks), rate)
    trials = _trials(site, progress)
    ids, owners = np.unique(trials.people, return_inverse=True)
    fold = owners % FOLDS
    by_fold = np.array([_reach(trials.as_stranger[fold != f], rate) for f in range(FOLDS)])
    before = _cost(trials, site.learnt.reach, site.learnt.reach)
    now = _cost(trials, _reach(trials.as_stranger, rate), by_fold[fold])
    return Calibration(len(ids), len(owners), before, now)
