import csv
import errno
import io
import os
from datetime import date

import credloci as cl
import numpy as np
import polars as pl
import pytest


@pytest.mark.parametrize(
    ("file_name", "separator"), [("a.tsv", "\t"), ("a.CSV", ","), ("a.csv.gz", ",")]
)
def test_text_output_round_trips_at_full_precision(data, tmp_path, file_name, separator):
    hits = cl.scan(data)
    hits.write(tmp_path / file_name)
    frame = pl.read_csv(tmp_path / file_name, separator=separator)
    assert frame.with_columns(pl.col("snps").str.split(",")).equals(hits.to_frame())
    assert [path.name for path in tmp_path.iterdir()] == [file_name]


def test_spreadsheet_formula_is_escaped_in_text_but_not_parquet(tmp_path):
    hits = cl.scan(cl.Dataset.from_numpy([[0], [2]], [0, 1], ["=1+1"]), 1)
    hits.write(tmp_path / "a.parquet")
    assert pl.read_parquet(tmp_path / "a.parquet").equals(hits.to_frame())
    assert "".join(hits.iter_tsv()).splitlines()[1].startswith("'=1+1\t")


def test_failed_write_preserves_existing_file(data, tmp_path, monkeypatch):
    def raise_disk_full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    path = tmp_path / "hits.tsv"
    path.write_text("old")
    monkeypatch.setattr(os, "fsync", raise_disk_full)
    with pytest.raises(cl.InputError, match=r"cannot write .*hits\.tsv: No space"):
        cl.scan(data).write(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_check_output_rejects_overlong_file_name(tmp_path):
    with pytest.raises(cl.InputError, match="too long"):
        cl.check_output(tmp_path / ("a" * 300 + ".tsv"))


def test_write_preserves_symlink_and_target_permissions(data, tmp_path):
    target = tmp_path / "target.tsv"
    link = tmp_path / "link.tsv"
    target.touch(0o600)
    link.symlink_to(target)
    cl.scan(data).write(link)
    assert link.is_symlink()
    assert target.read_text().startswith("snps\t")
    assert target.stat().st_mode & 0o777 == 0o600


def test_write_table_accepts_only_polars_dataframes(tmp_path):
    frame = pl.DataFrame({"day": [date(2011, 3, 31), None], "names": [["-a", None], []]})
    cl.write_table(frame, tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text().splitlines()[1:] == ['2011-03-31,"\'-a,"', ","]
    with pytest.raises(cl.InputError, match="polars DataFrame"):
        cl.write_table(frame.lazy(), tmp_path / "a.csv")


def format_with_csv_module(frame, separator):
    def format_cell(value, dtype):
        if dtype.is_numeric():
            return value
        values = value if isinstance(value, list) else [value]
        text = ",".join("" if item is None else str(item) for item in values)
        if text.startswith(tuple("=+-@\t\r")):
            return "'" + text
        return text

    buffer = io.StringIO()
    rows = (map(format_cell, row, frame.dtypes, strict=True) for row in frame.rows())
    csv.writer(buffer, delimiter=separator, lineterminator="\n").writerows([frame.columns, *rows])
    return buffer.getvalue()


@pytest.mark.parametrize(("file_name", "separator"), [("a.tsv", "\t"), ("a.csv", ",")])
def test_text_output_matches_csv_module(tmp_path, file_name, separator):
    rng = np.random.default_rng(0)
    row_count = 10_050

    def sample_series(values, dtype=None):
        return pl.Series([*values, None], dtype=dtype).gather(
            rng.integers(-1, len(values), row_count)
        )

    strings = ["", "rs1", "a,b", "a\tb", 'a"b', "a\nb", "\rb", "-1", "a-b", " 遺伝子𝛼 "]
    powers = 10.0 ** np.arange(-12, 24)
    edge_values = [*powers, *np.nextafter(powers, 0), *-powers, np.nan, np.inf, -np.inf, 0.0, -0.0]
    columns = {
        "floats": rng.normal(size=row_count) * 10.0 ** rng.integers(-20, 20, row_count),
        "edges": sample_series(edge_values),
        "short": sample_series([0.1, 1e-5], pl.Float32),
        "whole": sample_series([-(2**63), 0, 7]),
        "flags": sample_series([True, False]),
        'odd,\t"name"': sample_series(strings),
        "kinds": sample_series(strings, pl.Categorical),
        "names": sample_series([[], [None], [""], ["=a", None], strings]),
        "numbers": sample_series([[], [-1.5, None, 1e-7]]),
        "pairs": sample_series([[1, 2], [None, 3]], pl.Array(pl.Int8, 2)),
        "nested": sample_series([[[1], []], [None]]),
        "empty": sample_series([[]], pl.List(pl.String)),
        "nothing": sample_series([None]),
    }
    full_frame = pl.DataFrame(columns)
    original_json = full_frame.write_json()
    for frame in (
        full_frame,
        full_frame.clear(),
        full_frame[5:50, 5:6],
        pl.concat([full_frame[:9], full_frame[20:30]]),
    ):
        cl.write_table(frame, tmp_path / file_name)
        assert (tmp_path / file_name).read_bytes() == format_with_csv_module(
            frame, separator
        ).encode()
    assert full_frame.write_json() == original_json
