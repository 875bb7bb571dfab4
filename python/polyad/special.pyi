from polyad._native import Array, ufunc
from polyad._typing import ArrayLike, Axes, Out

betaln: ufunc[Array]
digamma: ufunc[Array]
erf: ufunc[Array]
erfc: ufunc[Array]
erfinv: ufunc[Array]
expit: ufunc[Array]
gammaln: ufunc[Array]
log_expit: ufunc[Array]
log_ndtr: ufunc[Array]
logit: ufunc[Array]
ndtr: ufunc[Array]
xlogy: ufunc[Array]

def logsumexp(
    x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False, out: Out = None
) -> Array: ...
def softmax(x: ArrayLike, axis: Axes = None) -> Array: ...
def log_softmax(x: ArrayLike, axis: Axes = None) -> Array: ...
