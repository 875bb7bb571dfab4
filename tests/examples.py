"""Running the Rust examples."""

import os
import subprocess
from pathlib import Path

EXAMPLES = Path(__file__).parent.parent / "crates/polyad/examples"


def run(name, *arguments, **environment):
    command = ["cargo", "run", "--quiet", "--example", name, "--", *map(str, arguments)]
    environment = {**os.environ, **environment}
    return subprocess.run(
        command, cwd=EXAMPLES, env=environment, capture_output=True, text=True, check=False
    )
