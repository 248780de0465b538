from scrimmage.text.table import aligned


def test_columns_line_up_also_beside_wide_and_combining_letters():
    rows = [("name", "n", "note"), ("漢字", "10", ""), ("e\u0301", "7", "x")]
    assert aligned(rows, right={1}) == ["name   n  note", "漢字  10", "e\u0301      7  x"]
