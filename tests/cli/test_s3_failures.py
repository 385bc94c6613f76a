"""S3 errors are reported with their cause, and never treated as changes to the lake."""

import collections
import re
import resource
import socket

import pytest
from s3_proxy import Response, make_error_response
from s3_server import BUCKET, READER_KEY, SECRET, WRITER_KEY

CSV = b"name,n\nash,1\nelm,2\n"


@pytest.fixture
def remote(workspace, s3, monkeypatch):
    """A workspace whose lake is two tables in S3. Retries are disabled."""
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    s3.put("lake/a.csv", CSV)
    s3.put("lake/b.csv", CSV + b"oak,3\n")
    workspace.lake = s3.get_url("lake")
    return workspace


def make_listing(*keys, extra_xml=""):
    objects = "".join(
        f"<Contents><Key>{k}</Key><Size>9</Size><ETag>1</ETag></Contents>" for k in keys
    )
    return Response(
        200, f"<ListBucketResult><Name>b</Name>{extra_xml}{objects}</ListBucketResult>".encode()
    )


@pytest.mark.parametrize(
    ("name", "value", "expected_error"),
    [
        ("AWS_ACCESS_KEY_ID", "DUMMYSTRANGER", "refuses the credentials (403 InvalidAccessKeyId)"),
        ("AWS_SECRET_ACCESS_KEY", "hunter2", "refuses the credentials (403 SignatureDoesNotMatch)"),
        ("AWS_DEFAULT_REGION", "not a region", "AWS_REGION"),
        ("AWS_PROFILE", "nobody", 'there is no AWS profile "nobody"'),
        ("AWS_ENDPOINT_URL", "http://me:hunter2@{proxy}", "address may hold no credentials"),
        ("AWS_ENDPOINT_URL", "http://{closed}", "the connection to http://{closed} failed"),
    ],
)
def test_invalid_aws_setting_is_reported(remote, s3, monkeypatch, name, value, expected_error):
    with socket.socket() as closed_socket:
        closed_socket.bind(("127.0.0.1", 0))
        hosts = {"closed": closed_socket.getsockname()[1], "proxy": s3.proxy.server_port}
        hosts = {role: f"127.0.0.1:{port}" for role, port in hosts.items()}
        monkeypatch.setenv(name, value.format(**hosts))
        message = remote.expect_error("index")
    assert expected_error.format(**hosts) in message
    assert not any(secret in message for secret in ("hunter2", "DUMMY", SECRET))


@pytest.mark.parametrize("location", ["lake", "index"])
@pytest.mark.parametrize(
    ("url", "expected_error"),
    [
        ("s3://absent/data", 'has no bucket "absent"'),
        ("s3://", "does not start with the name of a bucket"),
        ("s3://me:hunter2@lakes/data", "may hold no credentials"),
        ("s3://me:x/hunter2@lakes/data", "may hold no credentials"),
        ("s3://lakes/data?secret=hunter2", "may hold no credentials"),
        ("s3://lakes/data/../other", "not a plain path"),
        ("gs://me:hunter2@lakes/data", "gs:// is not supported"),
    ],
)
def test_invalid_url_is_reported_without_password(remote, location, url, expected_error):
    setattr(remote, location, url)
    message = remote.expect_error("index")
    assert expected_error in message
    assert "hunter2" not in message


def test_unsupported_url_locations_are_rejected(remote, s3, monkeypatch):
    remote.write("t.csv", CSV)
    assert "only a lake or an index" in remote.expect_error("joins", s3.get_url("lake/a.csv"))
    args = ("correlate", "t.csv", "--key", "name", "--target", "n", "--output", s3.get_url("o.csv"))
    assert "only a lake or an index" in remote.expect_error(*args)
    remote.index = s3.get_url("lake/index")
    assert "would be inside the lake" in remote.expect_error("index")
    remote.index = s3.get_url("index")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", READER_KEY)
    assert f"cannot write {s3.get_url('index')}/" in remote.expect_error("index")


@pytest.mark.parametrize(
    ("response", "expected_status", "expected_error"),
    [
        (make_error_response(500, "InternalError"), 1, "answers 500 InternalError"),
        (
            make_error_response(403, "AccessDenied", f"not for {WRITER_KEY}"),
            2,
            "denies that to these credentials",
        ),
        (Response(404, b"no such page"), 2, "answers 404"),
        (Response(200, b"<html><body>Welcome</body></html>"), 2, "not answer as an S3 server"),
        (Response(200), 2, "not answer as an S3 server"),
        (Response(200, make_listing().body, truncated=True), 2, "connection to"),
        (
            make_listing(extra_xml="<IsTruncated>true</IsTruncated>"),
            2,
            "not answer as an S3 server",
        ),
        (make_listing(), 2, "there are no objects under it"),
    ],
)
def test_failed_listing_is_not_treated_as_empty_lake(
    remote, s3, response, expected_status, expected_error
):
    remote.run_json("index")
    s3.proxy.intercept = lambda request: response
    stderr = remote.run("index", expected_status=expected_status).stderr
    assert expected_error in stderr
    assert remote.lake in stderr
    assert WRITER_KEY not in stderr

    s3.proxy.intercept = lambda request: None
    s3.pop_downloaded_keys("lake")
    assert remote.run_json("index")["tables"] == 2
    assert s3.pop_downloaded_keys("lake") == []


def test_failure_on_later_listing_page_fails_build(remote, s3):
    extra_xml = "<IsTruncated>true</IsTruncated><NextContinuationToken>2</NextContinuationToken>"
    first_page, later_page = (
        make_listing(s3.prefix + "lake/a.csv", extra_xml=extra_xml),
        make_error_response(503, "SlowDown"),
    )
    s3.proxy.intercept = lambda request: (
        later_page if "continuation-token" in request.query else first_page
    )
    assert "503 SlowDown" in remote.run("index", expected_status=1).stderr


def test_transient_failures_are_retried(remote, s3, monkeypatch):
    monkeypatch.delenv("AWS_MAX_ATTEMPTS")
    remote.index = s3.get_url("index")
    request_counts = collections.Counter()

    def fail_first_request_of_each_kind(request):
        kind = "list" if request.is_listing else (request.method, request.path.rpartition(".")[2])
        request_counts[kind] += 1
        if request_counts[kind] > 1:
            return None
        if kind == "list":
            return make_error_response(503, "SlowDown")
        response = request.forward()  # a PUT takes effect, but its response is lost
        response.truncated = True
        return response if request.method == "GET" else make_error_response(500, "InternalError")

    s3.proxy.intercept = fail_first_request_of_each_kind
    remote.write("t.csv", CSV + b"oak,3\n")
    joins = remote.run_json("joins", "t.csv", "--key", "name")["joins"]
    assert [(join["table"], join["overlap"]) for join in joins] == [("b.csv", 3), ("a.csv", 2)]
    assert len(s3.list_keys("index")) == 2


def test_region_redirect_is_followed(remote, s3):
    def require_region(request):
        if "/eu-west-3/" not in request.headers["Authorization"]:
            return make_error_response(301, "PermanentRedirect", x_amz_bucket_region="eu-west-3")

    s3.proxy.intercept = require_region
    assert remote.run_json("index")["tables"] == 2


def test_credentials_are_read_from_profile(remote, monkeypatch):
    profile = f"[test]\naws_access_key_id = {WRITER_KEY}\naws_secret_access_key = {SECRET}\n"
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(remote.write("credentials", profile)))
    monkeypatch.setenv("AWS_PROFILE", "test")
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    assert remote.run_json("index")["tables"] == 2


def test_forbidden_object_is_skipped_but_server_error_fails_build(remote, s3):
    def set_response_for_b(response):
        s3.proxy.intercept = lambda request: response if request.path.endswith("b.csv") else None

    set_response_for_b(make_error_response(500, "InternalError"))
    assert "b.csv" in remote.run("index", expected_status=1).stderr
    set_response_for_b(make_error_response(403, "AccessDenied"))
    assert remote.run_json("index")["skipped"] == [{"path": "b.csv", "reason": "Permission denied"}]
    set_response_for_b(None)
    assert remote.run_json("index")["tables"] == 2


@pytest.mark.parametrize(
    "response",
    [make_error_response(500, "InternalError"), make_error_response(403, "AccessDenied")],
)
@pytest.mark.parametrize("suffix", ["-manifest", "-segment"])
def test_unreadable_index_is_not_rebuilt(remote, s3, monkeypatch, suffix, response):
    remote.index = s3.get_url("index")
    remote.run_json("index")
    monkeypatch.setenv("XDG_CACHE_HOME", str(remote.root / "another machine"))
    s3.proxy.requests.clear()
    s3.proxy.intercept = lambda request: response if request.path.endswith(suffix) else None
    remote.write("t.csv", CSV)
    assert (
        suffix
        in remote.run("joins", "t.csv", expected_status=1 if response.status == 500 else 2).stderr
    )
    assert {request.method for request in s3.proxy.requests} == {"GET"}


def test_full_disk_is_reported_as_download_error(remote, s3):
    s3.put("lake/large.csv", CSV * 10_000)

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    stderr = remote.run("index", expected_status=1, preexec_fn=limit_file_size).stderr
    assert f"cannot download {s3.get_url('lake/large.csv')}" in stderr


def test_invalid_object_keys_are_skipped_without_download(remote, s3):
    invalid_keys = ["../up.csv", "./here.csv", "/root.csv", "a//b.csv", "t/k=1/../../../x.parquet"]
    invalid_keys.append("x" * 300 + ".csv")
    listing = make_listing(
        *(f"{s3.prefix}lake/{key}" for key in [*invalid_keys, "a.csv", "directory/"]), "other/c.csv"
    )
    s3.proxy.intercept = lambda request: listing if request.is_listing else None
    result = remote.run_json("index")
    assert result["tables"] == 1
    assert result["skipped"] == [
        {"path": key, "reason": "its key is not a plain path"} for key in invalid_keys
    ]
    assert [r.path for r in s3.proxy.requests if not r.is_listing] == [
        f"/{BUCKET}/{s3.prefix}lake/a.csv"
    ]


def test_object_with_same_name_as_directory_is_skipped(remote, s3):
    listing = make_listing(
        *(f"{s3.prefix}lake/{key}" for key in ("a.csv", "b.csv", "b.csv/notes.md"))
    )
    s3.proxy.intercept = lambda request: listing if request.is_listing else None
    skipped = remote.run_json("index")["skipped"]
    assert skipped[0] == {"path": "b.csv", "reason": "a directory has the same name"}


def test_another_machine_resumes_build_without_manifest(remote, s3, monkeypatch):
    remote.index = s3.get_url("index")
    unavailable = make_error_response(503, "ServiceUnavailable")
    s3.proxy.intercept = lambda request: unavailable if request.path.endswith("-manifest") else None
    remote.run("index", expected_status=1)

    s3.proxy.intercept = lambda request: None
    s3.pop_downloaded_keys("lake")
    monkeypatch.setenv("XDG_CACHE_HOME", str(remote.root / "another machine"))
    assert remote.run_json("index")["tables"] == 2
    assert s3.pop_downloaded_keys("lake") == []


def test_orphan_segment_is_removed_only_when_old(remote, s3):
    remote.index = s3.get_url("index")
    orphan_key, unrelated_key = "index/0123456789abcdef.lakelift-segment", "index/notes.txt"
    for name in (orphan_key, unrelated_key):
        s3.put(name, b"bytes")
    remote.run_json("index")
    before = set(s3.list_keys("index"))
    assert orphan_key in before

    def backdate_objects(request):
        response = request.forward()
        response.body = re.sub(rb"<LastModified>\d{4}", b"<LastModified>2001", response.body)
        return response

    s3.proxy.intercept = backdate_objects
    remote.run_json("index")
    assert set(s3.list_keys("index")) == before - {orphan_key}
