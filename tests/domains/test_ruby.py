import json
import shutil

import pytest

from tests.support.files import write

pytestmark = [
    pytest.mark.usefixtures("sandboxed"),
    pytest.mark.skipif(not shutil.which("ruby"), reason="Ruby is not installed"),
]

CART = "# frozen_string_literal: true\n\ndef total\n  2\nend\n\ndef boom\n  raise ArgumentError, 'no: a.rb:1'\nend\n"
SPEC = """require "cart"
describe "the cart" do
  it("adds") { puts '{"noise": 1}'; expect(total).to eq 2 }
  it "is wrong" do
    expect(total).to eq 3
  end
  it("raises") { boom }
  xit("waits") { }
end
"""
TEST = """require "minitest/autorun"
require "cart"
class CartTest < Minitest::Test
  def test_adds = assert_equal(2, total)
  def test_is_wrong
    assert_equal 3, total
  end
  def test_raises = boom
  def test_waits = skip
end
"""


@pytest.fixture
def ruby(cli, workspace):
    write(workspace, {"lib/cart.rb": CART, "spec/my cart_spec.rb": SPEC, "test/cart_test.rb": TEST})

    def run(*words):
        result = cli("ruby", *words, "--json")
        assert result.status == (not result.json["passed"])
        return result.json, sorted((each["path"], each["line"], each["name"]) for each in result.json["failures"])

    return run


def test_rspec(ruby, workspace):
    ran, failures = ruby("rspec")
    assert (ran["total"], ran["skipped"], "expected: 3" in ran["failures"][0]["message"]) == (4, 1, True)
    assert failures == [
        ("spec/my cart_spec.rb", 5, "the cart is wrong"),
        ("spec/my cart_spec.rb", 7, "the cart raises"),
    ]
    assert ruby("rspec", "spec/my cart_spec.rb:3")[0]["passed"]
    assert json.loads((workspace / ".strut/shell-executions.jsonl").read_text().splitlines()[0])["network"] == "none"
    write(workspace, {"lib/cart.rb": "\nMissing.call\n"})
    assert ruby("rspec")[1] == [("lib/cart.rb", 2, "Outside the examples")]


def test_minitest(ruby, workspace):
    ran, failures = ruby("minitest")
    assert (ran["total"], ran["skipped"]) == (4, 1)
    assert failures == [("lib/cart.rb", 8, "CartTest#test_raises"), ("test/cart_test.rb", 6, "CartTest#test_is_wrong")]
    write(workspace, {"test/cart_test.rb": TEST.replace("3, t", "2, t").replace("= boom", "= pass")})
    assert ruby("minitest", "test")[0]["passed"]
    write(workspace, {"lib/cart.rb": "\ndef (\n"})
    assert ruby("minitest")[1] == [("lib/cart.rb", 2, "It ended without a report")]


def test_rubocop(ruby, cli, workspace):
    assert ruby("rubocop", "lib")[0]["passed"]
    write(workspace, {"lib/cart.rb": CART.replace("  2", "  1+1")})
    assert ruby("rubocop", "lib")[1] == [("lib/cart.rb", 4, "Layout/SpaceAroundOperators")]
    assert ruby("rubocop", "lib", "--fix")[0]["corrected"] == ["lib/cart.rb"]
    assert cli("undo", "--json").json["restored"] == ["lib/cart.rb"]


def test_policy_and_bad_paths(cli, ruby):
    assert "readonly profile" in cli("ruby", "rspec", "--profile", "readonly").error
    assert "no folder or file ; touch m" in cli("ruby", "rspec", "; touch m").error
