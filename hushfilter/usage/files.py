"""Commands that work on files."""

from pathlib import Path

from hushfilter.usage.common import Commands, columns, json, privacy


def add_to(commands: Commands) -> None:
    summary = "pool labelled files in one secure round and save the model"
    sub = commands.add("train", "train.run", summary, json, privacy, columns)
    sub.add_argument("files", nargs="+", metavar="FILE", help="one for each carrier, or one to deal out")
    sub.add_argument("--out", type=Path, required=True, metavar="MODEL")
    sub.add_argument("--carriers", type=int, metavar="N", help="deal the rows to N carriers (default 10 for one file)")

    sub = commands.add("classify", "classify.run", "give a verdict for each row of a file", json, columns)
    sub.add_argument("file", nargs="?", default="-", metavar="FILE", help="default: standard input")
    sub.add_argument("--model", type=Path, required=True)

    sub = commands.add("evaluate", "evaluate.run", "measure a model on a labelled file", json, columns)
    sub.add_argument("file", metavar="FILE")
    sub.add_argument("--model", type=Path, required=True)
