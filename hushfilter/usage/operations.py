"""Commands that run and watch a member's agents."""

from hushfilter.usage.common import Commands, columns, folder, json


def add_to(commands: Commands) -> None:
    commands.add("aggregator", "serve.aggregator", "run the aggregator", folder)
    sub = commands.add("party", "serve.party", "run a carrier's party", folder)
    sub.add_argument("--accept-loss", action="store_true", help="go on although labels or the bookmark are lost")
    commands.add("filter", "serve.filter_", "run one of a carrier's filters", folder)

    summary = "write a file's rows to a carrier's labels or messages topic"
    sub = commands.add("feed", "feed.run", summary, folder, json, columns)
    sub.add_argument("topic", choices=["labels", "messages"])
    sub.add_argument("file", nargs="?", default="-", metavar="FILE", help="default: standard input")

    commands.add("status", "status.run", "show the rounds, the model and a carrier's backlog", folder, json)

    sub = commands.add("schema", "schema.run", "print the JSON Schema of a record or file")
    sub.add_argument("name", choices=["message", "label", "verdict", "dead-letter", "settings", "federation", "card"])
