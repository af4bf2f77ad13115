"""Commands that set up a whole federation on one machine."""

from pathlib import Path

from hushfilter.usage.common import Commands, columns, json, privacy, profile, schedule


def add_to(commands: Commands) -> None:
    summary = "run a whole live federation, then compare each carrier alone with all together"
    sub = commands.add("demo", "demo.run", summary, json, privacy, columns)
    sub.add_argument("file", nargs="?", metavar="FILE", help="labelled messages (default: synthetic traffic)")
    sub.add_argument("--carriers", type=int, default=10, metavar="N", help="default 10")
    sub.add_argument("--kafka", metavar="HOST:PORT", help="use Apache Kafka instead of the embedded log")
    sub.add_argument("--serve", action="store_true", help="keep it all running, with live pages and metrics")
    sub.add_argument("--port", type=int, help="for --serve (default: the first free one from 8900)")

    summary = "make a trial federation: every member's keys and settings, and the topics"
    sub = commands.add("init", "trial.run", summary, schedule, json, privacy, profile)
    sub.add_argument("folder", type=Path, nargs="?", default=Path("trial"), metavar="FOLDER", help="default trial")
    sub.add_argument("--carriers", type=int, default=3, metavar="N", help="default 3")
    sub.add_argument("--kafka", metavar="HOST:PORT", help="the shared cluster (default: the embedded log)")
    sub.add_argument("--own-kafka", metavar="HOST:PORT", help="the carriers' cluster (default: the shared one)")
    sub.add_argument("--prefix", default="hushfilter.", help="of every topic's name (default hushfilter.)")
