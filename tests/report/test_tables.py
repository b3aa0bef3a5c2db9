from prostaflow.report.csv_files import read_csv, write_csv
from prostaflow.report.tables import Bold, Table
from support import read_table


def test_text_stays_text_in_latex():
    assert r"\textbf{a\_b\&\%\textless{}} \\" in Table(["x"], [[Bold("a_b&%<")]], "l").latex()


def test_text_stays_text_in_a_spreadsheet_and_reads_back(tmp_path):
    rows = [{"case": case, "rvd": -1.5} for case in ("=1+1", "@a", "-1", "'x", "001", 'a,"b"')]
    write_csv(tmp_path / "t.csv", rows)
    assert [row["case"] for row in read_table(tmp_path / "t.csv")] == ["'=1+1", "'@a", "'-1", "''x", "001", 'a,"b"']
    assert read_csv(tmp_path / "t.csv", ["rvd"]) == rows
