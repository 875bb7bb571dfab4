"""N-dimensional arrays with NumPy's answers, faster.

The namespace is the Array API standard's, with the everyday functions that NumPy adds to it.
"""

from math import e as e
from math import inf as inf
from math import nan as nan
from math import pi as pi

from polyad._inspection import __array_namespace_info__ as __array_namespace_info__
from polyad._inspection import finfo as finfo
from polyad._inspection import iinfo as iinfo
from polyad._inspection import isdtype as isdtype
from polyad._iteration import ndindex as ndindex
from polyad._native import *  # noqa: F403
from polyad._native import __version__ as __version__
from polyad._printing import printoptions as printoptions

__array_api_version__ = "2025.12"
newaxis = None
