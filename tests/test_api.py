"""The public API is a promise, so a change to it must show in `api/`."""

import runpy
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.above_kernels
LISTINGS = runpy.run_path(Path(__file__).parent.parent / "scripts/list_api.py")["LISTINGS"]


@pytest.mark.skipif(
    sys.version_info >= (3, 12), reason="each Python describes types in its own way"
)
@pytest.mark.parametrize("file", LISTINGS, ids=lambda file: file.stem)
def test_the_listing_is_up_to_date(file):
    listed, found = set(file.read_text("utf-8").splitlines()), set(LISTINGS[file]())
    assert sorted(listed - found) == [], "removing or changing these would break programs"
    assert sorted(found - listed) == [], "list these with `python scripts/list_api.py`"
