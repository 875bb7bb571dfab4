"""Running code in a process of its own, for what could crash, hang or change the interpreter."""

import os
import subprocess
import sys
import textwrap

PRELUDE = "import os, sys, threading\nimport numpy as np, polyad as pa\n"


def run_alone(code, **environment):
    """What `code` prints. It must end well, and within a minute."""
    done = subprocess.run(
        [sys.executable, "-c", PRELUDE + textwrap.dedent(code)],
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert done.returncode == 0, f"status {done.returncode}: {done.stderr[-2000:]}"
    return done.stdout
