"""Lists the public API, an item a line: `python scripts/list_api.py` rewrites the files in `api/`.

Rust's is read from rustdoc's pages, and Python's from the installed package.
"""

import html
import inspect
import json
import os
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

ROOT = Path(__file__).parent.parent
# Implementations that follow from a type's fields, or that every type has.
IMPLIED = re.compile(r'<h2 id="blanket-implementations".*', re.DOTALL)
# The methods of the type that it dereferences to, which that type lists.
INHERITED = re.compile(r'<h2 id="deref-methods.*?(?=<h2 id="trait-implementations")', re.DOTALL)
AUTOMATIC = re.compile(
    r"impl.* !?(Freeze|RefUnwindSafe|Unpin|UnsafeUnpin|UnwindSafe|StructuralPartialEq) for "
)
# What PyO3 or the version of Python decides.
INCIDENTAL = re.compile(r".*\.__(new|(release_)?buffer)__|.*\.Port\.__[lg][te]__")


def plain(markup: str) -> str:
    markup = re.sub(r"<summary.*?</summary>|<a [^>]*notable[^>]*>.*?</a>", "", markup)
    text = " ".join(html.unescape(re.sub(r"<[^>]*>", "", markup.replace("<div", " <div"))).split())
    return re.sub(r",? \)", ")", text.replace("( ", "(")).removesuffix(",")


def rust() -> Iterator[str]:
    # With other packages or features than `scripts/test` names, cargo would check it all again.
    command = "cargo doc --workspace --all-features --no-deps".split()
    subprocess.run(command, cwd=ROOT, env=os.environ | {"RUSTDOCFLAGS": "-D warnings"}, check=True)
    metadata = subprocess.check_output(
        "cargo metadata --no-deps --format-version 1".split(), cwd=ROOT
    )
    pages = Path(json.loads(metadata)["target_directory"]) / "doc/polyad"
    for link in sorted(
        re.findall(r'<li><a href="([^"#]+\.html)">', (pages / "all.html").read_text("utf-8"))
    ):
        path = re.sub(r"\w+\.(\w+)\.html", r"\1", link).replace("/", "::")
        if link.startswith("prelude/") or re.fullmatch(r"struct\.(Complex|b?f16)\.html", link):
            yield f"{path}: re-export"
            continue
        page = INHERITED.sub("", IMPLIED.sub("", (pages / link).read_text("utf-8")))
        declaration = re.findall(r'<pre class="rust item-decl">(.*?)</pre>', page, re.DOTALL)[0]
        yield f"{path}: {'macro' if 'macro.' in link else plain(declaration)}"
        headers = map(
            plain, re.findall(r'<h[34] class="code-header">(.*?)</h[34]>', page, re.DOTALL)
        )
        members = {
            x for x in headers if x.startswith("pub ") or (" for " in x and not AUTOMATIC.match(x))
        }
        yield from (f"{path}: {member}" for member in sorted(members))


def members(item: object) -> set[str]:
    """What it defines, with what a class takes from a hidden base of its own name."""
    bases = getattr(item, "__mro__", [item])
    return {name for base in bases if base.__name__ == bases[0].__name__ for name in vars(base)}


def described(path: str, item: object) -> Iterator[str]:
    try:
        signature = inspect.signature(item)  # type: ignore[arg-type]
    except (TypeError, ValueError):
        yield path
    else:
        bare = [each.replace(annotation=each.empty) for each in signature.parameters.values()]
        yield f"{path}{inspect.Signature(bare)}"
    is_ours = str(getattr(item, "__module__", "")).startswith("polyad")
    if isinstance(item, ModuleType) or (isinstance(item, type) and is_ours):
        own = dir(item) if path == "polyad" else getattr(item, "__all__", None) or members(item)
        for name in sorted(own):
            member = getattr(item, name)
            is_protocol = isinstance(item, type) and name.endswith("__") and callable(member)
            is_public = not name.startswith("_") or is_protocol or name.startswith("__array")
            if is_public and not INCIDENTAL.fullmatch(f"{path}.{name}"):
                yield from described(f"{path}.{name}", member)


def python() -> Iterator[str]:
    import polyad._results
    import polyad.matx

    yield from described("polyad", polyad)
    yield "polyad.__version__"
    # These types have no public name, but what functions return has their fields.
    for name, result in vars(polyad._results).items():
        if hasattr(result, "_fields"):
            yield f"returned {name}: {', '.join(result._fields)}"
    for result in polyad.finfo("float32"), polyad.iinfo("int8"), polyad.zeros(0).flags:
        fields = [name for name in dir(result) if not name.startswith("_")]
        yield f"returned {type(result).__name__}: {', '.join(fields)}"


LISTINGS = {ROOT / "api/python.txt": python, ROOT / "api/rust.txt": rust}

if __name__ == "__main__":
    for file, lines in LISTINGS.items():
        file.write_text("\n".join(lines()) + "\n", "utf-8")
