"""Rows that add up other rows. It takes a label and the sum, or a sum too good for chance."""

from collections.abc import Sequence
from functools import reduce
from operator import or_

import polars as pl

from polyarm.tables.recurring import by_value
from polyarm.tables.table import Table

_WORDS = (
    "totals?|totale?s?|totaal|totalt|totali|totaux|sum|sums|summe|summa|suma|somme|somma|soma"
    "|gesamt|gesamtsumme|gesamtergebnis|insgesamt|ergebnis|zwischensumme|eindtotaal|i alt"
    "|yhteensä|kokku|razem|ogółem|celkem|spolu|összesen|ukupno|skupaj|toplam|jumlah|tổng|σύνολο"
    '|итого?|всего|сумма|разом|всього|общо|المجموع|الإجمالي|סה"כ|कुल|รวม'
    "|[合总総總小][计計]|합계|총계|소계"
)
_SUMMARIES = "all|overall|average|avg|mean"
_PLAIN_LABEL = rf"(?i)^\W*((grand|sub|sous)[ _-]?)?({_WORDS}|{_SUMMARIES})( g[eé]n[eé]ral)?\W*$"
_ANY_LABEL = rf"{_PLAIN_LABEL}|^(grand |sub-?)?({_WORDS})[ :_(]|[ _](sub-?)?({_WORDS}):?$"
_WHAT = "the total of other rows"
_ARM, _GROUP, _LEAD, _SUSPECT = map(pl.col, ("arm", "group", "lead", "suspect"))


def says_total(cells: pl.Series) -> pl.Series:
    """Which cells are a word such as "Total" or "Average", and nothing else."""
    return _matching(cells, _PLAIN_LABEL)


def mentions_total(cells: pl.Series) -> pl.Series:
    """Which cells might label a total: "Total: Q1", but also "Total Recall"."""
    return _matching(cells, _ANY_LABEL)


def _matching(cells: pl.Series, pattern: str) -> pl.Series:
    if isinstance(cells.dtype, pl.Enum):
        texts = cells.dtype.categories
        return cells.is_in(texts.filter(_matching(texts, pattern)).implode()).fill_null(False)
    return by_value(cells, lambda values: values.str.contains(pattern).fill_null(False))


def without_totals(
    table: Table, values: pl.DataFrame, *, arm: str | None, group: str | None, counts: bool = False
) -> tuple[Table, pl.DataFrame]:
    """The table and its numeric `values`, less their totals and subtotals.

    `arm` is None for a wide table. With `counts`, the first of `values` is a number of trials.
    """
    # A few columns are evidence enough, and a wide table can have thousands.
    measures = [column.fill_null(0).alias(str(at)) for at, column in enumerate(values[:, :8])]
    rows = _labelled(table, values, arm, group).with_columns(measures)
    amounts = [pl.col(measure.name) for measure in measures]

    total = pl.repeat(False, len(table), eager=True)
    if rows["suspect"].any():
        total = _suspects_that_add_up(rows, amounts, counts)
    scopes = [_GROUP, None] if group else [None]
    for scope in scopes:
        sure, possible = _sums_of_the_rest(rows.with_columns(total=total), amounts, scope, arm)
        total |= sure
        if (possible & ~sure).any() and (counts or not arm):
            where = table.where(possible & ~sure)
            table = table.noting(f"Kept {where}, equal to the sum of others. Delete it if a total.")

    if arm and rows["named"].any():
        table = _query_namesakes(table, rows.with_columns(total=total), arm, counts)
    return table.without(total, _WHAT), values.filter(~total) if total.any() else values


def _labelled(
    table: Table, values: pl.DataFrame, arm: str | None, group: str | None
) -> pl.DataFrame:
    """Each row's labels, and whether they make it a suspect."""
    first = table.cells.to_series()
    is_label = first.dtype == pl.String and first.name not in values.columns
    nothing = pl.lit(None, pl.String)
    rows = table.rows.to_frame("row").with_columns(
        arm=table.labels(arm) if arm else nothing,
        group=table.text(group) if group else nothing,
        lead=first if is_label else nothing,
    )
    leads_with_arm = arm and first.name == table.column(arm).name
    labels = rows.select("group" if leads_with_arm else pl.col("group", "lead"))
    mentioned = reduce(
        or_, (mentions_total(c) for c in labels if c.count()), mentions_total(rows["arm"])
    )
    nameless = rows["arm"].is_null() if arm else rows["lead"].is_null() & is_label
    if not (mentioned.any() or nameless.any()):
        return rows.with_columns(suspect=False, mentioned=False, named=False, declared=False)
    return rows.with_columns(
        suspect=mentioned | nameless,
        mentioned=mentioned,
        named=says_total(rows["arm"]),
        # "Total" beside an empty arm cannot be an arm, whatever its numbers are.
        declared=nameless & (says_total(rows["group"]) | says_total(rows["lead"])) & bool(arm),
    )


def _suspects_that_add_up(rows: pl.DataFrame, amounts: list[pl.Expr], counts: bool) -> pl.Series:
    """The suspects that equal the sum of the ordinary rows in some scope."""
    rows = rows.with_columns(
        above=_SUSPECT.cum_sum() - _SUSPECT.cast(pl.UInt32), below=_SUSPECT.cum_sum()
    )
    scopes = [None, _GROUP, _ARM, _LEAD, pl.struct(_GROUP, _ARM), pl.col("above"), pl.col("below")]
    adds_up = pl.any_horizontal(
        _equals_sum(amounts, ~_SUSPECT, scope)
        & (pl.col("mentioned") | _exceeds_each(amounts, ~_SUSPECT, scope))
        for scope in scopes
    )
    rows = rows.with_columns(total=_SUSPECT & adds_up)
    total = pl.col("total")
    if not counts:
        # Single rewards equal a sum by chance, so every row under the label has to.
        label = pl.coalesce(
            pl.when(mentions_total(rows["arm"])).then(_ARM.cast(str)), _LEAD, _GROUP
        )
        total &= (total | ~_SUSPECT).all().over(label)
    return rows.select(total | pl.col("declared")).to_series()


def _sums_of_the_rest(
    rows: pl.DataFrame, amounts: list[pl.Expr], scope: pl.Expr | None, arm: str | None
) -> tuple[pl.Series, pl.Series]:
    """The rows that equal all the others together: those that are surely totals, and all."""
    live, first = ~pl.col("total"), rows["0"].to_numpy()
    # Among trials, the sum is most often far beyond any one of them.
    beyond = abs(first.sum()) > 3 * max(first.max(initial=0), -first.min(initial=0))
    if beyond and scope is None and not rows["total"].any():
        return rows["total"], rows["total"]
    is_half = _equals_sum([2 * amount for amount in amounts], live, scope, parts=amounts)
    half = rows.select(live & is_half & pl.any_horizontal(a != 0 for a in amounts)).to_series()
    if not half.any():
        return half, half

    rows = rows.with_columns(half=half, at=pl.int_range(pl.len()))
    others = live & ~pl.col("half")
    alone = _over(pl.col("half").sum(), scope) == 1  # two equal arms are each half of the sum
    possible = pl.col("half") & alone & _exceeds_each(amounts, others, scope)
    if arm:
        possible &= _SUSPECT | (pl.len().over(_GROUP, _ARM) == 1)
    last = pl.col("at") == _over(pl.col("at").filter(live).max(), scope)
    # 100 + 200 = 300 happens to real arms. More rows, or more columns, rule chance out.
    enough = _over(others.sum(), scope) >= (3 if len(amounts) > 1 else 5)
    sure = possible & (_SUSPECT | (last & enough & pl.any_horizontal(a != 0 for a in amounts[-2:])))
    found = rows.select(sure=sure.fill_null(False), possible=possible.fill_null(False))
    return found["sure"], found["possible"]


def _query_namesakes(table: Table, rows: pl.DataFrame, arm: str, counts: bool) -> Table:
    """Refuse an arm called "Total" that looks like a stale total, and keep any other aloud."""
    named = pl.col("named") & ~pl.col("total")
    others = ~pl.col("named") & ~pl.col("total")
    if counts:
        trials = pl.col("0")
        by_arm = pl.when(others).then(trials.sum().over(_GROUP, _ARM))
        stale = trials > 1.5 * by_arm.max().over(_GROUP).fill_null(by_arm.max())
    else:
        stale = (pl.len().over(_GROUP, _ARM) == 1) & (others.sum() >= 5)
    found = rows.select(named=named, stale=named & stale)
    table.refuse(
        found["stale"],
        arm,
        "looks like a total, but is not the sum of the other rows. "
        "Delete the row or, if it is an arm, rename it.",
    )
    if not found["named"].any():
        return table
    label = table.text(arm).filter(found["named"])[0]
    return table.noting(f"Kept {label!r} as an arm: its numbers are not the sum of the others.")


def _equals_sum(
    amounts: Sequence[pl.Expr],
    among: pl.Expr,
    scope: pl.Expr | None,
    parts: Sequence[pl.Expr] | None = None,
) -> pl.Expr:
    sums = [_over((part * among).sum(), scope) for part in parts or amounts]
    same = (a.is_close(s, rel_tol=1e-9) for a, s in zip(amounts, sums, strict=True))
    return pl.all_horizontal(same) & _over(among.any(), scope)


def _exceeds_each(amounts: Sequence[pl.Expr], among: pl.Expr, scope: pl.Expr | None) -> pl.Expr:
    """A sum says something only if it is more than a copy of one row."""
    return pl.any_horizontal(a.abs() > _over((a.abs() * among).max(), scope) for a in amounts)


def _over(aggregate: pl.Expr, scope: pl.Expr | None) -> pl.Expr:
    return aggregate if scope is None else aggregate.over(scope)
