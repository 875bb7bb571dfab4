from polyad.lib import stride_tricks as stride_tricks
