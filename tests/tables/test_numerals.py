import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from polyarm.errors import TableError
from polyarm.tables import read_table


def numbers(cells, whole=False, decimal=None):
    frame = pl.DataFrame({"id": range(len(cells)), "x": cells})
    return read_table(frame, ["x"], decimal=decimal).numbers("x", whole=whole).to_list()


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1", " 2.5 ", "-3e2", "+.5"], [1, 2.5, -300, 0.5]),
        (["1,5", "12.629", "−2"], [1.5, 12629, -2]),
        (["４０００", "－１．５"], [4000, -1.5]),
        (["1,234", "0.5"], [1234, 0.5]),
        (["1,234", "0,125"], [1.234, 0.125]),
        (["1.234", "2.500", "0"], [1.234, 2.5, 0]),
        (["1 234,5", "1\xa0000", "2\u202f000"], [1234.5, 1000, 2000]),
        (["1'234.5", "1’000", "12,34,567"], [1234.5, 1000, 1234567]),
        (["TRUE", "no", "Yes", "0", "FALSCH"], [1, 0, 1, 0, 0]),
        (["5%", "12.5 %", "0"], [0.05, 0.125, 0]),
        (["$1,200.50", "-$3", "$-4", "5"], [1200.5, -3, -4, 5]),
        (["(3.5)", "($4.00)", "$(1,200.50)"], [-3.5, -4, -1200.5]),
        (["3.5-", "1,200.50-", "2"], [-3.5, -1200.5, 2]),
        (["1", "", "NA", "NaN", "n/a"], [1, None, None, None, None]),
        ([1.5, float("nan")], [1.5, None]),
        ([True, False], [1, 0]),
    ],
)
def test_numbers_as_people_write_them(cells, expected):
    assert numbers(cells) == expected


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1", "two"], "row 2, column 'x': 'two' is not a number"),
        (["1", "inf"], "'inf' is not a number"),
        ([1.0, float("inf")], "row 2.*not a number"),
        (["1e999"], "too large"),
        (["1", "#DIV/0!"], "not a number"),
        (["1 2"], "not a number"),
        (["1.08.2019"], "not a number"),
        (["7", "1,234"], "row 2.*could be 1234 or 1.234.*--decimal"),
        (["340", "12.000"], "could be 12000 or 12"),
        (["1.5", "2.5", "3,5"], "row 3.*decimal mark is '.'"),
        (["5%", "0.3"], "a percentage among plain numbers"),
        (["$5", "€5"], "row 2.*another unit"),
        (["3.5", "no", "7"], "'no' is a word among numbers"),
    ],
)
def test_refusals(cells, message):
    with pytest.raises(TableError, match=message):
        numbers(cells)


def test_a_given_decimal_mark_settles_it():
    assert numbers(["1,234"], decimal=",") == [1.234]
    assert numbers(["1,234"], decimal=".") == [1234]
    assert numbers(["1.234"], decimal=",") == [1234]


def test_a_point_is_in_doubt_among_semicolons(write):
    with pytest.raises(TableError, match="could be 12629"):
        read_table(write("a;x\nA;12.629\n"), ["x"]).numbers("x")


def test_counts_have_no_fractions():
    assert numbers(["1,234", "5"], whole=True) == numbers(["1.234", "5"], whole=True) == [1234, 5]
    assert numbers(["12.0", "1e3"], whole=True) == [12, 1000]
    for cells in (["12.000", "7.000"], ["2.125", "5000"], ["1.5"], ["100%"]):
        with pytest.raises(TableError, match="row 1"):
            numbers(cells, whole=True)


@given(
    st.lists(st.integers(-(10**11), 10**11), min_size=1, max_size=5),
    st.sampled_from([".", ",", ".,", ",.", ", ", ".'", ",\xa0"]),
)
def test_amounts_survive_any_convention(cents, marks):
    convention = str.maketrans({".": marks[0], ",": marks[1:]})
    cells = [f"{amount / 100:,.2f}".translate(convention) for amount in cents]
    assert numbers(cells) == [amount / 100 for amount in cents]
