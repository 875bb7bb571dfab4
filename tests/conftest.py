import os

# SciPy reads this as it is imported, and scikit-learn's dispatch needs it.
os.environ["SCIPY_ARRAY_API"] = "1"
