"""What editors and notebooks show."""

import inspect
from xml.etree import ElementTree

import polyad as pa
import polyad.matx


def public_members():
    for name in dir(pa):
        getattr(pa, name)  # Some are imported at their first use.
    spaces = [pa, pa.lib.stride_tricks, polyad.matx.array]
    spaces += [x for name, x in vars(pa).items() if inspect.ismodule(x) and name[0] != "_"]
    for space in spaces:
        for name, member in vars(space).items():
            if name[0] != "_" and (getattr(member, "__module__", "") or "").startswith("polyad"):
                yield f"{space.__name__}.{name}", member
                if inspect.isclass(member):
                    spaces.append(member)
            elif (
                name[0] != "_"
                and inspect.isclass(space)
                and (callable(member) or inspect.isgetsetdescriptor(member))
            ):
                yield f"{space.__name__}.{name}", member


def test_everything_public_has_a_docstring():
    members = dict(public_members())
    assert len(members) > 400
    assert [name for name, member in members.items() if not member.__doc__] == []


def cells(x):
    table = ElementTree.fromstring(x._repr_html_())
    return table.findtext("caption"), [[cell.text for cell in row] for row in table.iter("tr")]


def test_a_notebook_shows_a_table_by_the_print_options():
    with pa.printoptions(precision=2):
        caption, rows = cells(pa.asarray([[1 / 3, -2.0], [pa.nan, 4.5]]))
    assert "float64, shape (2, 2)" in caption
    assert rows == [[None, "0", "1"], ["0", "0.33", "-2."], ["1", "nan", "4.5"]]


def test_a_large_table_shows_its_corners():
    caption, rows = cells(pa.broadcast_to(pa.arange(1000), (5, 10**9, 1000)))
    assert "at [0, :, :]" in caption and len(rows) == 14
    assert rows[-1][0] == "999999999" and rows[-1][6:9] == ["5", "…", "994"]


def test_what_is_no_table_is_left_to_plain_text():
    released = pa.ones(3)
    released.release()
    assert [x._repr_html_() for x in (released, pa.ones(()), pa.ones((0, 3)))] == [None] * 3
