"""scikit-learn, SciPy and einops compute on polyad's arrays, and give what they give on NumPy's."""

import einops.array_api as einops
import polyad as pa
import pytest
import sklearn
from clients import DIGITS, LABELS, assert_ours
from scipy import fft, signal, special, stats
from sklearn import metrics, preprocessing
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge, RidgeCV
from sklearn.model_selection import train_test_split


def both(work, *arrays):
    with sklearn.config_context(array_api_dispatch=True):
        return work(*map(pa.asarray, arrays)), work(*arrays)


@pytest.mark.parametrize(
    "transformer",
    [
        PCA(10, svd_solver="full"),
        PCA(10, svd_solver="covariance_eigh", whiten=True),
        PCA(10, svd_solver="randomized", power_iteration_normalizer="QR", random_state=0),
        LinearDiscriminantAnalysis(),
        preprocessing.StandardScaler(),
        preprocessing.MinMaxScaler(),
        preprocessing.MaxAbsScaler(),
        preprocessing.Normalizer(),
        preprocessing.Binarizer(threshold=8),
    ],
    ids=repr,
)
@pytest.mark.parametrize(("dtype", "tolerance"), [("float64", 1e-8), ("float32", 2e-3)])
def test_a_transformer(transformer, dtype, tolerance):
    def transformed(x, y):
        result = sklearn.clone(transformer).fit(x, y).transform(x)
        # A discriminant's sign is arbitrary.
        return abs(result) if isinstance(transformer, LinearDiscriminantAnalysis) else result

    assert_ours(*both(transformed, DIGITS.astype(dtype), LABELS), tolerance)


@pytest.mark.parametrize(
    "model", [Ridge(solver="svd"), RidgeCV(), LinearDiscriminantAnalysis()], ids=repr
)
def test_a_predictor(model):
    def predicted(x, y):
        x, unseen, y, answers = train_test_split(x, y, random_state=0)
        fitted = sklearn.clone(model).fit(x, y)
        return fitted.coef_, fitted.predict(unseen), round(fitted.score(unseen, answers), 9)

    labels = LABELS if sklearn.base.is_classifier(model) else LABELS.astype(float)
    assert_ours(*both(predicted, DIGITS, labels), 1e-7)


VARYING = DIGITS[:, 18:22]
CALLS = {
    "cosine similarity": lambda x: metrics.pairwise.cosine_similarity(x[:50] + 1),
    "rbf kernel": lambda x: metrics.pairwise.rbf_kernel(x[:50]),
    "describe": lambda x: (stats.describe(x).mean, stats.describe(x).kurtosis),
    "skew": stats.skew,
    "zscore": stats.zscore,
    "entropy": stats.entropy,
    "sem": stats.sem,
    "gmean": lambda x: stats.gmean(x + 1),
    "t test": lambda x: tuple(stats.ttest_ind(x[:900], x[900:])),
    "pearson": lambda x: tuple(stats.pearsonr(x[:, 0], x[:, 1])),
    "pearson of a constant": lambda x: tuple(stats.pearsonr(x[:, 0], x[:, 1] * 0)),
    "t test of vectors": lambda x: tuple(stats.ttest_ind(x[:900, 0], x[900:, 0])),
    "moments of a vector": lambda x: (
        stats.skew(x[:, 0]),
        stats.kurtosis(x[:, 0]),
        stats.sem(x[:, 0]),
    ),
    "logsumexp of all": special.logsumexp,
    "gammaln of a scalar": lambda x: special.gammaln(x.mean()),
    "ranks": lambda x: stats.rankdata(x[:, 0]),
    "quantile": lambda x: stats.quantile(x, 0.3),
    "logsumexp": lambda x: special.logsumexp(x, axis=1),
    "softmax": lambda x: special.softmax(x, axis=1),
    "gammaln": lambda x: special.gammaln(x + 1),
    "fft": lambda x: fft.fft(x + 0j, axis=0),
    "real fft and back": lambda x: fft.irfft(fft.rfft(x, axis=0), len(x), axis=0),
    "fftn": lambda x: fft.fftshift(fft.fftn(x + 0j)),
    "dct": fft.dct,
    "fftconvolve": lambda x: signal.fftconvolve(x, x[:9], "same"),
    "correlate": lambda x: signal.correlate(x[:, 0], x[:30, 1]),
    "hilbert": lambda x: signal.hilbert(x[:, 0]),
    "resample": lambda x: signal.resample(x, 300),
    "detrend": lambda x: signal.detrend(x, axis=0),
    "lfilter": lambda x: signal.lfilter(x[0], x[1] + 30, x[:, 0]),
    "rearrange": lambda x: einops.rearrange(x, "(a b) (c d) -> d a (c b)", b=3, d=2),
    "reduce": lambda x: einops.reduce(x, "(a b) c -> c a", "mean", b=3),
    "repeat": lambda x: einops.repeat(x, "a b -> a n b", n=2),
    "pack": lambda x: einops.pack([x, x[:, 0]], "a *")[0],
}


@pytest.mark.parametrize("name", CALLS)
def test_a_function(name):
    assert_ours(*both(CALLS[name], VARYING))
