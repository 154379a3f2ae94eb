"""The features on lines of Vowpal Wabbit's text, read many lines at a time."""

import polars as pl

from polyarm.inference.logs.events import LONGEST_NAMESPACE, fault_in
from polyarm.tables.cells import quote
from polyarm.tables.recurring import factorised


def read_features(log: str, lines: pl.DataFrame) -> pl.DataFrame:
    """A row for each feature, as `Sparse` takes them. `features` is what follows a first bar.

    >>> lines = pl.DataFrame({"line": 1, "features": "user age:30 plan=free new"})
    >>> read_features("log", lines).drop("row").rows()
    [('user.age', 30.0, None), ('user.plan', None, 'free'), ('user.new', 1.0, None)]
    """

    def refuse(rows: pl.DataFrame, column: str, reason: str = "is not a number") -> None:
        for row, cell in rows.select("row", column).head(1).rows():
            raise fault_in(log, lines["line"][row], f"{quote(cell)} {reason}.")

    space, scale, name, given = map(pl.col, ("space", "scale", "name", "given"))
    parts = pl.col("features").str.strip_suffix("\n").str.replace_all("\t", " ").str.split("|")
    sections = lines.select(section=parts).with_row_index("row").explode("section")
    sections = sections.select("row", split_at(pl.col("section"), " ", "head", "words"))
    heads, places = factorised(sections["head"])
    spaces = (
        heads.to_frame()
        .with_columns(split_at(pl.col("head"), ":", "space", "scale"))
        .with_columns(
            prefix=pl.when(head="").then(pl.lit("")).otherwise(space + "."),
            factor=_number(scale.replace("", None)),
        )
    )
    sections = sections.hstack(spaces.drop("head")[places])
    refuse(sections.filter(pl.col("factor").is_null()), "scale")
    too_long = sections.filter(space.str.len_chars() > LONGEST_NAMESPACE)
    refuse(too_long, "space", f"is a namespace of over {LONGEST_NAMESPACE} characters")

    words = (
        sections.lazy()
        .select("row", "prefix", "factor", word=pl.col("words").str.split(" "))
        .with_row_index("section")
        .explode("word")
        .filter(pl.col("word") != "")
        .select(pl.exclude("word"), split_at(pl.col("word"), ":", "name", "given"))
        .with_columns(number=_number(given) * pl.col("factor"))
        .with_columns(text=pl.when(pl.col("number").is_null()).then(given))
        .collect()
    )
    refuse(words.filter(~pl.col("text").str.contains(r"^\p{L}")), "given")

    # A name with no colon may be category=level, and a number with no name is named by its place.
    bare = words.with_row_index("at").filter(given.is_null())
    pairs = bare.filter(name.str.strip_chars("=").str.contains("=", literal=True))
    pairs = pairs.select("at", split_at(name, "=", "name", "text"))
    words = words.with_columns(words[c].scatter(pairs["at"], pairs[c]) for c in ("name", "text"))
    if (words["name"] == "").any():
        place = pl.int_range(pl.len()).over("section").cast(pl.String)
        words = words.with_columns(name.replace("", None).fill_null(place))
    number = pl.when(pl.col("text").is_null()).then("number")
    return words.select("row", name=pl.col("prefix") + name, number=number, text="text")


def split_at(text: pl.Expr, mark: str, before: str, after: str) -> pl.Expr:
    """Two columns, of which the second is null where there is no mark."""
    return text.str.splitn(mark, 2).struct.rename_fields([before, after]).struct.unnest()


def _number(text: pl.Expr) -> pl.Expr:
    """1 where none is written, and null unless it is a finite number."""
    value = text.fill_null("1").cast(pl.Float64, strict=False)
    return pl.when(value.is_finite()).then(value)
