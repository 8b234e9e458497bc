import csv

import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from rmt import read_table
from rmt.auditing.tables.sample import prepare
from rmt.errors import InputError

CLEAN = "y,x,g\n1.5,1200.25,Süd\n-3.5,,Nord\n2,4,Süd\n"
TABLE = {"y": [1.5, -3.5, 2], "x": [1200.25, None, 4], "g": ["Süd", "Nord", "Süd"]}
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def read(tmp_path):
    def read(content, name="data [1].csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / name, **options).to_dict(as_series=False)

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        EUROPEAN,
        EUROPEAN.replace("1200", "1.200"),
        EUROPEAN.replace("1200", "1\u00a0200"),
        "sep=;\n" + EUROPEAN,
        CLEAN.replace("1200.25", '"$1,200.25"'),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-32"),
        CLEAN.replace(",Süd", ', "Süd" '),
        CLEAN.replace(",,", ",.a,"),
        CLEAN.replace(",,", ",.B,"),
        CLEAN.replace(",", ", "),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",\r\n\r\n") + ",,,\n",
        CLEAN.replace(",,", ",#N/A,"),
        CLEAN.replace(",,", ",.,").replace(",", "  "),
        CLEAN.replace("-", "−"),
        "Survey of 2024\nExported by,Ann\n\n" + CLEAN,
    ],
)
def test_files_as_people_save_them(read, content):
    assert read(content) == TABLE


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("y;x\n1.234;1\n2.500;2\n", "--decimal"),
        ('y,x\n"1,234",1\n5,2\n', "--decimal"),
        (CLEAN.encode("cp1252"), "--encoding"),
        ("y\n1\n2\n", "--separator"),
        (CLEAN + "1,2\n", "line 5 has 2 cells"),
        (CLEAN + "1,2,5,Süd\n", "line 5 has 4 cells"),
        (CLEAN.replace("Nord", '"Nord'), "quotation mark"),
        (CLEAN.replace("Nord", "No\0rd"), "line 3 .* NUL"),
        (CLEAN + "0,1204.25,Total\n", "'Total'"),
        ("1.5,2\n3,4\n", "column names"),
        ("y,y\n1,2\n", "more than one column"),
        ("y,x\n", "no rows"),
        ("", "empty"),
    ],
)
def test_doubtful_files_get_a_message(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet", "a.dta"])
def test_a_file_of_another_kind_is_refused(read, name):
    with pytest.raises(InputError, match=name[1:]):
        read(CLEAN, name)


def test_options_settle_the_doubt(read):
    assert read("y;x\n1.234;1\n", decimal=",")["y"] == [1234]
    assert read("y;x\n1.234;1\n", decimal=".")["y"] == [1.234]
    assert read(CLEAN.encode("cp1252"), encoding="cp1252") == TABLE
    assert read(CLEAN.replace(",", ":"), separator=":") == TABLE


def test_quotation_marks(read):
    assert read('y,x\n1,"a,\n""b"""\n2,c\n')["x"] == ['a,\n"b"', "c"]
    assert read('y,x\n1,5" pipe\n2,c\n3,6" pipe\n')["x"] == ['5" pipe', "c", '6" pipe']
    assert read('y,x\n1,5" pipe\n2,"c,d"\n3,"A" grade\n')["x"] == ['5" pipe', "c,d", "A grade"]
    with pytest.raises(InputError, match="line 4 has 1 cells"):
        read('y,x\n1,"a\nb"\n2\n')


def test_names_are_never_patterns(read):
    assert read("^y$,*,^.*$\n1,a,NA\n2,b,3\n") == {
        "^y$": [1, 2],
        "*": ["a", "b"],
        "^.*$": [None, 3],
    }


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(st.text('ab",;\n', max_size=6), min_size=1, max_size=5), st.sampled_from(",;\t"))
def test_text_survives_the_csv_module(tmp_path_factory, texts, separator):
    rows = [(i, f"a{text}b") for i, text in enumerate(texts)]
    path = tmp_path_factory.mktemp("quotes") / "a.csv"
    with path.open("w", newline="") as file:
        csv.writer(file, delimiter=separator).writerows([("i", "text"), *rows])
    assert read_table(path).rows() == rows


def test_commas_in_every_line_are_not_the_separator(read):
    assert read("y;x\n1,5;2,25\n3,5;4,75") == {"y": [1.5, 3.5], "x": [2.25, 4.75]}


def test_semicolons_inside_cells_are_not_the_separator(read):
    assert read("y,x\n1,a;b\n2,b;c\n3,a;c") == {"y": [1, 2, 3], "x": ["a;b", "b;c", "a;c"]}


@pytest.mark.parametrize("header", ['"","a","x"', '"a","x"'])
def test_row_names_from_r_are_no_covariate(tmp_path, header):
    (tmp_path / "r.csv").write_text(f'{header}\n"1",0,2.5\n"2",1,3\n"4",1,7\n')
    sample = prepare(tmp_path / "r.csv", "a")
    assert (sample.X.ravel().tolist(), list(sample.dropped_columns)) == (
        [2.5, 3, 7],
        ["Unnamed: 0"],
    )


def test_parquet(tmp_path):
    pl.DataFrame(TABLE, strict=False).write_parquet(tmp_path / "a.PARQUET")
    assert read_table(tmp_path / "a.PARQUET").to_dict(as_series=False) == TABLE


def test_a_workbook_keeps_every_digit_and_finds_its_table(tmp_path):
    rows = [["y", "x", "z"], [1.234e-12, "1,5", 1.234], [0.123456789012345, "2", 2.5], [3, 4, 1]]

    def workbook(*tables):
        with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
            book.add_worksheet("notes").write(0, 0, "About these data")
            for sheet in map(book.add_worksheet, tables):
                sheet.write(0, 0, "Title")
                for i, row in enumerate(rows):
                    sheet.write_row(2 + i, 1, row)
        return tmp_path / "a.xlsx"

    expected = [(1.234e-12, 1.5, 1.234), (0.123456789012345, 2, 2.5), (3, 4, 1)]
    assert read_table(workbook("one")).rows() == expected
    assert read_table(workbook("one", "two"), sheet="two").rows() == expected
    with pytest.raises(InputError, match=r"--sheet.*one, two"):
        read_table(tmp_path / "a.xlsx")


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(st.floats(-1e15, 1e15), min_size=1, max_size=5), st.booleans())
def test_numbers_survive_either_style(tmp_path_factory, numbers, is_european):
    text = "x;half\n" + "".join(f"{x:,};0.5\n" for x in numbers)
    path = tmp_path_factory.mktemp("styles") / "a.csv"
    path.write_text(text.translate(str.maketrans(".,", ",.")) if is_european else text)
    assert read_table(path)["x"].to_list() == numbers


@pytest.mark.parametrize("separator", ["\t", ",", ";"])
@pytest.mark.parametrize("marks", [('"', '"'), ('"big', 'small"'), ('"big', '"small'), ('"', "b")])
@pytest.mark.parametrize("second", [4, 30, 39])
@pytest.mark.parametrize("place", [0, 1, 2])
def test_stray_quotes_swallow_no_rows(read, separator, marks, second, place):
    rows = [[str(i), "2.5"] for i in range(40)]
    for i, row in enumerate(rows):
        row.insert(place, {3: marks[0], second: marks[1]}.get(i, "b"))
    with pytest.raises(InputError, match="quotation mark in line 5 "):
        read("\n".join(map(separator.join, [["u", "v", "w"], *rows])))


@pytest.mark.parametrize("names", [("Mazda", "Fiat", "Volvo"), ("7", "3", "12")])
@pytest.mark.parametrize("separator", [" ", "\t", ","])
def test_r_leaves_its_row_names_without_a_header(read, names, separator):
    text = "a x\n{} 0 2.5\n{} 1 NA\n{} 1 7\n".format(*names)
    table = read(text.replace(" ", separator))
    assert (table["a"], table["x"]) == ([0, 1, 1], [2.5, None, 7])
