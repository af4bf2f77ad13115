"""Rows of cells with their line numbers, from separated text or a workbook. Empty rows are left out."""

import csv
import logging
import re
import tempfile
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from itertools import compress, islice
from typing import IO, Any, NamedTuple

from hushfilter.schemas.errors import HushfilterError
from hushfilter.streams.file_even import EvenRows, split_even
from hushfilter.streams.file_source import MAX_LINE_CHARACTERS, Source

SAMPLE_ROWS = 500
MAX_WORKBOOK_TEXT_BYTES = 256 << 20
_SHEET_BATCH_ROWS = 2000
_NOTE_CELLS = 5
_STRAY_QUOTE = "a quoted cell is not closed where it ends; a quote inside one must be doubled"

log = logging.getLogger(__name__)


class Cells(NamedTuple):
    #: The line in which each row starts.
    lines: Sequence[int]
    rows: Sequence[list[str]]

    def column(self, index: int) -> list[str]:
        """Every row must be wide enough."""
        return self.rows.column(index) if isinstance(self.rows, EvenRows) else [row[index] for row in self.rows]

    def widths(self) -> set[int]:
        return {self.rows.width} if isinstance(self.rows, EvenRows) else set(map(len, self.rows))

    def where(self, keep: list[Any]) -> Cells:
        return self if all(keep) else Cells(list(compress(self.lines, keep)), list(compress(self.rows, keep)))


def sample_text(head: str, separator: str) -> Cells:
    """The first rows, read leniently: a bad one is reported when its turn comes."""
    quoted = _uses_quotes(head, separator)
    lines = head.split("\n", SAMPLE_ROWS)[:SAMPLE_ROWS]
    return (
        _parse(1, lines, separator, spaced=is_spaced(head, separator), strict=False)[0]
        if quoted
        else _split(1, lines, separator)
    )


def split_text(source: Source, separator: str) -> Iterator[Cells]:
    """The rows of separated text. A space as separator stands for any run of white space."""
    quoted, spaced = None, is_spaced(source.head, separator)
    unclosed: list[str] = []
    for line, block in source.blocks():
        if quoted is None:
            quoted = _uses_quotes(block, separator)
        line, block, unclosed = line - len(unclosed), "\n".join([*unclosed, block]), []
        if separator != " " and not spaced and (even := split_even(line, block, separator, quoted=bool(quoted))):
            yield _filled(*even)
            continue
        lines = block.split("\n")
        if not quoted:
            yield _split(line, lines, separator)
            continue
        cells, stop, problem = _parse(line, lines, separator, spaced=spaced, strict=True)
        yield cells
        unclosed = lines[stop - line :]
        if "field limit" in problem or sum(map(len, unclosed)) > MAX_LINE_CHARACTERS:
            limit = f"the limit of {csv.field_size_limit():,} characters"
            raise source.error(stop, f"a cell is longer than {limit}, or its quote is never closed")
        if problem and "end of data" not in problem:
            raise source.error(stop, _STRAY_QUOTE)
    if unclosed:
        raise source.error(stop, _STRAY_QUOTE)


def is_spaced(head: str, separator: str) -> bool:
    """Whether cells are set off as in prose, with a space after the separator."""
    lines = head.split("\n", SAMPLE_ROWS)[:SAMPLE_ROWS]
    after = [line.partition(separator)[2][:1] for line in lines if separator in line]
    return separator in ",;" and after.count(" ") > 0.8 * max(len(after), sum(map(bool, lines)) / 2)


def _uses_quotes(block: str, separator: str) -> bool | None:
    """Whether a quote at the start of a cell is syntax, or None if the block does not show.

    With commas it always is. Tab-separated files come both ways: spreadsheets quote, while corpora and scripts leave
    a text's own quotes bare, and a CSV reader would then strip them and swallow the rows between two of them.
    """
    if separator in ",; ":
        return separator != " "
    if not block.startswith('"') and '\n"' not in block and separator + '"' not in block:
        return None
    edge = re.escape(separator) + "\n"
    well_formed = re.compile(f'(?<![^{edge}])"((?:[^"]++|"")*+)"(?![^{edge}])')
    cells, lines = well_formed.findall(block), block.split("\n")
    strays = sum('"' in line for line in well_formed.sub("", block).split("\n"))
    if not strays and any('""' in cell for cell in cells):
        return True
    swallows = any("\n" in cell and separator in cell for cell in cells) and all(separator in x for x in lines if x)
    if swallows or strays > len(cells) / 4:
        return False
    needed = any(re.search(f'[{edge}",;]', cell) for cell in cells)
    return needed or len(cells) >= max(2, 0.9 * (sum(map(bool, lines)) - 1)) or None


def _split(line: int, lines: list[str], separator: str) -> Cells:
    by = None if separator == " " else separator
    return _filled(range(line, line + len(lines)), [text.split(by) for text in lines])


def _parse(line: int, lines: list[str], separator: str, *, spaced: bool, strict: bool) -> tuple[Cells, int, str]:
    """The rows up to the first problem, the line after them, and the problem."""
    reader = csv.reader([text + "\n" for text in lines], delimiter=separator, skipinitialspace=spaced, strict=strict)
    starts, rows, problem = [line], [], ""
    try:
        for row in reader:
            rows.append(row)
            starts.append(line + reader.line_num)
    except csv.Error as error:
        problem = str(error)
    return _filled(starts[:-1], rows), starts[-1], problem


def _filled(lines: Sequence[int], rows: Sequence[list[str]]) -> Cells:
    if isinstance(rows, EvenRows) and all(first := rows.column(0)) and not any(map(str.isspace, first)):
        return Cells(lines, rows)
    return Cells(lines, rows).where([row and (row[0].strip() or "".join(row).strip()) for row in rows])


def split_workbook(source: Source, sheet: str | None) -> Iterator[Cells]:
    """The rows of the named sheet, or of the only visible one that holds more than a few notes."""
    # A zip's index is at its end, which a pipe cannot seek to.
    with tempfile.TemporaryFile() as copy:
        copy.writelines(source.chunks())
        size = source.arrivals.consumed_bytes
        try:
            book = _open_workbook(source, copy)
            heights = {page.title: page.max_row or 1 for page in book.worksheets}
            for page in _choose_sheet(source, book.worksheets, sheet):
                rows = _sheet_rows(page)
                while batch := list(islice(rows, _SHEET_BATCH_ROWS)):
                    source.arrivals.progress(min(size, size * batch[-1][0] // heights[page.title]))
                    yield Cells([line for line, _ in batch], [row for _, row in batch])
        except HushfilterError:
            raise
        except Exception:
            # openpyxl passes on whatever zipfile and the XML parser raise, and their messages may quote a cell.
            raise source.error(None, "a zip archive, but not a readable .xlsx workbook") from None


def _open_workbook(source: Source, file: IO[bytes]) -> Any:
    import openpyxl

    # Sheets are streamed, but all else, the texts of their cells included, is held in memory.
    parts = [part for part in zipfile.ZipFile(file).infolist() if "/worksheets/" not in part.filename]
    if sum(part.file_size for part in parts if part.filename.endswith(".xml")) > MAX_WORKBOOK_TEXT_BYTES:
        raise source.error(None, f"its texts exceed the limit of {MAX_WORKBOOK_TEXT_BYTES >> 20} MiB; save it as CSV")
    with warnings.catch_warnings(action="ignore"):
        return openpyxl.load_workbook(file, read_only=True, data_only=True)


def _choose_sheet(source: Source, pages: list[Any], sheet: str | None) -> list[Any]:
    """One sheet, or none if all are empty."""
    if sheet:
        chosen = [page for page in pages if page.title.casefold() == sheet.casefold()]
    else:
        filled = [page for page in pages if page.sheet_state == "visible" and any(_sheet_rows(page))]
        chosen = [page for page in filled if not _is_notes(page)] or filled
        if len(chosen) == 1 < len(filled):
            log.warning("%s: reading only the sheet %r; --sheet chooses another", source.name, chosen[0].title)
    if len(chosen) > 1 or (sheet and not chosen):
        raise source.error(None, f"choose one of the sheets with --sheet: {', '.join(repr(p.title) for p in pages)}")
    return chosen


def _is_notes(page: Any) -> bool:
    return sum(bool(cell) for _, row in islice(_sheet_rows(page), _NOTE_CELLS + 1) for cell in row) <= _NOTE_CELLS


def _sheet_rows(page: Any) -> Iterator[tuple[int, list[str]]]:
    from openpyxl.utils.escape import unescape

    # Some programs store wrong dimensions, and rows outside them would be dropped.
    page.reset_dimensions()
    width = 0
    for line, values in enumerate(page.iter_rows(values_only=True), 1):
        row = ["" if value is None else unescape(str(value)).replace("\r\n", "\n") for value in values]
        if "".join(row).strip():
            # A workbook leaves out a row's last cells when they are empty.
            width = max(width, len(row))
            yield line, row + [""] * (width - len(row))
