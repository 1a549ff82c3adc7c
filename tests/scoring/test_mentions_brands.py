import pytest

from askagain.errors import AskAgainError
from askagain.scoring.brands import Brand, read_brands

TWO = (Brand("Acme"), Brand("Globex"))


@pytest.mark.parametrize(
    "given", [" Acme, Globex,", ["Acme", Brand("Globex")], [{"name": "Acme"}, "Globex"], {"Acme": [], "Globex": None}]
)
def test_plain_names(given):
    assert read_brands(given) == TWO


def test_a_single_alias_is_not_split_into_letters():
    assert read_brands({"Acme": "Acme Co", "Globex": {"domains": "globex.com"}}) == (
        Brand("Acme", aliases=("Acme Co",)),
        Brand("Globex", domains=("globex.com",)),
    )


def test_a_list_too_long_to_be_a_path():
    assert len(read_brands(",".join(f"Brand{number}" for number in range(1000)))) == 1000


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("study.toml", 'brands = ["Acme", "Globex"]\nrepeats = 2\n[[models]]\nname = "local"', TWO),
        (
            "study.toml",
            '[[brands]]\nname = "A1"\naliases = ["B2"]\nexclusions = ["A1 road"]\ndomains = ["a1.net"]',
            (Brand("A1", ("B2",), ("A1 road",), ("a1.net",)),),
        ),
        ("brands.txt", "\ufeffAcme\r\n\r\n# rivals\r\nGlobex\r\n", TWO),
        ("brands.csv", 'Our rivals,\n,\nSector, Brand\nTools,"Acme"\nOil,Globex\n', TWO),
        ("brands.csv", '"Acme, Inc.",\nTotal,\n', (Brand("Acme, Inc."), Brand("Total"))),
        ("brands.csv", "sep=;\nname;aliases\nA1;B2, C3\n", (Brand("A1", ("B2", "C3")),)),
        ("brands.txt", "Brands\nAcme\nGlobex", TWO),
        ("brands", "Acme, Inc.", (Brand("Acme, Inc."),)),
    ],
)
def test_files(name, content, expected, tmp_path):
    (tmp_path / name).write_bytes(content.encode())
    assert read_brands(tmp_path / name) == read_brands(str(tmp_path / name)) == expected


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (" , ", "is empty"),
        (["Acme", "!"], "no letter or digit"),
        ([3], "must be text"),
        (None, "Cannot read brands"),
        ("Škoda,skoda", "listed twice"),
        ({"Acme": ["AC"], "Globex": ["ac"]}, "names both 'Acme' and 'Globex'"),
        ([{"name": "Acme", "alias": []}], "Did you mean 'aliases'"),
        ([{"aliases": ["Acme"]}], "has no name"),
        ([{"name": "Apple", "exclusions": ["apple"]}], "hide every mention"),
        ("absent.toml", "Cannot open"),
        ("brands.json", "Use a .toml"),
    ],
)
def test_mistakes(given, message):
    with pytest.raises(AskAgainError, match=message):
        read_brands(given)


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"brands = [", "not valid TOML"), (b"repeats = 2", "no brands"), (b"brands = []", "empty"), (b"\x8a", "UTF-8")],
)
def test_mistakes_in_a_file_name_it(content, message, tmp_path):
    (tmp_path / "study.toml").write_bytes(content)
    with pytest.raises(AskAgainError, match=rf"study\.toml.*{message}"):
        read_brands(tmp_path / "study.toml")
