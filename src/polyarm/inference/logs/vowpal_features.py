"""The features on lines of Vowpal Wabbit's text, read many lines at a time."""

import polars as pl

from polyarm.inference.logs.events import LONGEST_NAMESPACE, fault_in
from polyarm.tables.cells import quote

Written = tuple[int, str]  # a line's number, and what follows its first bar


def read_features(log: str, lines: list[Written]) -> pl.DataFrame:
    """A row for each feature, as `Sparse` takes them.

    >>> read_features("log", [(1, "user age:30 plan=free new")]).drop("row").rows()
    [('user.age', 30.0, None), ('user.plan', None, 'free'), ('user.new', 1.0, None)]
    """

    def refuse(rows: pl.DataFrame, column: str, reason: str = "is not a number") -> None:
        for row, cell in rows.select("row", column).head(1).rows():
            raise fault_in(log, lines[row][0], f"{quote(cell)} {reason}.")

    space, scale, name, given = map(pl.col, ("space", "scale", "name", "given"))
    text = pl.Series([text for _, text in lines], dtype=pl.String)
    parts = text.str.replace_many(["\t", "\n"], [" ", " "]).str.split("|")
    sections = parts.to_frame("section").with_row_index("row").explode("section")
    sections = sections.select("row", _split(pl.col("section"), " ", "head", "words"))
    sections = sections.with_columns(_split(pl.col("head"), ":", "space", "scale")).with_columns(
        prefix=pl.when(head="").then(pl.lit("")).otherwise(space + "."),
        factor=_number(scale.replace("", None).fill_null("1")),
    )
    refuse(sections.filter(pl.col("factor").is_null()), "scale")
    too_long = sections.filter(space.str.len_chars() > LONGEST_NAMESPACE)
    refuse(too_long, "space", f"is a namespace of over {LONGEST_NAMESPACE} characters")

    words = sections.select("row", "prefix", "factor", word=pl.col("words").str.split(" "))
    words = words.with_row_index("section").explode("word").filter(pl.col("word") != "")
    words = words.with_columns(_split(pl.col("word"), ":", "name", "given"))
    words = words.with_columns(number=_number(given.fill_null("1")) * pl.col("factor"))
    worded = words.filter(pl.col("number").is_null())
    refuse(worded.filter(~given.str.contains(r"^\p{L}")), "given")

    # A name with no colon may be category=level, and a number with no name is named by its place.
    is_level = given.is_null() & name.str.strip_chars("=").str.contains("=", literal=True)
    words = words.with_columns(pair=pl.when(is_level).then(name))
    words = words.with_columns(_split(pl.col("pair"), "=", "category", "level"))
    words = words.with_columns(
        name=pl.coalesce("category", name),
        text=pl.coalesce("level", pl.when(pl.col("number").is_null()).then(given)),
    )
    if (words["name"] == "").any():
        place = pl.int_range(pl.len()).over("section").cast(pl.String)
        words = words.with_columns(name.replace("", None).fill_null(place))
    number = pl.when(pl.col("text").is_null()).then("number")
    return words.select("row", name=pl.col("prefix") + name, number=number, text="text")


def _split(text: pl.Expr, mark: str, before: str, after: str) -> pl.Expr:
    """Two columns, of which the second is null where there is no mark."""
    return text.str.splitn(mark, 2).struct.rename_fields([before, after]).struct.unnest()


def _number(text: pl.Expr) -> pl.Expr:
    """Null unless it is a finite number."""
    value = text.cast(pl.Float64, strict=False)
    return pl.when(value.is_finite()).then(value)
