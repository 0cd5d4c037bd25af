import re
import subprocess
from pathlib import Path

import pytest

from strut.domains.rails import application
from tests.support.agents import acting, results, tools_of
from tests.support.files import write

RAILS = """
require "rails"
require "action_controller/railtie"
require "action_dispatch/routing/inspector"
class App < Rails::Application
  config.root, config.eager_load, config.secret_key_base, config.logger = Dir.pwd, false, "x", Logger.new(nil)
end
App.initialize!
ActionDispatch::Request.define_method(:controller_class) { Object }
Routing = ActionDispatch::Routing
puts Routing::RoutesInspector.new(App.routes.routes).format(Routing::ConsoleFormatter::Sheet.new)
ARGV.map(&:split).each do |verb, path|
  to = App.routes.recognize_path(path, method: verb)
  STDERR.puts "#{to[:controller]}##{to[:action]}"
end
"""
REQUESTS = [
    *"/ /photos/latest /photos/7.json /photos/search /de/about /de /t/a /t/a,b /top/1/page/2 /files/a/b.txt".split(),
    *"/books/a-b/chapters /chapters/x/edit /posts/make /~ann/ /hex/ab-1 /case/ABC".split(),
    *("PUT /photos/7", "POST /photos/1/tags/x/votes", "DELETE /any"),
]
APP = {
    "config/routes.rb": "Rails.application.routes.draw do\n  devise_for :users\n  resources :posts, only: %i[index show edit]\n"
    '  get "debug", to: "posts#debug" if Rails.env.development?\nend\n',
    "config/initializers/inflections.rb": "ActiveSupport::Inflector.inflections(:en) do |i|\n"
    '  i.irregular "cactus", "cacti"\n  i.acronym "API"\nend\n',
    "db/schema.rb": """ActiveRecord::Schema[8.0].define(version: 1) do
  create_table "posts" do |t|
    t.string "title", null: false
    t.bigint "user_id"
    t.index ["title"]
  end
  create_table("users", id: :uuid) { |t| t.string "name" }
end
""",
    "app/models/application_record.rb": "class ApplicationRecord < ActiveRecord::Base\n  primary_abstract_class\nend\n",
    "app/models/concerns/likeable.rb": "module Likeable\n  included do\n    has_many :likes, as: :subject\n"
    "    after_save :notify\n  end\nend\n",
    "app/models/post.rb": """class Post < ApplicationRecord
  include Likeable
  belongs_to :author, class_name: "User" # has_many :ghosts
  with_options dependent: :destroy do
    has_many :fans, through: :likes, source: :user
  end
  KINDS.each { |kind| has_many kind }
  validates :title, presence: true, length: {maximum: 80}
  scope :recent, -> { order(:id) }
  def publish! = true
  private
  def notify; end
end
""",
    "app/models/poll.rb": "class Poll < Post\nend\n",
    "app/models/like.rb": "class Like < ApplicationRecord\n  belongs_to :user\n  belongs_to :subject, polymorphic: true\nend\n",
    "app/models/user.rb": "class User < ApplicationRecord\n  has_many :posts\n  class Token < ApplicationRecord; end\nend\n",
    "app/models/odd.rb": """class Cactus < ApplicationRecord; end
class OAuthAPIKey < ApplicationRecord; end
class Own < ApplicationRecord; def self.table_name = "mine"; end
class Legacy < ApplicationRecord; self.table_name = "tbl_old"; end
module Shop
  def self.table_name_prefix = "shop_"
  class Category < ApplicationRecord; end
end
""",
    "app/controllers/application_controller.rb": "class ApplicationController < ActionController::Base\n"
    "  before_action :authenticate\nend\n",
    "app/controllers/posts_controller.rb": """class PostsController < ApplicationController
  skip_before_action :authenticate, only: :index
  before_action :load_post, except: [:index]
  def index; Post.recent; end
  def show; end
  private
  def load_post; end
end
""",
    "app/views/posts/edit.html.erb": "<%= Post.count %>",
    "app/jobs/digest_job.rb": "class DigestJob < ApplicationJob\n  queue_as :low\n  def perform; end # Post\nend\n",
    "app/mailers/user_mailer.rb": "class UserMailer < ApplicationMailer\n  def welcome; end\nend\n",
    "app/policies/post_policy.rb": "class PostPolicy\n  def update?; end\nend\n",
    "db/migrate/1_create_posts.rb": """class CreatePosts < ActiveRecord::Migration[8.0]
  def up
    create_table(:posts) { |t| t.string :name, :spare; t.references :user; t.timestamps }
    rename_column :posts, :name, :title
    remove_column :posts, :spare, :string
  end
  def down = drop_table(:posts)
end
""",
    "spec/models/post_spec.rb": 'describe Post do\n  it "works" do end\nend\n',
    "spec/requests/posts_spec.rb": 'describe "posts" do\n  it("lists") { Post.create }\nend\n',
    "Gemfile": 'gem "rails", "~> 8"\ngroup :test do\n  gem "rspec"\nend\n',
    "Gemfile.lock": "GEM\n  specs:\n    rails (8.0.1)\n",
}


@pytest.fixture
def rails(cli, workspace):
    write(workspace, APP)
    return lambda *words: cli("rails", *words, "--json").json


@pytest.mark.skipif(
    not any(Path("/usr/share/rubygems-integration").glob("*/gems/railties-*")), reason="Debian's Rails is not installed"
)
def test_the_routes_and_their_precedence_are_those_that_rails_has(cli, workspace):
    write(
        workspace,
        {
            "config/routes.rb": Path(__file__).with_name("routes.rb").read_text(),
            "config/routes/more.rb": "resources :extras, only: :new\n",
        },
    )
    requests = [each if " " in each else f"GET {each}" for each in REQUESTS]
    real = subprocess.run(
        ["ruby", "-W0", "-e", RAILS, *requests],
        capture_output=True,
        text=True,
        check=True,
    )
    printed = [
        re.match(r" *([a-z]\w*)? +([A-Z|]*) +([(/]\S*) +([^ (]+)", f" {line}").groups("")
        for line in real.stdout.partition("Controller#Action\n")[2].splitlines()
    ]
    table = cli("rails", "routes", "--json").json
    assert table["unknown"] == []
    assert len(printed) > 100
    assert [
        (
            each["name"],
            each["verb"],
            each["path"],
            "redirect" if each["to"] else f"{each['controller']}#{each['action']}",
        )
        for each in table["routes"]
    ] == printed
    found = (cli("rails", "route", *each.split(), "--json").json for each in requests)
    assert [f"{each['controller']}#{each['action']}" for each in found] == real.stderr.split()


def test_a_model_has_what_it_inherits_and_says_what_is_unknown(rails):
    poll = rails("model", "polls")
    assert (poll["table"], [(each["name"], each["type"]) for each in poll["columns"]]) == (
        "posts",
        [("id", "integer"), ("title", "string"), ("user_id", "bigint")],
    )
    assert [(each["macro"], each["name"], each["class_name"]) for each in poll["associations"]] == [
        ("has_many", "likes", "Like"),
        ("belongs_to", "author", "User"),
        ("has_many", "fans", "User"),
    ]
    assert poll["associations"][2]["options"]["dependent"] == "destroy"
    assert [poll["scopes"], poll["callbacks"][0]["names"], poll["validations"][0]["options"]] == [
        ["recent"],
        ["notify"],
        {"presence": True, "length": {"maximum": 80}},
    ]
    assert poll["unknown"] == ["app/models/post.rb:7: KINDS.each"]
    assert rails("model", "Post")["methods"] == ["publish!"]
    assert rails("model", "Like")["unknown"] == ["db/schema.rb has no table likes"]
    assert "Did you mean Post" in rails("model", "Pots")["error"]["message"]


@pytest.mark.parametrize(
    ("name", "table"),
    [
        ("cactus", "cacti"),
        ("own", "mine"),
        ("o_auth_api_key", "o_auth_api_keys"),
        ("LEGACY", "tbl_old"),
        ("category", "shop_categories"),
        ("user/token", "user_tokens"),
        ("ApplicationRecord", None),
    ],
)
def test_table_names(rails, name, table):
    assert rails("model", name)["table"] == table


def test_columns_come_from_sql_or_the_migrations_when_there_is_no_schema(rails, workspace):
    (workspace / "db/schema.rb").unlink()
    assert [each["name"] for each in rails("model", "Post")["columns"]] == [
        "id",
        "user_id",
        "created_at",
        "updated_at",
        "title",
    ]
    write(
        workspace,
        {
            "db/structure.sql": "CREATE TABLE public.posts (\n id bigint NOT NULL,\n checksum numeric(8,2),\n"
            " title character varying DEFAULT 'a, b',\n CONSTRAINT c CHECK (id > 0)\n);"
        },
    )
    assert [(each["name"], each["type"]) for each in rails("model", "Post")["columns"]] == [
        ("id", "bigint"),
        ("checksum", "decimal"),
        ("title", "string"),
    ]


def test_a_controller_has_each_actions_filters_routes_and_views(rails):
    actions = {
        each["name"]: (each["filters"], each["routes"], each["views"])
        for each in rails("controller", "post")["actions"]
    }
    assert actions == {
        "index": ([], ["GET /posts"], []),
        "show": (["authenticate", "load_post"], ["GET /posts/:id"], []),
        "edit": (["authenticate", "load_post"], ["GET /posts/:id/edit"], ["app/views/posts/edit.html.erb"]),
    }


def test_a_route_says_what_only_the_running_application_knows(rails):
    assert rails("route", "get", "/posts/7?x=1")["params"] == {"id": "7"}
    assert rails("route", "GET", "/posts/:id/edit")["action"] == "edit"
    first, second = rails("route", "GET", "/debug")["unknown"]
    assert ("devise_for :users" in first, "if Rails.env.development?" in second) == (True, True)
    assert "No route matches POST /posts. GET takes that path." in rails("route", "POST", "/posts")["error"]["message"]


def test_specs_dependants_and_kinds(rails):
    assert [(each["path"], each["name"]) for each in rails("specs", "Post")["results"]] == [
        ("spec/models/post_spec.rb", "describes it"),
        ("spec/requests/posts_spec.rb", "uses it"),
    ]
    assert rails("specs", "PostsController")["results"][0]["path"] == "spec/requests/posts_spec.rb"
    assert {(each["name"], each["detail"]) for each in rails("dependants", "Post")["results"]} == {
        ("Poll", "inherits from it"),
        ("User", "has_many :posts"),
        ("PostsController", "uses it"),
        ("", "uses it"),
    }
    assert all(int(each["detail"]) for each in rails("list")["results"])
    assert [each["detail"] for each in rails("list", "gems")["results"]] == ["8.0.1", "test"]


@pytest.mark.parametrize("tokens", [100, 1200])
def test_a_pack_keeps_its_budget_and_what_the_task_names(rails, tokens):
    pack = rails("context", "limit the title of a post", "--tokens", tokens)
    assert (pack["files"][0], "title:string" in pack["text"]) == ("app/models/post.rb", True)
    assert len(pack["text"]) <= 3.6 * tokens


def test_only_a_changed_file_is_read_again_and_a_broken_one_is_named(rails, workspace, monkeypatch):
    monkeypatch.setattr("strut.workspace.scan.TICK_NANOSECONDS", 0)
    rails("list")
    read, outline = [], application.outline
    monkeypatch.setattr(application, "outline", lambda name, text: read.append(name) or outline(name, text))
    (workspace / "app/models/user.rb").write_bytes(
        "class User < ApplicationRecord\r\n  has_one :café\r\n  def (\r\nend".encode("utf-8-sig")
    )
    (workspace / "app/models/like.rb").unlink()
    user = rails("model", "User")
    assert (read, user["associations"][0]["name"], "does not parse" in user["unknown"][-1]) == (
        ["app/models/user.rb"],
        "café",
        True,
    )
    assert "no model Like" in rails("model", "Like")["error"]["message"]


def test_an_agent_is_told_of_the_tools_only_in_a_rails_application(cli, agents, workspace):
    agents.script = acting({"Look": [("open_tools", {"domain": "rails"}), ("rails_model", {"name": "user"}), "Done."]})
    cli("do", "Look")
    assert "There is no domain rails" in results(agents.requests[1])[0]
    write(workspace, APP)
    cli("do", "Look")
    assert "rails_route" in tools_of(agents.requests[-1])
    assert "has_many posts" in results(agents.requests[-1])[1]


def test_routes_that_do_not_parse_are_said_to(rails, workspace):
    write(workspace, {"config/routes.rb": "Rails.application.routes.draw do\n  resources :posts do\nend\n"})
    assert "does not parse" in rails("routes")["unknown"][0]
