import csv
import io

from hypothesis import given, settings
from hypothesis import strategies as st

from hushfilter.streams.file_even import split_even

CELLS = st.text('a,"\n é免', max_size=4)


def by_the_csv_module(block):
    reader = csv.reader(io.StringIO(block + "\n"), strict=True)
    ended = [(row or [""], reader.line_num) for row in reader]
    return [1, *(line + 1 for _, line in ended[:-1])], [row for row, _ in ended]


@given(st.integers(1, 3).flatmap(lambda width: st.lists(st.tuples(*[CELLS] * width), min_size=1, max_size=5)))
def test_even_rows_take_the_fast_way(rows):
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows(rows)
    block = out.getvalue()[:-1]
    lines, found = split_even(1, block, ",", quoted=True)
    assert (list(lines), list(found)) == by_the_csv_module(block)
    assert (len(found), found[-1], found.column(0)) == (len(rows), list(rows[-1]), [row[0] for row in rows])


@settings(max_examples=1000)
@given(st.text('a,"\n\0', max_size=10))
def test_it_never_disagrees_with_the_csv_module(block):
    if even := split_even(1, block, ",", quoted=True):
        assert (list(even[0]), list(even[1])) == by_the_csv_module(block)
