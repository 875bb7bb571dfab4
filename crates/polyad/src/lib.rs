//! N-dimensional arrays with NumPy's answers, faster.
