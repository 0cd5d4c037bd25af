import time

import pytest

from strut.base.secrets import is_secret
from strut.base.secrets.masking import masker_for
from strut.workspace import WorkspaceScan
from tests.support.fake_secrets import PASSWORD, noise, private_key, starred
from tests.support.files import write

HIDDEN = """
    .env api/.env.production client_secret.json client_secret_12-ab.apps.example.com.json config/master.key id_rsa kubeconfig
    .docker/config.json .config/gh/hosts.yml .kube/config .aws/credentials .azure/msal_token_cache.json credentials
    secrets/db_password.txt secrets/api_key token.json me_accessKeys.csv terraform.tfstate.backup
""".split()
VISIBLE = """
    src/credentials/auth.py src/credentials/schema.json app/secrets/store.go app/secrets/cases.json secrets/README.md
    .docker/Dockerfile .docker/php/php.ini .azure/pipeline.yml .aws/task-definition.json .kube/deployment.yaml
    id_rsa_test.py id_rsa.pub client_secret.py credentials.py ansible/hosts.yml config.json .env.example
""".split()


def test_stores_of_secrets_are_hidden_and_source_code_is_not(workspace):
    write(workspace, dict.fromkeys([*HIDDEN, *VISIBLE, ".ssh/config"], "x"))
    survey = WorkspaceScan.of(workspace)
    assert sorted(str(path.relative_to(workspace)) for path in survey.hidden) == sorted([*HIDDEN, ".ssh"])
    assert sorted(survey.files) == sorted(VISIBLE)
    assert [name for name in (*HIDDEN, *VISIBLE) if is_secret(workspace / name)] == HIDDEN


def masked(folder, text):
    (masker := masker_for(folder)).refresh()
    return starred(masker.text(text))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (".env", "DB_PASSWORD=@@\n"),
        (".env", "\ufeffexport STRIPE='@@' # live\r\nA=1\r\n"),
        ("deep/er/.env.local", 'ANYTHING="@@"'),
        (".env", "DATABASE_URL=postgres://app:@@@localhost/shop"),
        ("client_secret.json", '{"web":{"project_id":"shop","client_secret":"@@"}}'),
        ("config/master.key", "@@\n"),
        (".pgpass", "db:5432:shop:app:@@"),
        (".netrc", "machine example.com\n  login me\n  password @@"),
        (".npmrc", "//example.com/:_authToken=@@"),
        (".config/gh/hosts.yml", "example.com:\n  oauth_token: @@\n"),
        (".envs/.local/.postgres", "POSTGRES_PASSWORD=@@"),
        ("prod.tfvars", 'db_password = "@@"'),
        (".git/config", '[remote "origin"]\n\turl = https://me:@@@example.com/a.git'),
    ],
)
@pytest.mark.parametrize("value", [PASSWORD, "purple-monkey-dishwasher"])
def test_a_hidden_file_s_value_is_masked_wherever_it_appears(workspace, name, content, value):
    write(workspace, {name: content.replace("@@", value, 1)})
    assert masked(workspace, f"could not log in with {value}.") == "could not log in with ***."


def test_harmless_values_of_hidden_files_are_not_masked(workspace):
    settings = {
        "DEBUG": "true",
        "DB_HOST": "localhost",
        "RAILS_ENV": "development",
        "PORT": "5432",
        "REGION": "eu-central-1",
        "DB_NAME": "my_application_development",
        "SITE": "https://shop.example.com/app",
        "LOG": "/var/log/app1234.log",
        "DB_USER": "storefront",
        "DB_PASSWORD": "storefront",
        "POSTGRES_PASSWORD": "postgres",
        "API_KEY": "your-key-here",
        "MODEL": "gpt-4o-mini-2024-07-18",
        "ADMIN": "ada@example.com",
        "GREETING": "Welcome to the shop",
    }
    write(workspace, {".env": "".join(f"{name}={value}\n" for name, value in settings.items())})
    text = " and ".join(settings.values())
    assert masked(workspace, text) == text


def test_a_value_is_found_as_a_url_spells_it_and_after_its_file_changes(workspace):
    write(workspace, {"a/.env": "PASSWORD=p@ss/w0rd+1\n"})
    time.sleep(0.1)
    assert masked(workspace, f"p%40ss%2Fw0rd%2B1 {PASSWORD} {noise(20)}") == f"*** {PASSWORD} {noise(20)}"
    write(workspace, {"a/.env": f"PASSWORD={PASSWORD}\n", "a/b.env": f"X={noise(20)}"})
    assert masked(workspace, f"p@ss/w0rd+1 {PASSWORD} {noise(20)}") == "*** *** ***"


def test_a_line_of_a_key_file_with_an_ordinary_name_is_known_in_any_surroundings(workspace):
    key, body = private_key()
    write(workspace, {"deploy_key": key})
    assert masked(workspace, f"found {body[2]} there") == "found *** there"
