"""Synthetic copies keep a table's types, decimals, ranges, gaps and rules, and `compare` judges them."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest

import realbm

ROWS = 2000


def brief(**settings):
    return realbm.MeanCovarianceRBM(n_updates=600, **settings)


@pytest.fixture(scope="module")
def accounts():
    rng = np.random.default_rng(0)
    start = pd.Timestamp("2021-01-01") + pd.to_timedelta(rng.integers(0, 900, ROWS), "D")
    gross, has_loan = rng.lognormal(4, 0.6, ROWS).round(2), rng.integers(2, size=ROWS)
    internet = rng.choice(["none", "cable", "fibre"], ROWS, p=[0.2, 0.5, 0.3])
    gain = np.where(rng.random(ROWS) < 0.85, 0, rng.lognormal(8, 1, ROWS).clip(1, 60_000).round())
    tax, fee = rng.gamma(3, 2, (2, ROWS)).round(2)
    return pd.DataFrame(
        {
            "customer_id": [f"ID{number:06}" for number in rng.permutation(ROWS)],
            "name": [f"Surname{number}" for number in rng.integers(300, size=ROWS)],
            "start": start,
            "end": start + pd.to_timedelta(rng.exponential(30, ROWS).astype(int), "D"),
            "gross": gross,
            "net": (gross * rng.beta(12, 1, ROWS)).round(2),
            "degrees": rng.normal(15, 6, ROWS).round(1),
            "has_loan": has_loan,
            "balance": np.where(has_loan == 1, rng.lognormal(7, 1, ROWS).round(2), np.nan),
            "gain": np.where(rng.random(ROWS) < 0.005, 99_999, gain).astype(int),
            "percent": (100 * rng.beta(8, 0.7, ROWS)).round(3),
            "internet": pd.Categorical(internet),
            "streaming": np.where(internet == "none", "no internet", rng.choice(["yes", "no"], ROWS)),
            "tenure": np.where(rng.random(ROWS) < 0.085, 1, rng.integers(2, 73, ROWS)),
            "active": rng.random(ROWS) < np.where(internet == "fibre", 0.9, 0.3),
            "tax": tax,
            "fee": fee,
            "total": (tax + fee).round(2),
        }
    )


@pytest.fixture(scope="module")
def copy(accounts):
    return realbm.synthesize(accounts, random_state=0, model=brief())


def test_a_copy_has_the_columns_types_decimals_and_ranges(accounts, copy):
    assert copy.shape == accounts.shape
    pd.testing.assert_series_equal(copy.dtypes, accounts.dtypes)
    for name, decimals in {
        "gross": 2,
        "net": 2,
        "degrees": 1,
        "balance": 2,
        "percent": 3,
        "total": 2,
    }.items():
        known = copy[name].dropna()
        assert (known == known.round(decimals)).all()
        assert (known != known.round(decimals - 1)).any()
    for name in accounts.select_dtypes(["number", "datetime"]):
        assert accounts[name].min() <= copy[name].min() <= copy[name].max() <= accounts[name].max(), name
    assert (copy["start"] == copy["start"].dt.normalize()).all()


def test_a_copy_keeps_the_rules_and_the_gaps(copy):
    assert (copy["end"] >= copy["start"]).all()
    assert (copy["net"] <= copy["gross"]).all()
    assert np.abs(copy["tax"] + copy["fee"] - copy["total"]).max() < 1e-9
    assert (copy["balance"].isna() == (copy["has_loan"] == 0)).all()
    assert ((copy["internet"] == "none") == (copy["streaming"] == "no internet")).all()
    assert copy.drop(columns="balance").notna().all().all()


def test_piles_and_what_goes_with_what_keep_their_shares(accounts, copy):
    for name, value in [("gain", 0), ("gain", 99_999), ("tenure", 1), ("has_loan", 1), ("internet", "none")]:
        share = (accounts[name] == value).mean()
        assert abs((copy[name] == value).mean() - share) < 3 * np.sqrt(share * (1 - share) / ROWS)
    real, made = (table.groupby("internet", observed=True)["active"].mean() for table in (accounts, copy))
    assert np.abs(real - made).max() < 4 * np.sqrt(2 * 0.25 / (0.2 * ROWS))


def test_neither_a_copy_nor_a_model_repeats_an_identifier_or_a_name(accounts, copy, tmp_path):
    assert copy["customer_id"].is_unique
    for name in ("customer_id", "name"):
        assert not set(copy[name]) & set(accounts[name])
    categorical = accounts.astype({"customer_id": "category", "name": "category"})
    made = realbm.synthesize(categorical, 5, random_state=0, model=realbm.GaussianRBM(n_updates=20))
    model = realbm.GaussianRBM(n_updates=20, random_state=0).fit(categorical)
    model.save(tmp_path / "model")
    for stored in ((tmp_path / "model").read_bytes(), pickle.dumps(model), pickle.dumps(made)):
        assert b"fibre" in stored
        assert b"ID00" not in stored
        assert b"Surname" not in stored


def test_filled_cells_keep_the_rules_too(accounts):
    names = ["end", "net", "streaming", "total"]
    holed = accounts[:600].drop(columns="balance")
    holed[names] = holed[names].mask(np.random.default_rng(1).random((600, 4)) < 0.15)
    model = brief(random_state=0).fit(holed)
    with pytest.warns(realbm.ModelWarning, match="break a rule"):
        model.sample(given={"start": "2023-01-01", "end": "2022-01-01"})
    for filled in (model.impute(holed), *model.impute_draws(holed, 2)):
        assert filled.notna().all().all()
        assert (filled["end"] >= filled["start"]).all()
        assert (filled["net"] <= filled["gross"]).all()
        assert np.abs(filled["tax"] + filled["fee"] - filled["total"]).max() < 1e-9
        assert ((filled["internet"] == "none") == (filled["streaming"] == "no internet")).all()


def test_a_polars_frame_gives_one_with_its_schema():
    table = pl.from_pandas(realbm.example_table()).with_columns(
        pl.col("joined").str.to_date(), pl.col("age").cast(pl.Int32), pl.col("plan").cast(pl.Categorical)
    )
    made = realbm.synthesize(table, 300, random_state=0, model=realbm.GaussianRBM(n_updates=50))
    assert made.schema == table.schema
    assert len(made) == 300
    assert made["age"].null_count() > 0


def test_compare_tells_a_fair_copy_from_a_shuffled_one_and_from_the_rows_themselves():
    table = realbm.example_table()
    real, holdout, fresh = table[:330], table[330:660], table[660:990]
    rng = np.random.default_rng(0)
    shuffled = fresh.apply(lambda column: rng.permutation(column))
    nudged = real.assign(monthly=real["monthly"] + 0.01)
    fair, loose, same, near = (
        realbm.compare(real, each, holdout) for each in (fresh, shuffled, real, nudged)
    )
    # The standard errors are about 0.025 for an AUC, and 0.04 for the share.
    assert abs(fair["detection"] - 0.5) < 0.1
    assert abs(fair["nearer"] - 0.5) < 0.15
    assert fair["copies"] == 0
    assert loose["detection"] > 0.75
    assert loose["shape"] == pytest.approx(fair["shape"])
    assert same["copies"] == 1
    assert same["shape"] < 1e-9
    assert near["copies"] == 0
    assert near["nearer"] > 0.95
    assert realbm.compare(real, fresh)["nearer"] is None


def test_the_page_of_a_comparison_keeps_levels_as_text(tmp_path):
    table = realbm.example_table().replace({"south": "<script>a</script>"}).rename(columns={"age": "<b>"})
    realbm.compare(table[:500], table[500:], report=tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    assert "&lt;script&gt;" in page
    assert "<script>a" not in page
    assert "<b></" not in page
    assert "privacy guarantee" in page


def test_a_small_table_is_not_learned_by_heart():
    table = realbm.example_table()
    real, holdout = table[:200], table[200:400]
    found = realbm.compare(real, realbm.synthesize(real, 1000, random_state=0), holdout)
    # The 400 real rows set the error of the share, which is about 0.03.
    assert found["copies"] == 0
    assert found["nearer"] < 0.62


def quick_copy(table, count=None):
    return realbm.synthesize(table, count, random_state=0, model=realbm.GaussianRBM(n_updates=50))


def test_names_are_made_up_when_they_are_few_or_repeat():
    rng = np.random.default_rng(0)
    people = rng.integers(8, size=300)
    table = pd.DataFrame(
        {
            "x": rng.normal(size=300),
            "doctor_name": [f"Ann Secret{each}" for each in people],
            "sent_to": [f"secret{each}@example.org" for each in people],
            "patient": [f"secret{each}" for each in rng.integers(30, size=300)],
            "notes": [f"call secret{row}" if row < 7 else None for row in range(300)],
            "userid": rng.integers(200, 250, 300).astype("uint8"),
            "class_name": rng.choice(["first", "second"], 300),
        }
    )
    for source in (table, table[:8].drop(columns="userid")):
        made = quick_copy(source)
        assert "secret" not in made.to_csv().lower()
        assert set(made["class_name"]) == {"first", "second"}
    assert quick_copy(table)["userid"].min() >= 250


def test_a_few_rows_keep_close_columns_close_and_prices_on_their_steps():
    rng = np.random.default_rng(0)
    start = rng.integers(10_000, size=1500)
    prices = rng.lognormal(7, 1.5, 1500).round() + 0.99
    table = pd.DataFrame(
        {"start": start, "end": start + rng.integers(50, size=1500), "price": prices.round(2)}
    )
    few = realbm.synthesize(table, 10, random_state=0, model=brief())
    assert len(few) == 10
    assert (few["end"] - few["start"]).between(0, 200).all()
    assert np.allclose(quick_copy(table)["price"] % 1, 0.99)


def test_shuffled_columns_are_detected_without_a_holdout():
    rng = np.random.default_rng(0)
    real = rng.normal(size=(1000, 8))
    real[:, 1] += 1.5 * real[:, 0]
    # The best possible is about 0.8, and the standard error 0.013.
    assert realbm.compare(real, rng.permuted(real, axis=0))["detection"] > 0.65
    assert realbm.compare(real[:500], real[500:])["detection"] < 0.58
