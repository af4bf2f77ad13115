"""Messages from a table, or from a plain file of one message a line."""

import re
from collections.abc import Iterator, Sequence
from itertools import compress

from hushfilter.streams.file_cells import Cells, is_spaced
from hushfilter.streams.file_columns import TEXT_NAMES, Columns, Fields, are_codes, are_labels, choose
from hushfilter.streams.file_labels import USUAL, WORDS
from hushfilter.streams.file_source import Source
from hushfilter.streams.file_table import Table, column, fold, read_table

#: What pandas calls a column that had no name.
_UNNAMED = re.compile(r"\s*(Unnamed: \d+)?")


def read_rows(source: Source, columns: Columns, labelled: bool) -> Iterator[Fields]:
    # A single column shows no separator, and its texts would suggest a wrong one.
    single = not source.is_workbook and fold(source.head.partition("\n")[0].strip('"')) in TEXT_NAMES[0]
    table = read_table(source, columns.vocabulary(), separators="," if single else "\t,;|", sheet=columns.sheet)
    if not (labelled or columns.text or columns.label or _is_table(source, table, columns)):
        for line, block in source.blocks():
            texts = block.split("\n")
            filled = list(map(str.strip, texts))
            yield Fields(list(compress(range(line, line + len(texts)), filled)), list(compress(texts, filled)))
        return
    layout = None
    for cells in table.batches:
        # A pipe may have shown only its header at first.
        layout = layout or _Layout(source, table, table.sample if table.sample.rows else cells, columns, labelled)
        yield from layout.read(cells)


def _is_table(source: Source, table: Table, columns: Columns) -> bool:
    """Prose has commas too, so it takes a header, labels or a column of codes to split the lines."""
    rows, header, separator = table.sample.rows, table.header or [], table.separator
    if separator is None or not (rows or header):
        return True
    named = sum(fold(name) in columns.vocabulary().names for name in header)
    declared = source.suffix in (".csv", ".tsv")
    # Further down a plain file, "message" on a line of its own is a message.
    alone = named == len(header) == 1 and (declared or source.head.lstrip('\n "').startswith(header[0]))
    if named > 1 or alone:
        return True
    split = [row for row in rows if len(row) > 1]
    if 2 * len(split) < len(rows) or not split:
        # A single column that a spreadsheet has saved: quoted wherever it holds a separator.
        return declared and not split
    edges = [column(split, 0), column(split, 1), [row[-1] for row in split]]
    if any(are_labels(cells, {*WORDS, *map(fold, columns.spam_labels)}) for cells in edges):
        return True
    if is_spaced(source.head, separator) or len(split) < 0.8 * len(rows):
        return False
    # "Win 1,000" is not a text and a code.
    coded = any(are_codes(cells) and not all(re.match(r"\d00\b", cell) for cell in cells) for cells in edges[::2])
    even = len({len(row) for row in split}) == 1
    return bool(header) or coded or are_labels(edges[0], USUAL) or (even and (declared or separator == "\t"))


class _Layout:
    """Where the fields stand in a table's rows."""

    def __init__(self, source: Source, table: Table, sample: Cells, columns: Columns, labelled: bool) -> None:
        self._source, self._labelled = source, labelled
        rows, separator = sample.rows, table.separator or ","
        self._joint = separator + " " * (bool(table.separator) and is_spaced(source.head, separator))
        names = ["" if _UNNAMED.fullmatch(name) else name for name in table.header or []]
        self._width = max((index + 1 for index, name in enumerate(names) if name), default=0)
        #: Whether rows are filled up with empty cells, which then are not the text's own last separators.
        self._padded = self._width < len(names)
        self._padded |= all(not row[-1] for row in rows) or (len({len(row) for row in rows}) == 1 and len(rows) > 1)
        if not names:
            self._width = _data_width(rows, columns, self._joint)
        elif len(rows) > 4 and _data_width(rows, Columns(), self._joint) > len(names):
            raise source.error(sample.lines[0], "the rows have more columns than the header has names")
        self._choice = choose(
            source, sample.lines[0], (names or [""] * self._width)[: self._width], rows, columns, labelled
        )

    def read(self, cells: Cells) -> Iterator[Fields]:
        lines, problem = cells.lines, None
        if cells.widths() != {self._width}:
            rows = []
            for row in cells.rows:
                if len(row) != self._width and (problem := self._mend(row)):
                    break
                rows.append(row)
            cells = Cells(lines, rows)
        text, label, *extras = self._choice
        labels = cells.column(label) if self._labelled and label is not None else ()
        others = [() if at is None else [cell or None for cell in cells.column(at)] for at in extras]
        yield Fields(lines, cells.column(text), labels, *others)
        if problem:
            raise self._source.error(lines[len(cells.rows)], problem)

    def _mend(self, row: list[str]) -> str | None:
        """Fit a row to the table's width, or say why it does not fit."""
        width, text = self._width, self._choice.text
        if len(row) < width:
            if len(row) <= max(text, (self._choice.label or 0) * self._labelled):
                return f"the row has {len(row)} of {width} columns"
            row += [""] * (width - len(row))
        elif text == width - 1:
            # What follows the last column is the rest of a text whose separators were not quoted.
            while self._padded and len(row) > width and not row[-1]:
                row.pop()
            row[text:] = [self._joint.join(row[text:])]
        elif "".join(row[width:]).strip():
            return f"the row has {len(row)} columns, not {width}; a text that holds the separator needs quotes"
        return None


def _data_width(rows: Sequence[list[str]], columns: Columns, joint: str) -> int:
    """How many columns there are, leaving out those at the end that only hold the rest of some texts."""
    asked = [int(flag) for flag in (columns.text, columns.label) if flag and flag.isdecimal()]
    width = max(map(len, rows))
    while width > max(asked, default=1):
        cells = column(rows, width - 1)
        if len(cells) >= len(rows) / 2 and (are_labels(cells, WORDS) or (are_labels(cells, USUAL) and width == 2)):
            break
        beside_label = width == 2 and are_labels(column(rows, 0), USUAL)
        prose = joint in ",;" and 2 * sum(cell[0] == " " for cell in cells) > len(cells) and not are_codes(cells)
        if beside_label or (len(cells) >= 0.8 * len(rows) and not prose):
            break
        width -= 1
    return width
