"""The catalog command, its report, and the validation of --catalog files.

The tests of inference itself are elsewhere. These declare the facts that they depend on.
"""

import json
import re
from html.parser import HTMLParser
from itertools import combinations

import pytest

ORDER_IDS = [f"O-{i}" for i in range(60)]
CUSTOMER_IDS = [f"C-{i}" for i in range(20)]
ORDERS = {
    "order_id": ORDER_IDS,
    "customer_id": CUSTOMER_IDS * 3,
    "ordered_at": [f"2024-0{1 + i % 3}-{1 + i * 7 % 28:02}" for i in range(60)],
    "delivered_at": [f"2024-0{4 + i % 3}-{1 + i * 5 % 28:02}" for i in range(60)],
    "status": ["delivered", "returned", "lost"] * 20,
    "total": [i * 1.5 for i in range(60)],
    "units": [i % 7 for i in range(60)],
}


@pytest.fixture
def shop(workspace):
    workspace.write("lake/orders.csv", ORDERS)
    workspace.write("lake/lines.csv", {"order_id": ORDER_IDS * 2, "price": [2.5, 4.5, 8.5] * 40})
    workspace.write("lake/crm/customers.csv", {"id": CUSTOMER_IDS, "age": range(30, 70, 2)})
    workspace.write("input.csv", {"buyer": CUSTOMER_IDS * 2, "y": range(40)})
    return workspace


def write_corrections(workspace, corrections):
    """Write `corrections`, which are text or JSON data, and return the flag that names the file."""
    text = corrections if isinstance(corrections, str) else json.dumps(corrections)
    workspace.write("fix.json", text)
    return "--catalog", "fix.json"


def correct_orders(**fields):
    return {"tables": {"orders.csv": fields}}


def make_relationship(child, columns, parent, parent_columns):
    return {"child": child, "columns": columns, "parent": parent, "parent_columns": parent_columns}


def declare_relationship(*fields):
    return {"relationships": [make_relationship(*fields)]}


def remove_evidence(value):
    if isinstance(value, dict):
        return {key: remove_evidence(item) for key, item in value.items() if key != "evidence"}
    return [remove_evidence(item) for item in value] if isinstance(value, list) else value


def list_tags(html):
    tags = set()
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, _: tags.add(tag)
    parser.feed(html)
    return tags


def test_json_has_every_table_and_column(shop):
    tables = shop.run_json("catalog")["tables"]
    assert list(tables) == ["crm/customers.csv", "lines.csv", "orders.csv"]
    orders = tables["orders.csv"]
    assert (orders["rows"], list(orders["columns"])) == (60, list(ORDERS))
    assert orders.keys() >= {"primary_key", "kind", "event_time", "valid_to", "period"}
    assert orders["evidence"].keys() == {"primary_key", "time"}
    total = orders["columns"]["total"]
    assert (total["role"], total["available_at"]) == ("measurement", None)
    assert all(total["evidence"].values())


def test_excluded_table_is_neither_listed_nor_a_parent(shop):
    key = declare_relationship("lines.csv", ["order_id"], "orders.csv", ["order_id"])
    catalog = shop.run_json("catalog", "--exclude", "orders*", *write_corrections(shop, key))
    assert "orders.csv" not in json.dumps(catalog)


def test_identical_copy_names_the_first_listed_table(shop):
    shop.write("lake/z/orders.csv", ORDERS)
    assert shop.run_json("catalog")["tables"]["z/orders.csv"]["copy_of"] == "orders.csv"
    assert shop.run("catalog").stdout.count("orders.csv: 60 rows") == 1
    tables = shop.run_json("catalog", "--exclude", "orders.csv")["tables"]
    assert tables["z/orders.csv"]["copy_of"] is None


def test_unedited_output_is_accepted_and_changes_no_fact(shop):
    shop.write("lake/stock/2024-03-01.csv", {"id": CUSTOMER_IDS, "credit": range(100, 300, 10)})
    inferred = shop.run_json("catalog")
    declared = shop.run_json("catalog", *write_corrections(shop, inferred), "--threads", 1)
    assert remove_evidence(declared) == remove_evidence(inferred)


def test_output_of_a_large_lake_is_bounded(workspace):
    for i in range(100):
        workspace.write(f"lake/{i}.csv", f"code,size\nA{i},1.5\nB{i},2.5\n")
    text = workspace.run("catalog", "--report", "schema.html").stdout
    assert "and 60 more tables" in text
    assert len(text.splitlines()) < 50
    assert (workspace.root / "schema.html").read_text().count('class="box"') == 24


def test_names_stay_text(workspace):
    name = "<script>alert(1)</script>\x1b[2J\"'"
    workspace.write("lake/<img src=x>.csv", {name: ["a", "b"], "size": [1.5, 2.5]})
    assert "\x1b" not in workspace.run("catalog", "--report", "schema.html").stdout
    assert not list_tags((workspace.root / "schema.html").read_text()) & {"script", "img"}


def test_diagram_draws_cycles_and_loops_without_overlap(workspace):
    references = {"a": "bcd", "b": "c", "c": "d", "d": "ad", "e": "d"}
    relationships = []
    for child, parents in references.items():
        columns = {f"to_{p}": [f"{p}-{i // 2}" for i in range(30)] for p in parents}
        workspace.write(f"lake/{child}.csv", {"id": [f"{child}-{i}" for i in range(30)], **columns})
        relationships += [
            make_relationship(f"{child}.csv", f"to_{p}", f"{p}.csv", "id") for p in parents
        ]
    flag = write_corrections(workspace, {"relationships": relationships})
    workspace.run("catalog", *flag, "--report", "schema.html")

    html = (workspace.root / "schema.html").read_text()
    assert html.count('class="edge"') == len(relationships)
    pattern = r'translate\((\d+) (\d+)\)"><rect class="box" width="\d+" height="(\d+)"'
    boxes = sorted(tuple(map(int, box)) for box in re.findall(pattern, html))
    assert len(boxes) == len(references)
    for (left, top, height), (next_left, next_top, _) in combinations(boxes, 2):
        assert left < next_left or top + height < next_top


def test_report_cannot_replace_the_catalog_file(shop):
    flag = write_corrections(shop, {})
    assert "replace an input" in shop.expect_error("catalog", *flag, "--report", "fix.json")


LINES_KEY = make_relationship("lines.csv", ["order_id"], "orders.csv", ["order_id"])
SYNTAX_ERRORS = [
    ('{"tables": ', "not valid JSON: parse error at line 1"),
    ('{"tables": {"a": {}, "a": {}}}', '"a" occurs twice'),
    ("[" * 100, "nested too deeply"),
    ([], "expected an object"),
    ({"table": {}}, '"table" is unknown\n  try: "tables" or "relationships"'),
    (correct_orders(time="ordered_at"), '"time" is unknown\n  entry: tables["orders.csv"]'),
    (correct_orders(kind="log"), '"log" is unknown\n  entry: tables["orders.csv"].kind'),
    (correct_orders(columns={"total": {"role": "sum"}}), '.columns["total"].role\n  try: "id"'),
    (correct_orders(primary_key=1), "expected a column name"),
    (correct_orders(primary_key=["total", "total"]), '"total" is listed twice'),
    (correct_orders(period="soon"), '"soon" is not a duration'),
    (correct_orders(kind="intervals"), 'needs "valid_to"'),
    (correct_orders(kind="events", valid_to="delivered_at"), 'has no "valid_to"'),
    (correct_orders(event_time="ordered_at", valid_to="ordered_at"), 'other than its "valid_to"'),
    (correct_orders(columns={"status": {"availability": "at_date"}}), 'needs "available_at"'),
    ({"relationships": [{"child": "lines.csv", "columns": "price"}]}, '"parent" is missing'),
    (declare_relationship("lines.csv", ["a", "b"], "orders.csv", ["a"]), "different lengths"),
    (declare_relationship("lines.csv", "price", "lines.csv", "price"), "cannot refer to itself"),
    ({"relationships": [LINES_KEY, LINES_KEY | {"parent": None}]}, "has two parents"),
]
CONTENT_ERRORS = [
    ({"tables": {"customer.csv": {}}}, 'try: "crm/customers.csv", '),
    (correct_orders(event_time="orderd_at"), 'no column "orderd_at"'),
    (correct_orders(columns={"Status": {}}), 'try: "status", '),
    (correct_orders(primary_key=["customer_id"]), 'not unique: "C-'),
    (correct_orders(event_time="total"), '"total" of orders.csv holds no times'),
    (correct_orders(event_time="units"), 'the role "time" if it counts periods'),
    (correct_orders(event_time=["ordered_at", "units"]), "integers from 1 to 9999"),
    (correct_orders(event_time="delivered_at", valid_to="ordered_at"), "end before they start"),
    (correct_orders(valid_to="status"), '"status" of orders.csv holds no times'),
    (correct_orders(columns={"status": {"available_at": "total"}}), "holds no times"),
    (correct_orders(columns={"status": {"role": "measurement"}}), "holds no numbers"),
    (
        correct_orders(primary_key="total", columns={"total": {"role": "measurement"}}),
        'key column "total"',
    ),
    (
        correct_orders(event_time="ordered_at", columns={"ordered_at": {"role": "id"}}),
        'has the role "id"',
    ),
    (declare_relationship("lines.csv", "order_id", "order.csv", "id"), 'no table "order.csv"'),
    (declare_relationship("orders.csv", "order_id", "lines.csv", "order_id"), "is not unique"),
    (declare_relationship("lines.csv", "order_id", "crm/customers.csv", "id"), "shares no value"),
]


def test_invalid_file_is_rejected_by_name(shop):
    for corrections, expected_error in SYNTAX_ERRORS + CONTENT_ERRORS:
        error = shop.expect_error("catalog", *write_corrections(shop, corrections))
        assert "catalog file fix.json" in error
        assert expected_error in error
    assert "absent.json: No such file" in shop.expect_error("catalog", "--catalog", "absent.json")


@pytest.mark.parametrize(
    "corrections",
    [
        correct_orders(primary_key=["customer_id", "ordered_at"], valid_to="delivered_at"),
        correct_orders(event_time="units", columns={"units": {"role": "time"}}),
        correct_orders(primary_key=None, event_time=None, period=None, valid_to=None),
        {"relationships": [LINES_KEY, LINES_KEY]},
        {"relationships": [{"child": "lines.csv", "columns": "order_id", "parent": "orders.csv"}]},
        {"tables": {"$input": {"event_time": "checked_only_with_an_input"}}},
    ],
)
def test_valid_file_is_accepted(shop, corrections):
    shop.run("catalog", *write_corrections(shop, corrections))


def test_input_table_is_checked_by_queries(shop):
    for corrections, expected_error in [
        ({"tables": {"$input": {"event_time": "day"}}}, 'input.csv has no column "day"'),
        ({"tables": {"$input": {"primary_key": "buyer"}}}, "is not unique"),
        (declare_relationship("$input", "buyer", "orders.csv", "order_id"), "shares no value"),
    ]:
        flag = write_corrections(shop, corrections)
        assert expected_error in shop.expect_error("joins", "input.csv", *flag)
    key = declare_relationship("$input", "buyer", "crm/customers.csv", "id")
    shop.run("joins", "input.csv", *write_corrections(shop, key))


def test_commands_without_an_index_check_only_the_syntax(shop):
    shop.write("recipe.json", '{"format": "lakelift-recipe", "version": 1, "columns": []}')
    commands = [
        ("apply", "recipe.json", "input.csv", "--output", "out.csv", "--on-drift", "warn"),
        ("sql", "recipe.json"),
        ("inspect", "input.csv"),
    ]
    flag = write_corrections(shop, {"tables": {"absent.csv": {}}})
    assert "no table" in shop.expect_error("index", *flag)
    for command in commands:
        shop.run(*command, *flag)
    write_corrections(shop, "{")
    for command in commands:
        assert "not valid JSON" in shop.expect_error(*command, *flag)


def test_inferred_time_is_stated_once(shop):
    cutoffs = [f"2024-0{2 + i % 4}-{1 + i % 27:02}" for i in range(100)]
    shop.write("dated.csv", {"buyer": CUSTOMER_IDS * 5, "cutoff": cutoffs, "y": range(100)})
    command = ("discover", "dated.csv", "--target", "y", "--max-queries", 2)
    sentence = 'no lake row later than "cutoff" is used; --time names another column'

    text = shop.run(*command, "--report", "report.html")
    assert (text.stdout.count(sentence), text.stderr.count(sentence)) == (1, 0)
    assert "--no-time turns this off" in (shop.root / "report.html").read_text()
    as_json = shop.run(*command, "--json")
    assert json.loads(as_json.stdout)["time"] == {"columns": ["cutoff"], "inferred": True}
    assert as_json.stderr.count(sentence) == 1
    assert shop.run_json(*command, "--time", "cutoff")["time"]["inferred"] is False
    assert shop.run_json(*command, "--no-time")["time"] is None
