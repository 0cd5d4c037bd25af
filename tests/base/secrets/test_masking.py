import base64
import hashlib
import json
import random
import warnings

import pytest
from hypothesis import given
from hypothesis import strategies as st

from strut.base.secrets import redact
from strut.base.secrets.masking import MASK, Masker, unmasked
from tests.support.fake_secrets import LETTERS, PASSWORD, noise, private_key, starred, tokens

SETTINGS = [
    (
        "database.yml",
        "production:\n  adapter: postgresql\n  pool: <%= ENV.fetch('N') { 5 } %>\n  password: @@\n  host: db",
    ),
    ("a.yml", "db:\n  password: '@@'  # rotate\n  port: 5"),
    ("a.yml", "db:\n  password: @@ # rotate\n  port: 5"),
    ("a.yml", "db:\n  password: >-\n    @@\n  port: 5"),
    ("a.yml", "db: {user: app, password: '@@'}"),
    ("a.yml", "db:\n  user: app\n  # password: @@"),
    ("compose.yml", "environment:\n  - POSTGRES_PASSWORD=@@\n  - TZ=UTC"),
    ("compose.yml", 'environment:\n  - "MYSQL_ROOT_PASSWORD=@@"'),
    ("compose.yml", "environment:\n  POSTGRES_PASSWORD: ${DB_PASSWORD:-@@}"),
    ("pod.yaml", 'env:\n  - name: DB_PASSWORD\n    value: "@@"'),
    ("pod.yaml", "env:\n  - name: DB_PASSWORD\n    value: @@"),
    ("a.yml", "mail:\n  user: app\n  pass: @@"),
    ("a.yml", "jwt:\n  secret: @@"),
    ("a.yml", "a: 1\nno_reply_password: @@"),
    ("a.yml", "a: 1\nNEXT_AUTH_SECRET: @@"),
    ("compose.yml", "environment: [POSTGRES_PASSWORD=@@, TZ=UTC]"),
    ("compose.yml", "command: redis-server --requirepass @@"),
    ("a.ini", "[db]\nPassword = @@"),
    ("a.xml", "<name>db.password</name><value>@@</value>"),
    ("a.cs", 'var login = "Server=db;Uid=sa;Pwd=@@;";'),
    ("a.go", 'dsn := "app:@@@tcp(db:3306)/shop"'),
    ("a.toml", '[db]\npassword = "@@"'),
    ("a.ini", "[db]\nuser = app\npassword = @@"),
    ("a.ini", "[db]\nuser=app\npasswd=@@"),
    ("a.json", '{\n  "dbPassword": "@@",\n  "port": 5\n}'),
    ("a.json", '{"a":1,"client_secret":"@@","b":2}'),
    ("a.json", '{"log": "{\\"password\\": \\"@@\\"}"}'),
    ("a.json", '{"Default": "Server=db;User Id=sa;Password=@@;Encrypt=true"}'),
    ("a.xml", "<server>\n  <password>@@</password>\n</server>"),
    ("a.xml", '<Resource username="app" password="@@" />'),
    ("a.xml", '<property name="hibernate.connection.password">@@</property>'),
    ("web.config", '<add key="SmtpPassword" value="@@" />'),
    ("a.properties", "spring.datasource.username=app\nspring.datasource.password=@@"),
    ("env.sh", "export DB_PASS=@@"),
    ("env.sh", "PGPASSWORD=@@ psql -h db"),
    ("env.sh", "SECRET_KEY_BASE=@@"),
    ("env.sh", "GITHUB_TOKEN=@@"),
    ("run.sh", "tool --password=@@ --verbose"),
    ("run.sh", "curl -s -u admin:@@ https://example.com"),
    ("run.sh", "mysql -u root -p@@ shop"),
    ("Dockerfile", "ENV DB_PASSWORD @@"),
    ("redis.conf", "requirepass @@"),
    ("init.sql", "CREATE USER app WITH PASSWORD '@@';"),
    ("a.yml", "url: postgres://app:@@@db.example.com:5432/shop"),
    ("a.yml", "url: redis://:@@@cache:6379/0"),
    ("a.yml", "url: jdbc:mysql://db/shop?user=app&password=@@&ssl=true"),
    ("settings.py", 'DATABASES = {"default": {"PASSWORD": "@@", "PORT": 5}}'),
    ("settings.py", 'api_key: str = "@@"'),
    ("settings.py", 'PASSWORD = os.environ.get("DB_PASSWORD", "@@")'),
    ("wp-config.php", "define('DB_PASSWORD', '@@');"),
    ("a.rb", "connect(:password => '@@')"),
    ("a.rb", "ENV['SMTP_PASSWORD'] ||= '@@'"),
    ("database.yml", "staging:\n  password: <%= ENV['P'] || '@@' %>"),
    ("settings.py", 'PASSWORD = os.getenv("P", "@@")'),
    ("settings.py", 'JWT_SECRET = (\n    "@@"\n)'),
    ("a.py", "requests.get(url, auth=('admin', '@@'))"),
    ("compose.yml", "environment:\n  - RABBITMQ_DEFAULT_PASS=${P:-@@}"),
    ("compose.yml", 'command: ["app", "--password", "@@"]'),
    ("compose.yml", 'test: ["CMD", "mysqladmin", "ping", "-p@@"]'),
    ("pod.yaml", "args:\n  - --password\n  - @@"),
    ("ci.yml", "- run: docker login -u ci -p @@ example.com"),
    ("ci.yml", "- run: sshpass -p '@@' ssh -p 2222 host"),
    ("run.sh", "redis-cli -a @@ ping"),
    ("a.properties", "url=jdbc:oracle:thin:scott/@@@db:1521/shop"),
    ("main.tf", 'variable "db_password" {\n  type = string\n  default = "@@"\n}'),
]
VIEWS = {
    "cat": lambda name, text: text,
    "crlf": lambda name, text: text.replace("\n", "\r\n"),
    "cat -n": lambda name, text: "\n".join(f"{n:6}\t{line}" for n, line in enumerate(text.split("\n"), 1)),
    "grep -rn": lambda name, text: "\n".join(f"conf/{name}:{n}:{line}" for n, line in enumerate(text.split("\n"), 1)),
    "grep -n": lambda name, text: "\n".join(f"{n}:{line}" for n, line in enumerate(text.split("\n"), 1)),
    "added": lambda name, text: f"--- /dev/null\n+++ b/{name}\n@@ -0,0 +1 @@\n+" + text.replace("\n", "\n+"),
    "removed": lambda name, text: f"--- a/{name}\n+++ /dev/null\n@@ -1 +0,0 @@\n-" + text.replace("\n", "\n-"),
}
ORDINARY = [
    'parser.add_argument("--password", "-p")\nclick.option("--password", "pw_value")',
    'command = ["app", "--password", "--verbose"]',
    "password: ${DB_PASSWORD:?missing}",
    "docker login -u ci -p $TOKEN example.com && docker run -p 8080:80 app",
    "| Provider | API key |\n|---|---|\n| One | `ONE_API_KEY` |\n| Two | required |",
    'variable "db_password" {\n  type = string\n}\nvariable "size" {\n  default = "db.t3.micro"\n}',
    "diff --git a/.env b/.env\n--- a/.env\n+++ b/.env\n@@ -1 +1 @@\n-HOST=localhost\n+DEBUG=true",
    "REVISION=" + hashlib.sha1(b"").hexdigest(),
    'password = request.form["password"]',
    "password = request.form.get('password')",
    "def login(user: str, password: str) -> Token:",
    "class Login(BaseModel):\n    user: str\n    password: SecretStr\n    token: OAuth2Token",
    "    password: str | None = None",
    "    password: Optional[str]",
    "interface Login {\n  password: string;\n}",
    "def connect(value):\n    password = value\n    return password",
    "self.password = password",
    "password = new_password",
    "user = User(name=name, password=password1)",
    "connect(\n    host=host,\n    password=secret,\n)",
    "const body = { user, password: hashed };",
    'password = input("Password: ") or ask("again")',
    'url = base + "?password=" + quote(password) + "&x=1"',
    'print(f"password={password}")',
    'type = hidden ? "password" : "text"',
    'PASSWORD = "password"',
    'PASSWORD_FIELD = "pwd_input"',
    "DB_PASSWORD = os.environ['DB_PASSWORD']",
    "password: ${DB_PASSWORD}",
    "password: $DB_PASSWORD",
    "password: ${{ secrets.DB_PASSWORD }}",
    'password: "{{ vault_password }}"',
    "password: <%= ENV['DB_PASSWORD'] %>",
    "password: !secret db_password",
    "password: *default_password",
    "password:\n  type: string\n  minLength: 8",
    "password:\nhost: db2host",
    "password_min_length: 12\npassword_file: /run/secrets/db\nrequire_password: true",
    "API_KEY=your-api-key-here\nDB_PASSWORD=\nTOKEN=<token>",
    "postgres://user:password@localhost/db and postgres://app:${PASSWORD}@db/shop",
    "http://localhost:8000/users/@me",
    '{"password": "Enter your password", "forgotPassword": "Forgot it?"}',
    '<input type="password" name="password" placeholder="Password">',
    '<label for="password">Password</label>',
    "Password: must be at least 12 characters long.",
    "The password is hashed with bcrypt. A token: a short string. The key: rotation every 90 days.",
    "Reset your password: open Settings, then Security.",
    "password: the user's password, as typed",
    'token = "identifier"\npad_token = "<pad>"\nmax_tokens = 4096\ncache_key = "user2024profile"',
    "secret:\n  secretName: db-password",
    "password_hash: 5f4dcc3b5aa765d61d8327deb882cf99\nnext_page_token: abc123xyz9",
    "The password is hashed with argon2id, and the secret is AES-256 encrypted.",
    "def ask\n  password = gets_noecho\n  password\nend",
    "a = 1\npassword = var.db_password",
    "PWD=/home/user1234/project",
    "commit " + hashlib.sha1(b"").hexdigest(),
    "chash:" + hashlib.sha256(b"").hexdigest() + ":10-20",
    '"integrity": "sha384-' + base64.b64encode(hashlib.sha384(b"").digest()).decode() + '"',
    "id: 123e4567-e89b-12d3-a456-426614174000, call00012, toolu_" + noise(24),
    "task-" + noise(40),
    "\n".join([noise(70, 1, "ACGT")] * 3),
    private_key()[0].replace("RSA PRIVATE KEY", "CERTIFICATE"),
    'HEADER = "-----BEGIN RSA PRIVATE' + ' KEY-----"\nFOOTER = "-----END RSA PRIVATE' + ' KEY-----"\nreturn',
]


@pytest.mark.parametrize("password", [PASSWORD, "swordfish", "s3cr!t-Pa55", "my_secret_password"])
def test_a_password_is_masked_in_each_format_however_a_command_shows_it(password):
    for name, template in SETTINGS:
        for view, show in VIEWS.items():
            shown = show(name, template.replace("@@", password, 1))
            wanted = show(name, template.replace("@@", "***", 1))
            assert starred(Masker().text(shown)) == wanted, view
        assert starred(Masker().text(template.replace("@@", password, 1), name)) == template.replace("@@", "***", 1)


@pytest.mark.parametrize(
    "line",
    [
        "password: @@",
        "  password: @@",
        "db: {user: app, password: @@}",
        "Authorization: Bearer @@",
        "curl -H 'X-Api-Key: @@' localhost",
        "tool --token @@",
        "machine example.com login me password @@",
        "**Password:** @@",
        "Log in with password: @@.",
        "The admin password is `@@`.",
        "| password | @@ |",
        "| Service | User | Password |\n|---|---|---|\n| db | app | `@@` |",
        " id | password\n----+---------\n  1 | @@",
        "user,password,role\nann,@@,admin",
        "config.pepper = '@@'",
        "diff --git a/api/.env b/api/.env\n--- a/api/.env\n+++ /dev/null\n@ -1 +0,0 @\n-MAILER=@@",
        "DB_PASSWORD_ADMIN=@@",
        'password = """\n@@\n"""',
        '{"password":\n  "@@"}',
        "<key>password</key>\n<string>@@</string>",
        "kind: Secret\ndata:\n  db: @@\n---\nkind: ConfigMap\ndata:\n  db: shop2024x",
        'dsn = "host=db password=@@ port=5"',
        "title: a; password: @@; port: 5",
    ],
)
def test_a_password_that_is_no_word_is_masked_with_nothing_around_it(line):
    assert starred(Masker().text(line.replace("@@", PASSWORD))) == line.replace("@@", "***")


@pytest.mark.parametrize(
    "password",
    [
        "correct horse battery staple",
        "p@ss:w/rd#1",
        "48151623",
        "SuperSecret",
        "my secret pass 42",
        "pässwörd7",
        "a(b)c.d$9",
    ],
)
def test_a_password_with_spaces_or_symbols_is_masked_whole(password):
    for template in ("db:\n  user: app\n  password: @@\n", '[db]\npassword = "@@"\n', "[db]\npassword = @@\n"):
        assert starred(Masker().text(template.replace("@@", password), "a.conf")) == template.replace("@@", "***")
        assert starred(Masker().text(template.replace("@@", password))) == template.replace("@@", "***")


@pytest.mark.parametrize("text", ORDINARY)
def test_code_prose_references_and_hashes_are_left_alone(text):
    for show in VIEWS.values():
        assert Masker().text(shown := show("notes", text)) == shown
    assert Masker().text(text, "a.py") == text


@pytest.mark.parametrize("kind", tokens())
def test_a_token_of_a_known_shape_is_masked_wherever_it_is(kind):
    for seed in range(20):
        token = tokens(seed)[kind]
        for template in ("@@", "use @@ here", '{"a": "x\\n@@"}', "X=@@\nY=1", "https://example.com/?t=@@&x=1", "(@@)."):
            assert starred(Masker().text(template.replace("@@", token))) == template.replace("@@", "***")


@pytest.mark.parametrize(("kind", "width"), [("RSA ", 64), ("", 64), ("OPENSSH ", 70), ("ENCRYPTED ", 64)])
@pytest.mark.parametrize("view", [*VIEWS, "json", "literal", "yaml", "spaces"])
def test_no_line_of_a_private_key_is_left_however_it_is_cut(kind, width, view):
    show = (
        VIEWS.get(view)
        or {
            "json": lambda name, text: json.dumps({"key": text + "\n"}),
            "literal": lambda name, text: "\n".join(f'    "{line}\\n"' for line in text.split("\n")),
            "yaml": lambda name, text: "tls: |\n    " + text.replace("\n", "\n    "),
            "spaces": lambda name, text: text.replace("\n", " "),
        }[view]
    )
    for seed in range(30):
        key, body = private_key(kind, seed, width)
        lines = key.split("\n")[:-1]
        for part in (lines, lines[:3], *([] if view == "spaces" else [lines[-4:], lines[2:5], lines[3:4]])):
            masked = Masker().text(shown := show("deploy_key", "\n".join(part)))
            assert not [line for line in body if line[4:] in masked], masked
            assert masked.count("\n") == shown.count("\n")


def test_one_value_has_one_mask_which_is_no_plain_hash_of_it():
    text = f"a:\n  password: {PASSWORD}\n  # was {PASSWORD}\nb:\n  password: other{PASSWORD[:3]}"
    first, again, other = MASK.findall(Masker().text(text))
    assert first == again != other
    for algorithm in ("md5", "sha1", "sha256"):
        assert hashlib.new(algorithm, PASSWORD.encode()).hexdigest()[:8] not in first


def test_in_data_a_name_announces_its_value_and_signed_reasoning_and_pictures_are_untouched():
    token = tokens()["google"]
    kept = {"thinking": [{"signature": token}], "image": {"media_type": "image/png", "base64": token}}
    masked = Masker().data({"password": "swordfish", "command": ["tool", "--password", "swordfish"], **kept})
    assert json.loads(starred(json.dumps(masked))) == {
        "password": "***",
        "command": ["tool", "--password", "***"],
        **kept,
    }
    assert Masker().data(kept) is kept


def test_an_error_loses_logins_tokens_and_this_process_s_keys(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "plain words")
    message = redact(f"https://me:pw@example.com refused plain words and {tokens()['github']}")
    assert starred(message) == "https://example.com refused *** and ***"


def test_loading_the_rules_leaves_warnings_as_they_were():
    before = warnings.showwarning
    assert MASK.fullmatch(Masker().text(tokens()["aws"]))
    assert warnings.showwarning is before


PIECES = [*(template for _, template in SETTINGS), *ORDINARY, *tokens().values(), private_key()[0], *"\n\"' :=\\İ"]


@given(st.lists(st.sampled_from(PIECES), max_size=8), st.sampled_from(["", "a.py", "a.yml"]), st.integers(0, 99))
def test_masking_keeps_lines_and_can_be_taken_back_exactly(pieces, path, seed):
    password = noise(random.Random(seed).randint(4, 30), seed, LETTERS + "!#-_.")
    text, found = "\n".join(pieces).replace("@@", password), {}
    masked = Masker().text(text, path, found)
    assert masked.count("\n") == text.count("\n")
    assert unmasked(masked, found) == text
    assert Masker().text(masked, path) == masked


def test_a_password_in_yaml_is_masked_when_cat_has_joined_its_file_to_code():
    shown = "import os\nprint(os.name)\ndb:\n  password: my.own.word\ndef f():\n"
    assert starred(Masker().text(shown)) == shown.replace("my.own.word", "***")


@pytest.mark.parametrize("piece", ["a", "A1", "eyJa.", "sk-", "://a:", "a@tcp(", "curl ", "password:", "-", " "])
def test_a_secret_is_found_after_one_piece_repeated_so_often_that_backtracking_would_never_end(piece):
    before = private_key()[0].partition("\n")[0] + "\n!" + piece * (300_000 // len(piece))
    assert starred(Masker().text(f"{before}\n\n!\npassword: {PASSWORD}")).endswith("\npassword: ***")


def test_a_value_ends_at_a_nul_and_the_current_folder_is_no_password():
    rest = "\0PWD=/tmp/pytest-of-root/pytest-117/popen-gw1/test_is1/project\0CapEff:\t0000\n"
    assert MASK.sub("*", Masker().text(f"A=1\0DB_PASSWORD={PASSWORD}{rest}")) == f"A=1\0DB_PASSWORD=*{rest}"
