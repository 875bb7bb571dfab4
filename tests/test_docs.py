"""The manual's Python examples run. `cargo test` runs its Rust examples."""

import functools
import re
from pathlib import Path

import polyad as pa
import pytest

ROOT = Path(__file__).parent.parent
PAGES = {
    page.relative_to(ROOT).as_posix(): page.read_text(encoding="utf-8")
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
}


def python_examples():
    for name, text in PAGES.items():
        for block in re.finditer(r"^```python\n(.*?)^```$", text, re.MULTILINE | re.DOTALL):
            line = text.count("\n", 0, block.start(1))
            # The padding makes a traceback give the page's own line numbers.
            yield pytest.param(name, "\n" * line + block[1], id=f"{name}:{line}")


@pytest.mark.parametrize(("page", "source"), list(python_examples()))
def test_the_examples_own_assertions_hold(page, source, tmp_path, monkeypatch):
    assert "assert " in source
    monkeypatch.chdir(tmp_path)
    exec(compile(source, ROOT / page, "exec"), {})


def test_cargo_knows_every_page_with_a_rust_example():
    listed = (ROOT / "crates/polyad/src/manual.rs").read_text(encoding="utf-8")
    missing = [name for name, text in PAGES.items() if "```rust" in text and name not in listed]
    assert missing == []


def test_the_readme_links_to_every_page():
    assert [name for name in PAGES if f"({name})" not in PAGES["README.md"]] == ["README.md"]


def names_offered(page):
    """The names in the second column of the page's tables, but for those about Rust."""
    for table in re.findall(r"^(?:\|.*\n)+", PAGES[page], re.MULTILINE):
        heading, *rows = (line.split("|")[2] for line in table.splitlines())
        if "Rust" not in heading:
            yield from re.findall(r"`(\w+(?:\.\w+)*)`", " ".join(rows))


@pytest.mark.parametrize("page", ["docs/migrating.md", "docs/nd4j.md"])
def test_what_the_guides_offer_exists(page):
    known = {
        **{name: getattr(pa, name) for name in dir(pa)},
        "x": pa.ones((1, 1)),
        "a": pa.sparse.eye_array(1),
        "rng": pa.random.default_rng(0),
    }
    names = set(names_offered(page)) - {"axis", "ord"}
    assert len(names) > 30
    for name in names:
        owner, *path = name.split(".")
        functools.reduce(getattr, path, known[owner])
