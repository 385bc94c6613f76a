"""The package passes URLs to the library unchanged."""

import pickle
from pathlib import Path

import pytest

import lakelift


@pytest.mark.parametrize("path_type", [str, Path])
def test_s3_lake_and_index_match_local_result(lake, homes, s3, path_type):
    remote = lakelift.Lake(path_type(s3.upload("open-data")), index=path_type(s3.get_url("index")))
    expected, result = lake.discover(homes, "price"), remote.discover(homes, "price")

    assert result.to_dict() == expected.to_dict()
    assert pickle.loads(pickle.dumps(result.recipe)).apply(homes).equals(expected.table)
    assert remote.inspect("rain.csv").to_dict()["tables"][0]["rows"] == 400
    assert "index/index.lakelift-manifest" in s3.list_keys("index")
    assert not Path("s3:").exists()


def test_aws_settings_are_read_on_each_call(workspace, s3, monkeypatch):
    lake = lakelift.Lake(s3.upload("open-data"))
    with monkeypatch.context() as patch:
        patch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
        with pytest.raises(lakelift.InputError, match="refuses the credentials"):
            lake.index()
    assert lake.index().to_dict()["tables"] == 3


def test_url_with_password_is_rejected_without_echoing_it(s3):
    with pytest.raises(lakelift.InputError, match="no credentials") as raised:
        lakelift.Lake("s3://me:hunter2@lakes/data")
    assert "hunter2" not in str(raised.value)
