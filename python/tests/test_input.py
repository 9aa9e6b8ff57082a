"""Every way of passing the same numbers gives the same answer, and bad data is named."""

import tracemalloc
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone

import realbm

NAMES = ["mass", "pH", "column 3"]
FRAMES = {
    "pandas": lambda rows, names=NAMES: pd.DataFrame(rows, columns=names),
    "polars": lambda rows, names=NAMES: pl.DataFrame(rows, schema=names, orient="row"),
}
WHOLE = np.random.default_rng(0).integers(0, 100, size=(50, 3)).astype(np.float64)


def unaligned(rows):
    records = np.zeros(rows.shape, dtype=[("tag", "u1"), ("value", "f8")])
    records["value"] = rows
    return records["value"]


FORMS = {
    **{code: lambda rows, code=code: rows.astype(code) for code in "efgbBhHiIlLqQO"},
    "big-endian": lambda rows: rows.astype(">f4"),
    "fortran": np.asfortranarray,
    "strided": lambda rows: np.repeat(np.repeat(rows, 2, axis=0), 3, axis=1)[::2, ::3],
    "backwards": lambda rows: rows[::-1, ::-1].copy()[::-1, ::-1],
    "unaligned": unaligned,
    "nothing masked": np.ma.masked_invalid,
    "list": np.ndarray.tolist,
    "unnamed frame": pd.DataFrame,
    "nullable frame": lambda rows: pd.DataFrame(rows, columns=NAMES).astype("Int64"),
    "arrow frame": lambda rows: pd.DataFrame(rows, columns=NAMES).astype("double[pyarrow]"),
    "decimal frame": lambda rows: pd.DataFrame(rows, columns=NAMES).map(Decimal),
    "mixed polars": lambda rows: FRAMES["polars"](rows).cast({"mass": pl.UInt8, "pH": pl.Decimal(9, 2)}),
    **FRAMES,
}


@pytest.fixture(params=FRAMES)
def frame(request):
    return FRAMES[request.param]


@pytest.mark.parametrize("form", FORMS)
def test_the_form_of_the_data_does_not_matter(quick, form):
    expected = clone(quick).fit(WHOLE).score_samples(WHOLE)
    data = FORMS[form](WHOLE)
    assert_array_equal(quick.fit(data).score_samples(data), expected)


def test_booleans_are_0_and_1(quick, table):
    flags = table > table.mean(axis=0)
    quick.fit(table)
    assert_array_equal(quick.score_samples(flags), quick.score_samples(flags.astype(float)))
    mixed = pd.DataFrame({"a": flags[:, 0], "b": table[:, 1], "c": flags[:, 2]})
    assert_array_equal(quick.score_samples(mixed), quick.score_samples(mixed.to_numpy(float)))


@pytest.mark.parametrize("form", ["float32", "float64 by column", "memory map of int16"])
def test_arrays_are_not_copied(quick, form, tmp_path):
    rows = (100 * np.random.default_rng(0).normal(size=(40_000, 8))).astype(np.float32)
    if form == "float64 by column":
        rows = np.asfortranarray(rows, dtype=np.float64)
    elif form == "memory map of int16":
        np.save(tmp_path / "rows.npy", rows.astype(np.int16))
        rows = np.load(tmp_path / "rows.npy", mmap_mode="r")
    # NumPy reports its buffers to tracemalloc.
    tracemalloc.start()
    try:
        scores = quick.fit(rows).score_samples(rows)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < rows.nbytes / 4
    assert_array_equal(scores[:9], quick.score_samples(rows[:9].tolist()))


def test_columns_are_matched_by_name(quick, table, frame):
    expected = quick.fit(frame(table)).score_samples(table)
    assert list(quick.feature_names_in_) == NAMES
    shuffled = frame(np.c_[table[:, ::-1], table[:, 0] * np.nan], [*NAMES[::-1], "unused"])
    assert_array_equal(quick.score_samples(shuffled), expected)
    with pytest.raises(ValueError, match=r"lacks columns .*\['pH'\]"):
        quick.score_samples(frame(table, ["mass", "ph", "column 3"]))


def test_validation_rows_are_matched_by_name_and_monitored(quick, table, frame):
    quick.fit(frame(table[:300]), X_val=frame(table[300:, ::-1], NAMES[::-1]))
    best = max(point["held_out_log_likelihood"] for point in quick.history_)
    assert best == pytest.approx(quick.score(table[300:]), abs=0.1)
    with pytest.raises(ValueError, match="X_val has 2 features"):
        quick.fit(table, X_val=table[:, :2])


def test_samples_come_in_the_form_of_the_training_data(quick, table, frame):
    drawn = quick.fit(frame(table)).sample(5)
    assert type(drawn) is type(frame(table))
    assert list(drawn.columns) == NAMES
    assert_array_equal(quick.fit(table).sample(5), drawn.to_numpy(), strict=True)
    assert not hasattr(quick, "feature_names_in_")


@pytest.mark.parametrize(
    "column",
    [
        ["a", "b", "c"],
        ["1", "2", "3"],
        pd.Series([1.0, "2", 3.0], dtype=object),
        pd.Categorical([1, 2, 1]),
        pd.date_range("2020-01-01", periods=3),
        [1j, 2, 3],
    ],
)
def test_a_column_that_should_be_numbers_is_named(quick, column):
    frame = pd.DataFrame({"mass": [1.0, 2.0, 4.0], "species": [3.0, 1.0, 2.0]})
    with pytest.raises(ValueError, match="X, column 'species': holds"):
        quick.fit(frame).score_samples(frame.assign(species=column))


def test_complex_numbers_are_no_category(quick):
    with pytest.raises(ValueError, match="X, column 'species': holds complex"):
        quick.fit(pd.DataFrame({"mass": [1.0, 2.0, 4.0], "species": [1j, 2, 3]}))


def test_a_polars_text_column_is_named(quick):
    quick.fit(pl.DataFrame({"mass": [1.0, 2.0, 4.0], "species": [3.0, 1.0, 2.0]}))
    with pytest.raises(ValueError, match="X, column 'species': holds text"):
        quick.score_samples(pl.DataFrame({"mass": [1.0, 2.0], "species": ["a", "b"]}))


@pytest.mark.parametrize("call", ["fit", "partial_fit", "score_samples", "transform"])
def test_a_bad_cell_is_placed_by_its_python_indices(quick, table, call):
    bad = table.copy()
    bad[17, 2] = np.inf
    with pytest.raises(ValueError, match=r"X, row index 17, column index 2\b"):
        getattr(quick.fit(table), call)(bad)
    with pytest.raises(ValueError, match='X, row index 17, column "column 3"'):
        getattr(quick.fit(FRAMES["pandas"](table)), call)(FRAMES["pandas"](bad))


def test_masked_and_null_cells_are_not_read_as_numbers(quick):
    mask = np.zeros(WHOLE.shape, bool)
    mask[4, 1] = True
    gappy = pd.DataFrame(WHOLE).astype("Int64").mask(mask)
    expected = quick.fit(WHOLE).score_samples(np.where(mask, np.nan, WHOLE))
    assert expected[4] != quick.score_samples(WHOLE)[4]
    for data in (np.ma.array(WHOLE, mask=mask), gappy):
        assert (quick.score_samples(data) == expected).all()


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (np.zeros((4, 2, 2)), "dim 3"),
        (np.zeros((4, 2), "M8[D]"), "dates"),
        ([[1.0, 2.0], [3.0]], "inhomogeneous"),
        (pd.DataFrame(np.eye(2), columns=["a", "a"]), "unique column names"),
    ],
)
def test_what_is_no_table_is_refused(quick, data, message):
    with pytest.raises(ValueError, match=message):
        quick.fit(data)


def test_a_result_too_large_for_memory_is_an_exception(quick, table):
    endless = np.broadcast_to(table[0], (10**16, 3))
    for call in (quick.fit(table).score_samples, quick.transform, quick.grad_log_density):
        with pytest.raises(MemoryError, match="does not fit in memory"):
            call(endless)


def test_a_failed_fit_leaves_the_last_one_whole(quick, table):
    expected = quick.fit(table).score(table)
    with pytest.raises(ValueError, match="row index 0"):
        quick.fit(pd.DataFrame({"a": [np.inf, 1.0, 2.0]}))
    assert quick.score(table) == expected


def test_a_library_warning_is_a_python_warning_at_the_callers_line(quick, table):
    with pytest.warns(realbm.ModelWarning, match=r"column index 3\b") as caught:
        quick.fit(np.c_[table, np.ones(len(table))])
    assert {warning.filename for warning in caught} == {__file__}
