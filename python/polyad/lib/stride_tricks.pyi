from polyad._native import as_strided as as_strided
from polyad._native import sliding_window_view as sliding_window_view
