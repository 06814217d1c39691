"""Which walks are enrolled and which are probes."""

from collections import defaultdict
from collections.abc import Sequence

from gaitwatch.gallery.packed import Label

# A dataset is known by its walks' names: those enrolled, then each kind of probe.
PROTOCOLS = (
    (
        ("nm-01", "nm-02", "nm-03", "nm-04"),
        {"NM": ("nm-05", "nm-06"), "BG": ("bg-01", "bg-02"), "CL": ("cl-01", "cl-02")},
    ),
    (("01",), {"all": ("00",)}),
    (("walk-1", "walk-2"), {"all": ("walk-3", "walk-4")}),
    (
        ("fn00", "fn01"),
        {
            "normal": ("fn02", "fn03"),
            "fast": ("fq00", "fq01"),
            "slow": ("fs00", "fs01"),
            "bag": ("fb00", "fb01"),
        },
    ),
)


def roles(labels: Sequence[Label]) -> tuple[list[int], dict[str, list[int]], list[float | None]]:
    """The enrolled walks, each kind's probes, and every walk's camera view (None without views).

    In a dataset of no known protocol, the first half of each person's walks is enrolled.
    """
    names = {label.condition for label in labels}
    for enrolled, kinds in PROTOCOLS:
        if names <= {*enrolled, *(name for kind in kinds.values() for name in kind)}:
            rows = {
                kind: [i for i, label in enumerate(labels) if label.condition in conditions]
                for kind, conditions in {"": enrolled, **kinds}.items()
            }
            return rows.pop(""), {k: v for k, v in rows.items() if v}, [x.view for x in labels]
    own = defaultdict(list)
    for index, label in enumerate(labels):
        own[label.person].append(index)
    gallery = [i for walks in own.values() for i in walks[: (len(walks) + 1) // 2]]
    return gallery, {"all": sorted(set(range(len(labels))) - set(gallery))}, [None] * len(labels)
