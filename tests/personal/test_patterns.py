"""Personal data that its shape gives away. Every value is synthetic."""

import subprocess
import sys
from random import Random

import pytest

from handrail.limits import Deadline, UncheckedError
from handrail.rules.personal import iban_lengths
from handrail.scan.personal import find_personal_data


def found(text, field=""):
    return [
        (span.kind, text[span.start : span.end])
        for span in find_personal_data(text, field=field, names=False)
    ]


def card(start):
    total = sum(sum(divmod(int(digit) * (2 - at % 2), 10)) for at, digit in enumerate(reversed(start)))
    return start + str(-total % 10)


def iban(country, account):
    number = int("".join(str(int(character, 36)) for character in f"{account}{country}00"))
    return f"{country}{98 - number % 97:02}{account}"


def grouped(value, separator=" "):
    return separator.join(value[at : at + 4] for at in range(0, len(value), 4))


VISA = card("453201511283036")
AMEX = card("37144963539843")
IBAN = iban("DE", "500105175407324931")
SSN = "-".join(["536", "90", "4399"])


@pytest.mark.parametrize(
    ("kind", "value", "text"),
    [
        ("EMAIL", "ana.o'neil+shop@mail.example.co.uk", "Write to {}."),
        ("EMAIL", "zoë@exämple.de", "<{}>"),
        ("EMAIL", "ana@example.com", '{{"text": "Hello\\n{}"}}'),
        ("EMAIL", "ana@example.com", "[mail](mailto:{})"),
        ("EMAIL", "ana@example.com", "reach '{}'"),
        ("PHONE", "+44 20 7946 0958", "{} after six"),
        ("PHONE", "+49 (0)30 901820", "{}"),
        ("PHONE", "(415) 555-0134 x22", "Try {}."),
        ("PHONE", "415.555.0134", "Try {}."),
        ("PHONE", "415 555 0134", "Try {}."),
        ("PHONE", "415-555-0134", "Try {} 3 times"),
        ("PHONE", "415-555-0134", "Room 12 {}"),
        ("PHONE", "06 39 98 12 34", "{}"),
        ("PHONE", "4155550134", "text me on {}"),
        ("PHONE", "4155550134", "my number is {}"),
        ("PHONE", "07700900123", "she's on {}"),
        ("PHONE", "555 0134", "{} (mobile)"),
        ("SSN", SSN, "It is {}."),
        ("SSN", SSN, "SSN-{}"),
        ("SSN", SSN.replace("-", "\u2011"), "It is {}."),
        ("SSN", SSN.replace("-", ""), "social security number: {}"),
        ("SSN", SSN.replace("-", " "), "It is {}"),
        ("CARD", VISA, "use {}"),
        ("CARD", VISA, '"Details:\\n{}"'),
        ("CARD", VISA, "order 12,{},paid"),
        ("CARD", grouped(VISA), "{} 123"),
        ("CARD", grouped(VISA), "{} 12/29"),
        ("CARD", grouped(VISA), "in 2026 {}"),
        ("CARD", grouped(VISA, "\u00a0"), "{}"),
        ("CARD", grouped(VISA, "-"), "{}."),
        ("CARD", f"{AMEX[:4]} {AMEX[4:10]} {AMEX[10:]}", "{}"),
        ("CARD", card("50381234567"), "my card is {}"),
        ("IBAN", IBAN, "Pay {} today"),
        ("IBAN", grouped(IBAN), "{} EUR 20"),
        ("IBAN", IBAN.lower(), "{}"),
        ("IP", "81.2.69.142", "Seen at {}."),
        ("IP", "81.2.69.142", "{}:51234"),
        ("IP", "81.2.69.142", "The driver logged in from {}"),
        ("IP", "5.9.14.22", "login from {}"),
        ("IP", "2a02:8071:5e2::9f1", "[{}]:443"),
    ],
)
def test_a_value_is_found_whole(kind, value, text):
    assert found(text.format(value)) == [(kind, value)]


@pytest.mark.parametrize(
    "text",
    [
        "git@github.com:acme/widgets.git",
        "ssh -p 22 deploy@build.example.com",
        "scp a.txt deploy@build.example.com:/srv",
        "postgres://app:secret@db.example.com/app",
        "react@18.2.0, logo@2x.png and getty@tty1.service",
        "noreply@example.com",
        "1790012345.482913377",
        "call took 1790012345123",
        "called on 2026-03-14 09:26:53 +0100",
        "order 415-555-0134",
        "id 4155550134",
        "+1234567.89 and +12 -3",
        "the call returned 12345678 rows",
        "4155550134",
        "536904399",
        "000-12-3456",
        "ISBN 978-0-306-40615-7",
        f"trace id {VISA}",
        f"0.{VISA}",
        f"https://example.com/status/{VISA}",
        VISA[:-1] + str((int(VISA[-1]) + 1) % 10),
        "0000 0000 0000 0000",
        IBAN[:2] + "00" + IBAN[4:],
        "127.0.0.1 10.0.0.5 172.16.4.2 192.168.1.1 169.254.1.1 100.64.0.1 255.255.255.0 0.0.0.0 ::1 fe80::1",
        "203.0.113.7 2001:db8::1 8.8.8.8 224.0.0.251",
        "allow 81.2.69.0/24",
        "Chrome/120.0.61.109, version 23.1.45.2, lib==4.25.1.3 and 1.2.3.4",
        "1.3.6.1.4.1.311",
        "20:15:33:44:55:66",
    ],
)
def test_a_look_alike_is_left_alone(text):
    assert found(text) == []


@pytest.mark.parametrize(
    ("field", "value", "kind"),
    [("ssn", "536904399", "SSN"), ("homePhone", "4155550134", "PHONE"), ("client_ip", "5.9.14.22", "IP")],
)
def test_the_field_tells_what_a_bare_value_is(field, value, kind):
    assert found(value, field) == [(kind, value)]
    assert found(value, "build_id") == []


def test_every_countrys_iban_is_found():
    random = Random(1)
    for country, length in iban_lengths().items():
        value = iban(country, "".join(random.choices("0123456789", k=length - 4)))
        for written in (value, grouped(value)):
            assert found(f"to {written} by noon") == [("IBAN", written)]


def test_the_deadline_is_kept():
    with pytest.raises(UncheckedError):
        find_personal_data(SSN, Deadline(0), names=False)


def test_patterns_load_no_model():
    program = (
        "import sys; from handrail.scan.personal import find_personal_data;"
        "find_personal_data('Ana Silva', names=False); sys.exit('numpy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0
