"""Labels from Kafka to durable counts, with every check on, beside a consumer that calls `partial_fit`."""

from typing import Any

from benchmarks.live import broker, labels, pace, peer, started
from hushfilter.schemas.topics import Topic
from hushfilter.streams.store import Store
from tests.processes import HUSHFILTER


def run(quick: bool) -> dict[str, Any]:
    size = 400_000 if quick else 2_000_000
    with broker() as new_site:
        site = new_site()
        site.write(Topic.LABELS, labels(size))
        store, progress = Store(site.home.state_path("party")), site.home.folder / "progress"
        progress.write_text("0\n")
        with started([*HUSHFILTER, "party", site.home.folder, "--port", 0]) as party:
            ours = pace([party], lambda: store.get("labels.position", int, 0), size, 600)
            megabytes = party.memory_info().rss >> 20
        with started(peer("partial_fit", site.address, site.name(Topic.LABELS), progress)) as other:
            theirs = pace([other], lambda: int(progress.read_text().split()[-1]), size, 3 if quick else 10)
    ratio = round(ours["per_cpu_second"] / theirs["per_cpu_second"], 2)
    return {"ratio": ratio, "labels": size, "hushfilter": ours, "megabytes": megabytes, "partial_fit": theirs}
