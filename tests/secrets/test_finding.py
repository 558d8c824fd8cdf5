import base64
import json
import random
import tomllib
from pathlib import Path
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.synthetic import assemble, marked

from handrail.limits import Deadline, UncheckedError
from handrail.scan.secrets import find_secrets, is_placeholder, is_unmistakable

CASES = sorted((Path(__file__).parents[2] / "benchmarks/secret_cases").glob("*.toml"))
TOKEN = assemble("ghp_<A36>", random.Random(1))
BEGIN, END = (f"-----{word} RSA PRIVATE KEY-----" for word in ("BEGIN", "END"))


def values_in(text, **options):
    return [text[span.start : span.end] for span in find_secrets(text, **options)]


@pytest.mark.parametrize(
    "recipe",
    [
        "TRACKER_API_TOKEN=⟦<A32>⟧",
        "key: ⟦<A31>⟧",
        "export DB_PASSWORD=⟦<A6>&<A6>)⟧",
        "export API_KEY=⟦<h32>⟧; make",
        "password: ⟦<Word><d4>⟧ # old",
        "DB_PASSWORD=⟦<word><word>⟧",
        'passphrase = "⟦<word> <word> <word> <word>⟧"',
        "auth: { user: 'ada', pass: '⟦<A10>⟧' }",
        'password = "⟦<A6>\\"<A6>⟧"',
        'api_key: str = SecretStr("⟦<A24>⟧")',
        'builder.setPassword("⟦<A12>⟧")',
        'api_keys = ["⟦<A24>⟧", "⟦<A24>⟧"]',
        "api_token: &shared ⟦<uuid>⟧",
        "API_TOKEN ....... ⟦<A24>⟧",
        'api_key: str = Field(default="⟦<h32>⟧")',
        'public string ApiKey { get; set; } = "⟦<h32>⟧";',
        "PATH=/bin\0API_KEY=⟦<h32>⟧\0HOME=/root",
        '~ api_token = "⟦<h32>⟧" -> "⟦<h32>⟧"',
        "TOKEN=${TOKEN:-⟦<A24>⟧}",
        "/items?access_token=⟦<A24>⟧&page=2#top",
        "Server=db;Password=⟦<A6>!<A6>⟧;User Id=sa",
        "Uid=app;Pwd={⟦<A8>;<d3><A8>⟧};",
        "<password><![CDATA[⟦<A14>⟧]]></password>",
        "<key>API_TOKEN</key>\n<string>⟦<A24>⟧</string>",
        "- name: DB_PASSWORD\n  value: ⟦<A14>⟧\n- name: BUILD\n  value: <A14>",
        "- name: DB_PASSWORD\n  valueFrom: {}\n- name: BUILD\n  value: <A14>",
        "a.yml:3:token: |\na.yml:4:  ⟦<A24>⟧",
        "+token = <<EOT\n+⟦<A24>⟧\n+EOT",
        '{"out": "{\\"client_secret\\": \\"⟦<A12>\\/<A12>⟧\\"}"}',
        '{"out": "API_KEY\\u003d⟦<A24>⟧\\nB=1"}',
        "&quot;token&quot;: &quot;⟦<A24>⟧&quot;",
        "\x1b[01;31m\x1b[KTOKEN\x1b[m\x1b[K=⟦<A24>⟧\x1b[m",
        "\x1b[31m⟦ghp_\x1b[m<A36>⟧",
        'api_key = "⟦<A24>⟧',
        "Cookie: _ga=GA1.2.<d10>; session=⟦<A30>⟧; csrftoken=<A32>",
        "id,token,commit\n1,⟦<h32>⟧,<h40>\n2,⟦<h32>⟧,<h40>",
        "NAME   API KEY   AGE\nshop   ⟦<A24>⟧   3d",
        "kind: Secret\ndata:\n  user: <b64:<A12>>\n  stripe: ⟦<b64:<A24>>⟧\n---\nkind: ConfigMap",
        "MNEMONIC=⟦" + " ".join(["<z5>"] * 12) + "⟧",
        "TOKENS=⟦ghp_<A36>⟧,⟦ghp_<A36>⟧",
        "https://x-access-token:⟦ghs_<A36>⟧@git.shop.test",
        f"⟦{BEGIN}\n<pem>\n{END}⟧\nnext",
        f"     1\t⟦{BEGIN}\n     2\t<b64>\n     3\t<b64>\n     4\t{END}⟧",
        f"k.pem:1:⟦{BEGIN}\nk.pem-2-<b64>\nk.pem-3-<b30>⟧\n[output cut short]",
        f'{{"key": "⟦{BEGIN}\\n<b64>\\n<b64>\\n{END}⟧\\n"}}',
        f"⟦{BEGIN}\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,<H32>\n\n<b64>\n<b64>⟧\ndone",
        f"$ tail -3 key\n⟦<b64>\n<b10>==\n{END}⟧",
        f'text.replace("{BEGIN}", "").replace("{END}", "")',
        f"{BEGIN}\n...\n{END}",
        "PASS: binutils/x86-64/pr21231a",
        "const derivedKey = hkdfSync('sha512', a);",
        "#define GRE_KEY\t\t__cpu_to_be16(0x2000)",
        "secret = this.#authentication.clientSecret;",
        "def exchange(key: X25519PrivateKey | X448PublicKey):",
        'ZONE_ID_PAT = "[a-zA-Z0-9]+(?:%25)"',
        '"Resource": "arn:aws:rds:*:*:db:reader-2*"',
        '"ClientToken": "<uuid>"',
        "https://ci:{os.environ['GITHUB_TOKEN']}@git.shop.test",
        "pip/version.py,sha256=<A3>-fw_<A36>,160",
        "--color-pass-secondary: var(--green-700);",
        "TOKEN=[HR:GITHUB_TOKEN:<h14>] postgres://app:[HR:PASSWORD:<h14>]@db",
    ],
)
def test_exactly_the_marked_parts_are_found(recipe):
    text, values = marked(recipe)
    assert values_in(text) == values


@pytest.mark.parametrize("file", CASES, ids=lambda file: file.stem)
def test_look_alikes_stay(file):
    texts = [marked(recipe)[0] for recipe in tomllib.loads(file.read_text())["lookalikes"]]
    assert [text for text in texts if find_secrets(text)] == []


@pytest.mark.parametrize(
    "encoded",
    [
        base64.b64encode(f"the token is {TOKEN}".encode()).decode(),
        base64.encodebytes(f"{'PORT=8080 ' * 4}GH={TOKEN}".encode()).decode().strip(),
        base64.b64encode(base64.b64encode(TOKEN.encode())).decode(),
        TOKEN.encode().hex(),
    ],
    ids=["base64", "wrapped", "twice", "hex"],
)
def test_an_encoded_secret_is_covered_whole(encoded):
    text = f"out: {encoded}\nall done"
    assert [(text[s.start : s.end], s.service) for s in find_secrets(text)] == [(encoded, "github")]


def test_of_a_large_encoded_text_only_the_part_with_the_secret_is_covered():
    padding = "some words " * 3000
    text = base64.b64encode(f"{padding}{TOKEN} {padding}".encode()).decode()
    (span,) = find_secrets(text)
    assert span.end - span.start < 1000
    assert TOKEN.encode() in base64.b64decode(text[span.start // 4 * 4 : span.end // 4 * 4])


def test_percent_encoding_keeps_the_span_exact():
    assert values_in("state=" + quote(json.dumps({"t": TOKEN}))) == [TOKEN]


def test_only_true_secrets_of_a_service_name_one():
    text = marked(f"<jwt> {TOKEN} PASSWORD=<A14>\n{BEGIN}\n<pem>\n{END}")[0]
    found = [(span.service, span.by_format) for span in find_secrets(text)]
    assert found == [("", True), ("github", True), ("", False), ("nobody", True)]


def test_in_source_code_an_unquoted_word_is_an_identifier():
    text = "password = " + "winter2024"
    assert values_in(text, file_name="app.ini") == ["winter2024"]
    assert values_in(text, file_name="app.py") == []


def test_a_secret_is_found_at_every_offset_around_a_chunk_boundary():
    for padding in range(32_720, 32_775):
        assert values_in(" " * padding + TOKEN) == [TOKEN]


def test_a_passed_deadline_stops_the_search():
    with pytest.raises(UncheckedError):
        find_secrets("some text to search", Deadline(0))


@pytest.mark.parametrize("recipe", ["<A24>", "<h32>", "<uuid>", "<Word>#<d4><Word>", "<b43>="])
def test_a_random_value_is_unmistakable(recipe):
    assert is_unmistakable(marked(recipe)[0])


@pytest.mark.parametrize(
    "value",
    [
        "",
        "postgres",
        "development",
        "my-app-secret-key",
        "us-east-1-prod",
        "password1234",
        "1790012345",
        "x" * 40,
    ],
)
def test_a_value_that_may_turn_up_by_chance_is_not(value):
    assert not is_unmistakable(value)


@pytest.mark.parametrize(
    "value",
    [
        "your-key-here",
        "<token>",
        "${TOKEN}",
        "$TOKEN",
        "{{ token }}",
        "sk-xxxxxxxx",
        "****",
        "changeme",
        "none",
    ],
)
def test_a_stand_in_is_a_placeholder(value):
    assert is_placeholder(value)


def test_a_random_value_that_holds_a_sequence_is_not():
    assert not is_placeholder(marked("xoxb-1234567890-<A24>")[0])


PIECES = [
    *"\n\r\t \\\"'=:,;|{}[]()<>@&%/+-\udc80é",
    *[
        "\\n",
        "\x1b[0m",
        "\\u0022",
        "%3D",
        "://",
        "password",
        "API_KEY",
        "Cookie: ",
        "Bearer ",
        "kind: Secret",
    ],
    *["data:", "name: ", "value: ", "[HR:A:1]", BEGIN, END, TOKEN, TOKEN[4:], TOKEN.encode().hex()],
]


@settings(max_examples=500, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_spans_are_in_order_and_within_the_text(text):
    position = 0
    for span in find_secrets(text + " " + TOKEN):
        assert position <= span.start < span.end
        position = span.end
    assert position == len(text) + 1 + len(TOKEN)
