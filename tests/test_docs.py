"""The manual's Python examples run. `cargo test` runs its Rust examples."""

import re
from pathlib import Path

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
