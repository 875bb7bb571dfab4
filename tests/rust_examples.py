"""Running the Rust examples."""

import functools
import json
import os
import subprocess
from pathlib import Path

EXAMPLES = Path(__file__).parent.parent / "crates/polyad/examples"


@functools.cache
def executables():
    # With other packages or features than `scripts/test` names, cargo would build it all again.
    command = "cargo build --workspace --all-features --examples --message-format json".split()
    messages = map(json.loads, subprocess.check_output(command, cwd=EXAMPLES).splitlines())
    return {one["target"]["name"]: one["executable"] for one in messages if one.get("executable")}


def run(name, *arguments, **environment):
    command = [executables()[name], *map(str, arguments)]
    environment = {**os.environ, **environment}
    return subprocess.run(
        command, cwd=EXAMPLES, env=environment, capture_output=True, text=True, check=False
    )
