"""Stores of earlier releases. Those in stores/ were made by each release's own code."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import tiny
from tiny import open_store

from sonant_models import ModelStore, StoreError
from sonant_models.clap import Clap

IMPORTED_DIGEST = "ee669dd607e405ed"  # as release 0.1 gave it, and wrote it into indexes


@pytest.fixture
def old_home(tmp_path):
    """It has the tiny package built, and its negation imported."""
    return shutil.copytree(Path(__file__).parent / "stores" / "0.1", tmp_path / "home")


def answer(store):
    return store.load("tiny").predict({"x": tiny.X})["y"]


def test_an_import_moves_out_of_the_cache_and_outlives_it(old_home, hub):
    assert open_store(old_home).edition("tiny") == IMPORTED_DIGEST
    assert not list(old_home.glob("models/*.imported"))

    shutil.rmtree(old_home)
    store = open_store(old_home)
    np.testing.assert_allclose(answer(store), -tiny.Y, atol=1e-5)
    assert (store.edition("tiny"), hub.requests) == (IMPORTED_DIGEST, [])


def test_an_import_that_cannot_move_is_used_where_it_is(old_home, tmp_path, caplog):
    (tmp_path / "file").touch()
    store = open_store(old_home, data_dir=tmp_path / "file")
    np.testing.assert_allclose(answer(store), -tiny.Y, atol=1e-5)
    assert "stays in the cache" in caplog.text
    assert "SONANT_DATA_DIR" in caplog.text


def test_a_damaged_import_is_not_made_whole_by_moving(old_home):
    weights = next(old_home.glob("models/*.imported/**/weight.bin"))
    weights.write_bytes(weights.read_bytes()[::-1])
    with pytest.raises(StoreError, match="imported tiny is damaged"):
        answer(open_store(old_home))


def test_the_cache_and_the_data_may_be_one_folder(old_home):
    np.testing.assert_allclose(answer(open_store(old_home, data_dir=old_home)), -tiny.Y, atol=1e-5)


def test_a_built_package_gains_its_tables_without_a_download(old_home, hub):
    shutil.rmtree(old_home / "models" / "tiny.imported")
    store = open_store(old_home, tables={"squares": "tiny.packages:squares"})
    assert not store.is_ready("tiny")
    assert store.table("tiny", "squares").tolist() == [0, 1, 4]
    np.testing.assert_allclose(answer(store), tiny.Y, atol=1e-5)
    assert (store.is_ready("tiny"), hub.requests) == (True, [])


def test_the_stock_clap_keeps_the_identity_that_old_indexes_hold(tmp_path):
    store = ModelStore(tmp_path, data_dir=tmp_path)
    assert Clap(store).identity == "laion/clap-htsat-fused@365dea6ef167"
    assert not list(tmp_path.iterdir())
