"""A file as people save it gives the clean file's table, or a message that names the cause."""

import os

import numpy as np
import pandas as pd
import pytest

import choquet_opt as co
from choquet_opt.tables import read_table

CLEAN = "Größe,income,garden\n171.5,1200,yes\n-0.25,35000,no\n160,7,yes\n"
EXPECTED = {"Größe": [171.5, -0.25, 160], "income": [1200, 35000, 7], "garden": ["yes", "no", "yes"]}
GERMAN = "Größe;income;garden\r\n171,5;1.200;yes\r\n-0,25;35.000;no\r\n160;7;yes\r\n"
SAME = {
    "clean": CLEAN.encode(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "tabs": CLEAN.replace(",", "\t").encode(),
    "german excel": GERMAN.encode(),
    "separator hint": ("sep=;\r\n" + GERMAN).encode(),
    "title and footnote": ("Houses, 2020\n\n" + CLEAN + "\nSource: own survey\n").encode(),
    "padded title": ("Houses;;\n;;\n" + GERMAN).encode(),
    "empty rows and columns": CLEAN.replace("\n", ",\n,,,\n").encode(),
    "spaces and case": CLEAN.replace(",", " , ").replace("7 , yes", "7 , YES").encode(),
    "thousands": CLEAN.replace("35000", '"35,000"').encode(),
    "aligned": CLEAN.replace(",", "   ").encode(),
    "units": CLEAN.replace("garden\n", "garden\n[cm],(EUR),-\n").encode(),
    "minus sign": CLEAN.replace("-", "−").encode(),
    "old mac": CLEAN.replace("\n", "\r").encode(),
}


def read(tmp_path, content, name="data.csv", **options):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(tmp_path / name, **options)


@pytest.mark.parametrize("form", SAME)
def test_each_form_gives_the_clean_table(tmp_path, form):
    assert read(tmp_path, SAME[form]).to_dict("list") == EXPECTED


def test_what_is_skipped_is_noted_and_rows_keep_their_lines(tmp_path):
    table = read(tmp_path, SAME["title and footnote"])
    assert table.index.tolist() == [4, 5, 6]
    assert [note.split(":")[0] for note in table.attrs["notes"]] == [
        "skipped line 1 as a title",
        "skipped line 8 as a footnote",
    ]


@pytest.mark.parametrize("content", ["1,2,?\n3,NA,5.5\n", "acme,2,?\nzeta,NA,5.5\n"])
def test_a_headerless_file_keeps_its_first_row_and_its_gaps(tmp_path, content):
    table = read(tmp_path, content, "machine.data")
    assert list(table.columns) == ["column_1", "column_2", "column_3"]
    np.testing.assert_array_equal(table.iloc[:, 1:], [[2, np.nan], [np.nan, 5.5]])


def test_a_table_of_words_has_a_header_only_if_its_first_row_does_not_recur(tmp_path):
    rows = "low,2,bad\nhigh,5more,good\nlow,2,good\n"
    assert read(tmp_path, rows).shape == (3, 3)
    assert read(tmp_path, "price,doors,class\n" + rows)["doors"].tolist() == ["2", "5more", "2"]


@pytest.mark.parametrize(
    ("content", "fragment"),
    [
        ("a;b\n1.200;3\n4.500;2\n", "'1.200' in column 'a', line 2.*decimal mark"),
        ('a,b\n1.250,"1,5"\n2.500,3\n', "'1.250' in column 'a', line 2.*decimal mark"),
        ("a,b\n1,2\n3\n4,5\n", "line 3 has 1 cells"),
        ("a,b\n" + "1,2\n" * 20 + "about 3,2\n", "'about 3' on line 22"),
        ("a,b\n10%,2\n20%,3\n", "'10%' on line 2"),
        ("a,b\nx,1\ny,2\nz,3\nTotal,6\n", "line 5.*totals"),
        ("a,a\n1,2\n", "more than one column named 'a'"),
        ("a,b\n", "no rows"),
        ("", "no rows"),
        (b"\x00\x81\x8d\x00\x01", "not text"),
    ],
)
def test_what_is_ambiguous_or_broken_gets_a_message(tmp_path, content, fragment):
    with pytest.raises(co.DataError, match=fragment):
        read(tmp_path, content)


def test_options_settle_what_the_file_leaves_open(tmp_path):
    assert read(tmp_path, "a;b\n1.200;3\n", decimal=",")["a"].tolist() == [1200]
    assert read(tmp_path, "a;b\n1.200;3\n", decimal=".")["a"].tolist() == [1.2]
    assert list(read(tmp_path, "2019,2020\n1,2\n", header=True).columns) == ["2019", "2020"]
    assert read(tmp_path, "\ufeff1,2\n3,4\n", encoding="utf-8")["column_1"].tolist() == [1, 3]
    marked = "\ufeff@relation r\n@attribute a numeric\n@data\n1\n3\n"
    assert read(tmp_path, marked, "data.arff", encoding="utf-8")["a"].tolist() == [1, 3]


def test_spreadsheets_and_parquet(tmp_path):
    frame = pd.DataFrame(EXPECTED)
    frame.to_parquet(tmp_path / "data.parquet")
    assert read_table(tmp_path / "data.parquet").to_dict("list") == EXPECTED
    with pd.ExcelWriter(tmp_path / "data.xlsx") as book:
        frame.to_excel(book, sheet_name="houses", index=False, startrow=2, startcol=1)
        book.sheets["houses"]["A1"] = "Houses"
        frame[:2].to_excel(book, sheet_name="old", index=False)
    assert read_table(tmp_path / "data.xlsx", sheet="houses").to_dict("list") == EXPECTED
    with pytest.raises(co.DataError, match="'houses', 'old'"):
        read_table(tmp_path / "data.xlsx")


def test_arff_keeps_categories_and_gaps(tmp_path):
    header = "% credit\n@relation r\n@attribute 'size' real\n@attribute grade {'low','high'}\n@data\n"
    table = read(tmp_path, header + "1.5,'high'\n?,?\n", "data.arff")
    assert table.iloc[0].tolist() == [1.5, "high"]
    assert table.iloc[1].isna().all()
    with pytest.raises(co.DataError, match="ARFF"):
        read(tmp_path, header + "1.5,'other'\n", "data.arff")


def test_arff_takes_strings_dates_other_scripts_and_fractions_in_an_integer(tmp_path):
    header = (
        "@RELATION\tr\n@ATTRIBUTE\t'full name'\tSTRING\n@attribute 'due date' DATE \"yyyy-MM-dd\"\n"
        "@attribute count integer\n@attribute size {klein, groß}\n@data\n"
    )
    table = read(tmp_path, header + "'Lee, Al',2020-01-31,2.5,groß\n?,?,?,?\n", "data.arff")
    assert table.loc[1].to_dict() == {"full name": "Lee, Al", "due date": "2020-01-31", "count": 2.5, "size": "groß"}
    assert table.loc[2].isna().all()


def test_long_identifiers_stay_apart(tmp_path):
    ids = [2**53, 2**53 + 1, 2**53 + 2]
    assert read(tmp_path, "id,code\n" + "".join(f"{n},{n}0000\n" for n in ids))["id"].tolist() == ids
    codes = co.tables.open_table(tmp_path / "data.csv").read(["code"], categories={"code": ()})["code"]
    assert codes.tolist() == [f"{n}0000" for n in ids]


def test_a_workbooks_own_numbers_ignore_the_decimal_mark_of_its_text(tmp_path):
    pd.DataFrame({"a": [1.234, "2,5", 7], "b": [0.5, 1e-7, "?"]}).to_excel(tmp_path / "t.xlsx", index=False)
    np.testing.assert_array_equal(read_table(tmp_path / "t.xlsx"), [[1.234, 0.5], [2.5, 1e-7], [7, np.nan]])


def test_a_long_file_is_read_to_the_last_bit_with_its_lines(tmp_path):
    values = np.random.default_rng(0).normal(size=(4500, 2)) * 10.0 ** np.arange(-20, 25).repeat(100)[:, None]
    rows = [f"{a!r},{b!r}" + "," * (row % 3) for row, (a, b) in enumerate(values.tolist())]
    table = read(tmp_path, "\n".join(["a,b", *rows[:2500], "", "a,b,", *rows[2500:]]))
    np.testing.assert_array_equal(table, values)
    assert table.index[[0, 2499, 2500, -1]].tolist() == [2, 2501, 2504, 4503]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_asked_for_and_never_guessed(tmp_path, encoding):
    for wrong in (None, "klingon"):
        with pytest.raises(co.DataError, match=f"not text in .*'{encoding}'"):
            read(tmp_path, GERMAN.encode(encoding), encoding=wrong)
    assert read(tmp_path, GERMAN.encode(encoding), encoding=encoding).to_dict("list") == EXPECTED


def test_a_space_in_the_only_column_name_separates_nothing(tmp_path):
    assert read(tmp_path, "debt ratio\n0.5\n").to_dict("list") == {"debt ratio": [0.5]}


def test_only_the_columns_asked_for_must_be_readable(tmp_path):
    (tmp_path / "data.csv").write_text("size,share,doors\n" + "1.5,10%,2\n" * 20 + "2,20%,5more\n")
    raw = co.tables.open_table(tmp_path / "data.csv")
    assert raw.read(["size", "doors"], categories={"doors": ()}).loc[22].tolist() == [2, "5more"]
    for name in ("share", "doors"):
        with pytest.raises(co.DataError, match=name):
            raw.read([name])


@pytest.mark.parametrize(
    "rows",
    [
        '3,4,"big\n5,6,x\n7,8,y\n',
        '3,4,"big\n5,6,x\n7,8,12"\n9,1,z\n',
        '3,"4,x\n5,6",y\n7,8,z\n',
        '3,4,x\n"5,6,x\n7,8,y\n',
    ],
)
def test_a_stray_quote_swallows_no_rows(tmp_path, rows):
    with pytest.raises(co.DataError, match=r"a quote on line [34]"):
        read(tmp_path, "a,b,note\n1,2,fine\n" + rows)


def test_a_quoted_cell_may_span_lines(tmp_path):
    table = read(tmp_path, 'a,b,note\n1,2,"High St\nLeeds, UK"\n3,4,x\n')
    assert table["note"].to_dict() == {2: "High St Leeds, UK", 4: "x"}


@pytest.mark.parametrize(
    "text",
    [
        "name,a,b\nAl Bo,1,2\nJo Cy,3,4\nNew Guy,,\n",
        "a,b,c\n-,-,-\n1,2,3\n4,5,6\n",
        ",,low\n1,2,low\n3,4,high\n",
        "a,b,rating\n1,2,good\n3,4,poor\n5,6,average\n",
    ],
)
def test_a_row_of_data_is_no_title_footnote_unit_or_total(tmp_path, text):
    assert len(read(tmp_path, text)) == 3


def test_minus_beside_plus_is_a_category(tmp_path):
    table = read(tmp_path, "a,approved\n1,+\n-,-\n3,+\n")
    assert table["approved"].tolist() == ["+", "-", "+"] and table["a"].isna().tolist() == [False, True, False]


def test_a_pipe_is_read():
    reading, writing = os.pipe()
    with open(reading), open(writing, "w") as pipe:
        pipe.write("a;b\n1,5;2\n")
        pipe.close()
        assert read_table(f"/dev/fd/{reading}").to_numpy().tolist() == [[1.5, 2]]
