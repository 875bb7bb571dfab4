"""`script`: ordinary Python on arrays, compiled with its loops and branches.

An interpreter walks the function's syntax tree on traced values. What is known is done at once.
A statement that depends on a traced value becomes a branch or a loop of the program, over the
variables that it assigns and the arrays that it writes to.
"""

from polyad._script.compiled import Script, script
from polyad._script.eager import eagerly

__all__ = ["Script", "eagerly", "script"]
