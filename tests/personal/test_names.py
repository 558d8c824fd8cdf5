"""Names, addresses and places, through the bundled model. Every value is synthetic."""

import unicodedata
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from handrail.limits import Deadline, UncheckedError
from handrail.scan.personal import find_personal_data
from handrail.scan.personal.names import WEIGHTS

ADDRESS = "418 Alder Creek Road, Apt 7, Boise, ID 83702"


def found(text, field=""):
    return [(span.kind, text[span.start : span.end]) for span in find_personal_data(text, field=field)]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        (f"Ship it to Marta Oduya, {ADDRESS}.", [("PERSON", "Marta Oduya"), ("ADDRESS", ADDRESS)]),
        (
            "Marta Oduya\nLindenstraße 12\n50674 Köln",
            [("PERSON", "Marta Oduya"), ("ADDRESS", "Lindenstraße 12\n50674 Köln")],
        ),
        ("btw priya moved to lisbon last week", [("PERSON", "priya"), ("LOCATION", "lisbon")]),
        ("Sean O'Malley's account is locked.", [("PERSON", "Sean O'Malley")]),
        ("Tomasz upgraded Jenkins and Cassandra.", [("PERSON", "Tomasz")]),
        ("Ask Ana Silva (ana@example.com).", [("PERSON", "Ana Silva"), ("EMAIL", "ana@example.com")]),
        ('{"text": "Thanks,\\nAna Silva"}', [("PERSON", "Ana Silva")]),
    ],
)
def test_values_are_found_whole(text, values):
    assert found(text) == values


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Use Dijkstra's algorithm and the Levenshtein distance.",
        "Deploy to eu-central-1 (Frankfurt) at 09:00 Europe/Berlin.",
        "Rename first_name and last_name in the users table.",
        "Logs are in /home/sarah/logs, on the branch sarah/fix-login.",
        "Call `sarah` or sarah_jones() from sarah.py",
        '{"address": "0x7ffd5e8c1a20"}',
        "See https://example.com/people/Sarah-Jones for details.",
        "Refund [HR:PERSON:a1b2c3d4] today.",
        "Don't merge yet.",
        "サーバーを再起動してください。",
    ],
)
def test_technical_text_is_left_alone(text):
    assert found(text) == []


@pytest.mark.parametrize(
    ("field", "value", "kind"),
    [
        ("first_name", "Hope", "PERSON"),
        ("lastName", "Baker", "PERSON"),
        ("city", "Reading", "LOCATION"),
        ("postal_code", "83702", "ADDRESS"),
    ],
)
def test_the_field_tells_what_a_bare_value_is(field, value, kind):
    assert found(value, field) == [(kind, value)]
    assert found(value, "status") == []


def test_a_colour_is_not_a_name():
    assert found("Amber", "backgroundColor") == []


def test_accents_and_line_ends_may_be_saved_either_way():
    name = unicodedata.normalize("NFD", "José Muñoz")
    assert found(f"Regards,\r\n{name}\r\n") == [("PERSON", name)]


def test_long_text_loses_nothing_between_windows():
    text = f"The build is green again. Please send the contract to Marta Oduya at {ADDRESS}.\n" * 120
    assert found(text) == [("PERSON", "Marta Oduya"), ("ADDRESS", ADDRESS)] * 120


def test_the_deadline_is_kept():
    with pytest.raises(UncheckedError):
        find_personal_data("Ask Marta.", Deadline(0))


PIECES = [
    "Ana Silva",
    ADDRESS,
    "ana@example.com",
    "+44 20 7946 0958",
    " ",
    "\n",
    "#",
    ")",
    "\ud800",
    "\ue001",
]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=6)).map("".join), st.text(max_size=8))
def test_spans_are_in_order_and_apart(text, field):
    spans = find_personal_data(text, field=field)
    assert all(0 <= span.start < span.end <= len(text) for span in spans)
    assert all(one.end <= other.start for one, other in pairwise(spans))


def test_the_model_is_small():
    assert sum(path.stat().st_size for path in WEIGHTS.iterdir()) < 10_000_000
