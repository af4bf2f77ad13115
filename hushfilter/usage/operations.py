"""Commands that run and watch a member's agents."""

from hushfilter.usage.common import Commands, Parser, columns, folder, json


def port(parser: Parser) -> None:
    parser.add_argument("--port", type=int, help="of the web server (default: the first free one of this role's range)")


def add_to(commands: Commands) -> None:
    commands.add("aggregator", "serve.aggregator", "run the aggregator", folder, port)
    sub = commands.add("party", "serve.party", "run a carrier's party", folder, port)
    sub.add_argument("--accept-loss", action="store_true", help="go on although labels or the bookmark are lost")
    commands.add("filter", "serve.filter_", "run one of a carrier's filters", folder, port)

    summary = "write a file's rows to a carrier's labels or messages topic"
    sub = commands.add("feed", "feed.run", summary, folder, json, columns)
    sub.add_argument("topic", choices=["labels", "messages"])
    sub.add_argument("file", nargs="?", default="-", metavar="FILE", help="default: standard input")

    commands.add("status", "status.run", "show the rounds, the model and a carrier's backlog", folder, json)

    summary = "list, pin, roll back or export a carrier's models; list or remove the aggregator's rounds"
    sub = commands.add("models", "models.run", summary, folder, json)
    actions = ["list", "pin", "unpin", "rollback", "export", "remove"]
    sub.add_argument("action", nargs="?", default="list", choices=actions)
    sub.add_argument("name", nargs="?", metavar="NAME", help="the model to pin, file to export to or round to remove")

    sub = commands.add("switch", "switch.run", "the kill switch: make all of a carrier's filters allow all", folder)
    sub.add_argument("state", choices=["off", "on"])

    sub = commands.add("backup", "backup.run", "copy a member's state while its agents run; keys are not in it", folder)
    sub.add_argument("destination", metavar="TARGET", help="a new folder, which can take the place of FOLDER/state")

    sub = commands.add("schema", "schema.run", "print the JSON Schema of a record or file")
    records = ["message", "label", "verdict", "case", "case-label", "prediction", "report", "campaigns", "switch"]
    sub.add_argument("name", choices=[*records, "dead-letter", "settings", "federation", "card", "openapi"])
