import pytest

from netinfer_core.base.files import replacing


def test_a_result_is_as_readable_as_any_other_new_file(tmp_path):
    (tmp_path / "plain").touch()
    with replacing(tmp_path / "result") as file:
        file.write(b"1")
    assert (tmp_path / "result").stat().st_mode == (tmp_path / "plain").stat().st_mode


def test_a_failure_leaves_the_old_file_and_no_draft(tmp_path):
    (path := tmp_path / "result").write_text("old")
    with pytest.raises(ZeroDivisionError), replacing(path) as file:
        file.write(bytes(1 // 0))
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]
