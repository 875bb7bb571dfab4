"""Values of other libraries in polyad's functions, and polyad's arrays in those libraries."""

import inspect
import io
import pickle
import re

import matplotlib.figure
import numpy as np
import pandas as pd
import polyad as pa
import pytest
import scipy
import sklearn
import xarray

MASKED = np.ma.array([[1.0, 100.0], [-4.0, 9.0]], mask=[[0, 1], [0, 0]])
SERIES = pd.Series([1.0, None, -4.0, 9.0], index=[3, 1, 2, 0])
FRAME = pd.DataFrame({"a": [1.0, None], "b": [-4.0, 9.0]}, index=["x", "y"])
CALLS = """sum(x); mean(x, axis=0); std(x, ddof=1); var(x); prod(x); min(x); amax(a=x); any(x)
all(x); cumsum(x); round(x, 1); clip(x, 0, 2); squeeze(x); fix(x)
isposinf(x); sqrt(x); isnan(x); abs(x)
maximum(x, 2); add(ones(x.shape), x); ones(x.shape) * x; x - ones(x.shape); ones(x.shape) < x
sum(ones(3)) * x; deg2rad(x)""".replace("\n", ";").split(";")


@pytest.mark.parametrize("x", [MASKED, SERIES, FRAME, xarray.DataArray(SERIES)], ids=type)
@pytest.mark.parametrize("source", CALLS)
def test_a_value_keeps_its_own_rules(source, x):
    def run(xp):
        names = {name: getattr(xp, name) for name in code.co_names if name not in ("x", "shape")}
        return eval(code, names | {"x": x})

    code = compile(source.strip(), source, "eval")
    got, want = run(pa), run(np)
    if isinstance(want, xarray.DataArray):
        xarray.testing.assert_identical(got.as_numpy(), want)
    else:
        assert (type(got), repr(got)) == (type(want), repr(want))


@pytest.mark.parametrize(
    "call",
    [
        lambda x: pa.linalg.norm(x),
        lambda x: pa.concatenate([x, x]),
        lambda x: pa.add.reduce(x),
        lambda x: pa.asanyarray(x),
        lambda x: pa.array(x, subok=True),
        lambda x: pa.special.erf(x),
        lambda x: pa.ones((2, 2)).__iadd__(x),
        lambda x: pa.ones((2, 2)).__setitem__(..., x),
    ],
)
def test_hidden_elements_are_never_computed_with(call):
    with pytest.raises(TypeError, match="filled"):
        call(MASKED)
    call(np.ma.array(MASKED.data))


def test_a_series_is_added_in_place():
    x = before = pa.zeros(2)
    x += pd.Series([1.0, 2.0])
    assert x is before and x.tolist() == [1, 2]


def test_pandas_copies_what_it_copies_of_numpys():
    x = pa.arange(2)
    series, index = pd.Series(x), pd.Index(x)
    x[0] = 9
    assert series[0] == index[0] == 0 and pa.flip(series)[0] == 0


def test_a_frame_of_several_dtypes_converts_to_the_one_asked_for():
    frame = pd.DataFrame({"a": [1.5, None], "b": [True, False]})
    for given in frame, frame.values:
        assert repr(pa.array(given, "float32")) == repr(np.array(given, "float32"))
        with pytest.raises(TypeError, match="object"):
            pa.array(given)


def test_scipys_sparse_arrays():
    x = scipy.sparse.csr_array([[0, -4.0], [2, 0]])
    assert (pa.sum(x), pa.mean(x, axis=0).tolist(), pa.abs(x).sum()) == (-2, [1, -2], 6)


ESTIMATORS = """cluster.KMeans(2, random_state=0); decomposition.NMF(2, random_state=0)
ensemble.RandomForestClassifier(3, random_state=0)
ensemble.GradientBoostingRegressor(random_state=0)
ensemble.AdaBoostClassifier(random_state=0)
ensemble.IsolationForest(n_estimators=3, random_state=0)
gaussian_process.GaussianProcessRegressor(); linear_model.Lasso(0.01); svm.SVC()
linear_model.LogisticRegression(); naive_bayes.MultinomialNB(); neighbors.KNeighborsClassifier()
neural_network.MLPClassifier(4, random_state=0); tree.DecisionTreeRegressor(random_state=0)
model_selection.GridSearchCV(linear_model.Ridge(), {"alpha": xp.logspace(-1, 1, 2)}, cv=2)
model_selection.RandomizedSearchCV(linear_model.Ridge(), {"alpha": xp.ones(10)}, cv=2)"""


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("dispatches", [False, True])
@pytest.mark.parametrize("source", ESTIMATORS.replace("\n", "; ").split("; "))
def test_an_estimator_takes_an_array(source, dispatches):
    def run(xp):
        x, y = abs(xp.sin(xp.arange(60.0))).reshape(20, 3), xp.arange(20) % 2
        modules = {name: getattr(sklearn, name) for name in re.findall(r"(\w+)\.[A-Z]", source)}
        with sklearn.config_context(array_api_dispatch=dispatches):
            fitted = eval(source, modules | {"xp": xp}).fit(x, y)
            return np.asarray((getattr(fitted, "predict", None) or fitted.transform)(x))

    np.testing.assert_allclose(run(pa), run(np), atol=1e-5)


def test_a_function_that_hands_over_is_an_ordinary_one():
    assert pickle.loads(pickle.dumps(pa.mean)) is pa.mean
    assert "axis" in inspect.signature(pa.mean).parameters and "average" in pa.mean.__doc__


def test_comparing_with_what_is_no_number():
    x = pa.arange(2)
    assert [(x == None).tolist(), (x != "a").tolist()] == [[False] * 2, [True] * 2]  # noqa: E711
    with pytest.raises(TypeError):
        assert x < None


USES = """
pd.DataFrame(m, columns=["a", "b"]); pd.Series(v, index=v > 0); pd.DataFrame({"v": v}).describe()
pd.Series(range(6))[v > 0]; pd.DataFrame(m).assign(v=v); pd.DataFrame(m).iloc[i]; pd.cut(v, 2).codes
pd.Series(v).groupby(i).mean(); pd.crosstab(i, i); pd.Index(i); pd.Series(v).where(v > 0, v[0])
pd.DataFrame(m)[v > 0]; pd.DataFrame(m).loc[v > 0, 1]; pd.DataFrame(m).groupby([i, v > 0]).sum()
pd.DataFrame(m).set_index(i).index; pd.DataFrame(m) - m.mean(0); pd.DataFrame(m).mul(v, axis=0)
pd.DataFrame(m) @ m.T; pd.Series(i).isin(i[:2]); pd.Series(v).reindex(i)
pd.DataFrame(m).mask(m > 0); pd.get_dummies(i); pd.Categorical(i).codes
pd.to_datetime(i, unit="D").day
pd.unique(i); pd.factorize(i)[0]; pd.DataFrame(m).merge(pd.DataFrame(m), left_on=i, right_on=i)
pd.DataFrame(m).drop(i[:2]); pd.qcut(v, 2).codes
pd.DataFrame(m).iloc[v > 0]; pd.DataFrame(m).iloc[i, i[:2]]; pd.Series(v).iloc[i[1]]; pd.isna(v)
scipy.special.expit(v); scipy.special.comb(9, i); scipy.stats.norm.cdf(v); scipy.stats.zscore(m)
scipy.stats.linregress(v, i).slope; scipy.stats.ttest_ind(v, i).pvalue; scipy.integrate.simpson(v)
scipy.integrate.solve_ivp(lambda t, y: -v * y, (0, 1), v).y; scipy.ndimage.gaussian_filter(m, 1)
scipy.optimize.minimize(lambda p: ((v - p) ** 2).sum(), v * 0).x.round(4); scipy.signal.detrend(v)
scipy.interpolate.CubicSpline((i + 1).cumsum(), v)(v); scipy.spatial.distance.cdist(m, m)
scipy.spatial.KDTree(m).query(m)[1]; scipy.linalg.expm(m.T @ m); np.array(list("abc"))[i]
np.where(v > 0, "up", "down"); np.ma.masked_less(v, 0).sum(); np.polynomial.Polynomial(v)(2)
np.testing.assert_equal(v, v); np.testing.assert_almost_equal(v, v)
np.testing.assert_allclose(v, v)
""".strip()


@pytest.mark.parametrize("source", USES.replace("\n", "; ").split("; "))
def test_an_array_goes_in_as_numpys_does(source):
    libraries = {"np": np, "pd": pd, "scipy": scipy}

    def run(xp):
        m = xp.sin(xp.arange(12.0)).reshape(6, 2)
        return eval(source, libraries | {"m": m, "v": m[:, 1], "i": xp.arange(6) % 3})

    got, want = np.asarray(run(pa)), np.asarray(run(np))
    if want.dtype.kind == "f":
        np.testing.assert_allclose(got, want, rtol=1e-9, atol=1e-12)
    else:
        np.testing.assert_array_equal(got, want)


def test_plots_are_the_same():
    def picture(xp):
        figure, file = matplotlib.figure.Figure((2, 2)), io.BytesIO()
        axes, v = figure.add_subplot(), xp.arange(4.0)
        m = v[:, None] * v
        axes.imshow(m)
        axes.contour(*xp.meshgrid(v, v), m)
        axes.quiver(v, v, m, m)
        axes.plot(v, m)
        axes.scatter(v, v, c=v, s=v * 9)
        axes.bar(v, v, yerr=v / 9)
        axes.hist(m, bins=v)
        axes.boxplot(m[:, :2])
        axes.fill_between(v, v, where=v > 0)
        axes.set(xticks=v, xlim=(v.min(), v.max()))
        figure.savefig(file, format="raw")
        return file.getvalue()

    assert picture(pa) == picture(np)
