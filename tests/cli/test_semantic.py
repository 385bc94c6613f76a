"""The semantic profile. No test here reaches the network; `./dev test` fetches the model first."""

import http.server
import os
import threading
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub import try_to_load_from_cache

MODEL = "Xenova/all-MiniLM-L6-v2"
COMMIT = "0123456789" * 4
DISCOVER_ARGS = ("discover", "t.csv", "--target", "house_price")
# By the formula in docs/internals/profiles.md, with Python's tokenizers and onnxruntime.
EXPECTED_SIMILARITY = {"medianRent": 0.56651, "unpronounceablexqz (°C)": 0.10878}


@pytest.fixture(autouse=True)
def lake(workspace, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    codes = [f"k{i:03}" for i in range(200)]
    rent, heat = np.random.default_rng(0).normal(size=(2, 200)).round(3)
    workspace.write("lake/property_market.csv", {"code": codes, "medianRent": rent})
    workspace.write("lake/Météo-東京.csv", {"code": codes, "unpronounceablexqz (°C)": heat})
    workspace.write("t.csv", {"code": codes, "house_price": rent + heat})


@pytest.fixture
def model_directory():
    files = [try_to_load_from_cache(MODEL, name) for name in ("vocab.txt", "onnx/model.onnx")]
    if not all(isinstance(file, str) for file in files):
        pytest.skip(f"{MODEL} is not in Hugging Face's cache; tools/fetch_model.py puts it there")
    return Path(files[0]).parent


@pytest.fixture
def hub(workspace, monkeypatch):
    """An empty cache, and a mock hub on loopback that serves a tiny vocabulary for every path."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_HEAD(self):
            server.requested_paths.append(self.path)
            self.send_response(server.status)
            self.send_header("X-Repo-Commit", server.commit)
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(b"[CLS]\n[SEP]\n[UNK]\n")

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requested_paths, server.status, server.commit = [], 200, COMMIT
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.delenv("HF_HUB_OFFLINE")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HUB_CACHE", str(workspace.root / "hub"))
        yield server
        server.shutdown()


def get_similarities(workspace, *flags):
    return {
        c["column"]: c["semantic"] for c in workspace.run_json(*DISCOVER_ARGS, *flags)["columns"]
    }


def test_similarity_matches_reference_and_is_cached(workspace, model_directory):
    similarities = get_similarities(workspace, "--semantic")
    assert similarities == pytest.approx(EXPECTED_SIMILARITY, abs=1e-4)

    [cache] = workspace.index.glob("*.embeddings")
    inode = cache.stat().st_ino
    assert get_similarities(workspace, "--semantic-model", model_directory) == similarities
    assert cache.stat().st_ino == inode

    original_bytes = cache.read_bytes()
    cache.write_bytes(original_bytes[:-4] + b"junk")
    assert get_similarities(workspace, "--semantic") == similarities
    assert cache.read_bytes() == original_bytes


def test_model_is_not_downloaded_unless_requested(workspace, hub):
    assert set(get_similarities(workspace, "--strategy", "metam").values()) == {None}
    assert "no sentence model" in workspace.expect_error(*DISCOVER_ARGS, "--semantic-model", "lake")
    offline_environment = os.environ | {"HF_HUB_OFFLINE": "1"}
    assert (
        "HF_HUB_OFFLINE"
        in workspace.run(
            *DISCOVER_ARGS, "--semantic", expected_status=1, env=offline_environment
        ).stderr
    )
    assert hub.requested_paths == []


def test_download_is_stored_in_hugging_face_cache(workspace, hub):
    for _ in range(2):
        assert "cannot use the sentence model" in workspace.expect_error(
            *DISCOVER_ARGS, "--semantic"
        )
    assert hub.requested_paths == [
        f"/{MODEL}/resolve/main/vocab.txt",
        f"/{MODEL}/resolve/{COMMIT}/vocab.txt",
        f"/{MODEL}/resolve/{COMMIT}/onnx/model.onnx",
    ]
    assert try_to_load_from_cache(MODEL, "onnx/model.onnx", cache_dir=workspace.root / "hub")


@pytest.mark.parametrize(("status", "commit"), [(404, COMMIT), (200, "../" * 14)])
def test_failed_download_leaves_no_file(workspace, hub, status, commit):
    hub.status, hub.commit = status, commit
    assert (
        "cannot download" in workspace.run(*DISCOVER_ARGS, "--semantic", expected_status=1).stderr
    )
    assert not any(path.is_file() for path in (workspace.root / "hub").rglob("*"))
