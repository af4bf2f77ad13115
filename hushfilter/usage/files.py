"""Commands that work on files."""

from pathlib import Path

from hushfilter.usage.common import Commands, columns, json, privacy, profile


def add_to(commands: Commands) -> None:
    summary = "pool labelled files in one secure round and save the model"
    sub = commands.add("train", "train.run", summary, json, privacy, profile, columns)
    sub.add_argument("files", nargs="+", metavar="FILE", help="one for each carrier, or one to deal out")
    sub.add_argument("--out", type=Path, required=True, metavar="MODEL")
    sub.add_argument("--carriers", type=int, metavar="N", help="deal the rows to N carriers (default 10 for one file)")
    sub.add_argument(
        "--spam-prior", type=float, metavar="P", help="share of spam in traffic (default: as in the files)"
    )

    sub = commands.add("classify", "classify.run", "give a verdict for each row of a file", json, columns)
    sub.add_argument("file", nargs="?", default="-", metavar="FILE", help="default: standard input")
    sub.add_argument("--model", type=Path, required=True)
    sub.add_argument("--format", choices=("text", "jsonl", "csv"), help="default: text on a terminal, else jsonl")
    sub.add_argument("--explain", action="store_true", help="show what weighed in each verdict")

    sub = commands.add("evaluate", "evaluate.run", "measure a model on a labelled file", json, columns)
    sub.add_argument("file", metavar="FILE")
    sub.add_argument("--model", type=Path, required=True)

    sub = commands.add("draft-schema", "draft.run", "print a first schema for a table, for train --schema", columns)
    sub.add_argument("file", metavar="FILE")

    sub = commands.add("paper", "paper.run", "repeat the founding paper's experiment", json, columns)
    sub.add_argument("file", metavar="FILE", help="at least 5,000 labelled messages, such as the SMS Spam Collection")
    sub.add_argument("--vocabulary", metavar="FILE", help="your own words, one a line")
    sub.add_argument("--splits", type=int, default=10, metavar="N", help="random splits to average (default 10)")
    sub.add_argument("--seed", type=int, default=0, help="of the first split (default 0)")
