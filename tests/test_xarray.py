"""xarray keeps polyad's arrays inside its own, and gets what it gets with NumPy's."""

import numpy as np
import polyad as pa
import pytest
import xarray as xr
from clients import DIGITS, LABELS, assert_ours

WITH_GAPS = np.where(DIGITS == 16, np.nan, DIGITS)[:300].reshape(-1, 8, 8)
CALLS = {
    "arithmetic": lambda x: np.sqrt(2 * x + x.mean("image")) / (1 + x.isel(row=3)),
    "sum": lambda x: x.sum(["row", "column"], min_count=60),
    "mean": lambda x: x.mean(),
    "std": lambda x: x.std("image", ddof=1),
    "extremes": lambda x: x.max("row") - x.min("row"),
    "argmax": lambda x: x.argmax("image"),
    "median": lambda x: x.median("image"),
    "quantile": lambda x: x.quantile([0.1, 0.75], "image"),
    "count": lambda x: x.count("row"),
    "cumsum": lambda x: x.cumsum("column"),
    "group means": lambda x: x.groupby("digit").mean(),
    "group anomalies": lambda x: x.groupby("digit") - x.groupby("digit").mean(),
    "group maps": lambda x: x.groupby("digit").map(lambda group: group / group.max()),
    "rolling mean": lambda x: x.rolling(image=5, center=True, min_periods=2).mean(),
    "rolling std": lambda x: x.rolling(row=3, column=2).std(),
    "windows": lambda x: x.rolling(image=4).construct("window"),
    "weighted mean": lambda x: x.weighted(x.isel(image=0, row=3, drop=True) + 1).mean("column"),
    "weighted std": lambda x: x.weighted(x.fillna(0) + 1).std("image"),
    "coarsen": lambda x: x.coarsen(row=2, column=2).mean(),
    "dot": lambda x: xr.dot(x.fillna(0), x.fillna(1), dim="row"),
    "where": lambda x: x.where(x > 3, -1).clip(max=9).round(),
    "shift": lambda x: x.shift(row=1).roll(column=2).diff("image"),
    "selection": lambda x: x.isel(image=[5, 1, 5]).sortby("digit").transpose("row", ...),
    "concat": lambda x: xr.concat([x, x + 1], "copy").stack(pixel=["row", "column"]),
    "pad": lambda x: x.pad(row=1, mode="edge").astype("float32"),
    "dropna": lambda x: x.dropna("image"),
}


@pytest.mark.parametrize("name", CALLS)
def test_a_call(name):
    def result(data):
        coords = {"digit": ("image", LABELS[: len(data)])}
        return CALLS[name](xr.DataArray(data, coords, ("image", "row", "column")))

    got, want = result(pa.asarray(WITH_GAPS)), result(WITH_GAPS)
    assert got.dims == want.dims
    assert_ours(got.data, want.data)
