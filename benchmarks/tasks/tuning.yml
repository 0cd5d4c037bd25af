- name: pagination-last-item
  task: The tests fail, fix it.
  files:
    paging.py: |
      def page_count(total, per_page):
          return (total + per_page - 1) // per_page


      def get_page(items, number, per_page=10):
          """Return the items on a page. Pages are numbered from 1."""
          if number < 1:
              raise ValueError("page numbers start at 1")
          start = (number - 1) * per_page
          end = start + per_page - 1
          return items[start:end]
    test_paging.py: |
      import unittest

      from paging import get_page, page_count


      class PagingTest(unittest.TestCase):
          def test_page_count(self):
              self.assertEqual(page_count(7, 3), 3)

          def test_first_page(self):
              self.assertEqual(get_page(list("abcdefg"), 1, 3), ["a", "b", "c"])

          def test_short_last_page(self):
              self.assertEqual(get_page(list("abcdefg"), 3, 3), ["g"])
  check: python3 -m unittest -q
  tests:
    - test_paging.py
  hidden: |
    from paging import get_page
    assert get_page(list(range(25)), 2) == list(range(10, 20))
    assert get_page([4, 5, 6], 3, 1) == [6]
    assert get_page([4, 5, 6], 4, 1) == []
  solution:
    paging.py:
      - end = start + per_page - 1
      - end = start + per_page

- name: slug-missing-import
  task: Building the URL of a post crashes with a NameError. Can you fix that?
  files:
    slugs.py: |
      import unicodedata


      def strip_accents(text):
          decomposed = unicodedata.normalize("NFKD", text)
          return decomposed.encode("ascii", "ignore").decode()


      def slugify(title):
          words = re.findall("[a-z0-9]+", strip_accents(title).lower())
          return "-".join(words)
    posts.py: |
      from dataclasses import dataclass

      from slugs import slugify


      @dataclass
      class Post:
          title: str
          year: int

          def url(self):
              return f"/{self.year}/{slugify(self.title)}/"
    test_posts.py: |
      import unittest

      from posts import Post


      class PostTest(unittest.TestCase):
          def test_url(self):
              self.assertEqual(Post("Spring Cleaning", 2021).url(), "/2021/spring-cleaning/")

          def test_url_drops_punctuation(self):
              self.assertEqual(Post("Tabs, or spaces?", 2019).url(), "/2019/tabs-or-spaces/")
  check: python3 -m unittest -q
  tests:
    - test_posts.py
  hidden: |
    from posts import Post
    from slugs import slugify
    assert slugify("  Top 10 -- caf\u00e9s!") == "top-10-cafes"
    assert Post("A/B tests", 2024).url() == "/2024/a-b-tests/"
  solution:
    slugs.py:
      - import unicodedata
      - |-
        import re
        import unicodedata

- name: latency-empty-window
  task: summarize() in latency.py blows up when there are no samples. In that case it should return a
    count of 0, with None for mean and worst.
  files:
    latency.py: |
      def parse_samples(text):
          return [float(field) for field in text.split()]


      def summarize(samples):
          count = len(samples)
          return {
              "count": count,
              "mean": round(sum(samples) / count, 1),
              "worst": max(samples),
          }
    test_latency.py: |
      import unittest

      from latency import parse_samples, summarize


      class LatencyTest(unittest.TestCase):
          def test_parse(self):
              self.assertEqual(parse_samples("12 7.5"), [12.0, 7.5])

          def test_summary(self):
              self.assertEqual(summarize([10, 20, 60]), {"count": 3, "mean": 30.0, "worst": 60})

          def test_no_samples(self):
              self.assertEqual(summarize([]), {"count": 0, "mean": None, "worst": None})
  check: python3 -m unittest -q
  tests:
    - test_latency.py
  hidden: |
    from latency import parse_samples, summarize
    assert summarize(parse_samples("  ")) == {"count": 0, "mean": None, "worst": None}
    assert summarize([0, 0]) == {"count": 2, "mean": 0, "worst": 0}
    assert summarize([1, 2, 2]) == {"count": 3, "mean": 1.7, "worst": 2}
  solution:
    latency.py:
      - |2
            count = len(samples)
      - |2
            count = len(samples)
            if count == 0:
                return {"count": 0, "mean": None, "worst": None}

- name: league-table-order
  task: The league table comes out upside down. The team with the most points should be first, and teams
    level on points should stay in alphabetical order.
  files:
    league.py: |
      from collections import Counter


      def points(matches):
          """Each match is (home, home_goals, away, away_goals)."""
          totals = Counter()
          for home, home_goals, away, away_goals in matches:
              if home_goals == away_goals:
                  totals.update({home: 1, away: 1})
              elif home_goals > away_goals:
                  totals.update({home: 3, away: 0})
              else:
                  totals.update({home: 0, away: 3})
          return totals


      def table(matches):
          rows = points(matches).items()
          return sorted(rows, key=lambda row: (row[1], row[0]))
    test_league.py: |
      import unittest

      from league import table


      class LeagueTest(unittest.TestCase):
          def test_winner_is_first(self):
              self.assertEqual(table([("Otters", 0, "Wasps", 2)]), [("Wasps", 3), ("Otters", 0)])

          def test_level_teams_are_alphabetical(self):
              self.assertEqual(table([("Wasps", 1, "Otters", 1)]), [("Otters", 1), ("Wasps", 1)])
  check: python3 -m unittest -q
  tests:
    - test_league.py
  hidden: |
    from league import table
    assert table([("D", 2, "A", 0), ("C", 1, "B", 1)]) == [("D", 3), ("B", 1), ("C", 1), ("A", 0)]
    assert table([("A", 2, "B", 0), ("A", 1, "C", 0)]) == [("A", 6), ("B", 0), ("C", 0)]
  solution:
    league.py:
      - (row[1], row[0])
      - (-row[1], row[0])

- name: timesheet-helper
  task: Weekly pay is too low for anyone whose shift doesn't start and end on the hour. Find out why and
    fix it.
  files:
    payroll/clock.py: |
      def to_minutes(stamp):
          """Convert "HH:MM" to minutes since midnight."""
          hours, minutes = stamp.split(":")
          return int(hours) * 60 + int(minutes)


      def hours_between(start, end):
          elapsed = to_minutes(end) - to_minutes(start)
          return elapsed // 60
    payroll/wages.py: |
      from payroll.clock import hours_between

      OVERTIME_AFTER = 40
      OVERTIME_FACTOR = 1.5


      def weekly_pay(shifts, rate):
          hours = sum(hours_between(start, end) for start, end in shifts)
          overtime = max(0, hours - OVERTIME_AFTER)
          regular = hours - overtime
          return round(rate * (regular + overtime * OVERTIME_FACTOR), 2)
    tests/__init__.py: ''
    tests/test_wages.py: |
      import unittest

      from payroll.wages import weekly_pay


      class WagesTest(unittest.TestCase):
          def test_whole_hours(self):
              self.assertEqual(weekly_pay([("09:00", "17:00")], 20), 160)

          def test_overtime(self):
              self.assertEqual(weekly_pay([("08:00", "17:00")] * 5, 10), 475)

          def test_part_of_an_hour(self):
              self.assertEqual(weekly_pay([("09:00", "12:30")], 20), 70)
  check: python3 -m unittest discover -q -s tests -t .
  tests:
    - tests/__init__.py
    - tests/test_wages.py
  hidden: |
    from payroll.wages import weekly_pay
    assert weekly_pay([("10:15", "11:00")], 16) == 12
    assert weekly_pay([("08:00", "16:30")] * 5, 10) == 437.5
  solution:
    payroll/clock.py:
      - elapsed // 60
      - elapsed / 60

- name: upload-limit-config
  task: Images of up to 5 MB (5120 KB) are supposed to be accepted, but a 2 MB photo gets rejected. I
    think the limit is configured wrong.
  files:
    limits.json: |
      {
        "image": {
          "extensions": ["png", "jpg"],
          "max_kb": 512
        },
        "document": {
          "extensions": ["pdf", "txt"],
          "max_kb": 20480
        }
      }
    uploads.py: |
      import json
      from pathlib import Path

      LIMITS = json.loads(Path(__file__).with_name("limits.json").read_text())


      def accepts(filename, size_kb):
          extension = filename.rpartition(".")[2].lower()
          for rule in LIMITS.values():
              if extension in rule["extensions"]:
                  return size_kb <= rule["max_kb"]
          return False
    test_uploads.py: |
      import unittest

      from uploads import accepts


      class UploadTest(unittest.TestCase):
          def test_photo(self):
              self.assertTrue(accepts("harbour.jpg", 2048))

          def test_oversized_photo(self):
              self.assertFalse(accepts("harbour.jpg", 6000))

          def test_unknown_type(self):
              self.assertFalse(accepts("setup.exe", 1))
  check: python3 -m unittest -q
  tests:
    - test_uploads.py
  hidden: |
    from uploads import accepts
    assert accepts("map.png", 5120) and not accepts("map.png", 5121)
    assert accepts("manual.pdf", 20480) and not accepts("manual.pdf", 20481)
  solution:
    limits.json:
      - '"max_kb": 512'
      - '"max_kb": 5120'

- name: add-hex-colour
  task: Add a to_hex(red, green, blue) function to colours.py, the inverse of from_hex. It should return
    lowercase strings like "#ff8000".
  files:
    colours.py: |
      def from_hex(code):
          digits = code.removeprefix("#")
          if len(digits) != 6:
              raise ValueError(f"not a colour: {code}")
          return tuple(int(digits[i : i + 2], 16) for i in (0, 2, 4))


      def invert(red, green, blue):
          return 255 - red, 255 - green, 255 - blue
    test_colours.py: |
      import unittest

      import colours


      class ColourTest(unittest.TestCase):
          def test_from_hex(self):
              self.assertEqual(colours.from_hex("#ff8000"), (255, 128, 0))

          def test_invert(self):
              self.assertEqual(colours.invert(255, 0, 55), (0, 255, 200))

          def test_to_hex(self):
              self.assertEqual(colours.to_hex(255, 128, 0), "#ff8000")
  check: python3 -m unittest -q
  tests:
    - test_colours.py
  hidden: |
    from colours import from_hex, to_hex
    assert to_hex(1, 2, 3) == "#010203"
    assert to_hex(*from_hex("#0ABCDE")) == "#0abcde"
  solution:
    colours.py:
      - def invert(
      - |-
        def to_hex(red, green, blue):
            return f"#{red:02x}{green:02x}{blue:02x}"


        def invert(

- name: progress-bar-width
  task: Give render_bar an optional width parameter for the number of cells between the brackets. Callers
    that don't pass it should still get 10.
  files:
    progress.py: |
      def fraction(done, total):
          if total <= 0:
              return 1.0
          return min(done / total, 1.0)


      def render_bar(done, total):
          filled = int(fraction(done, total) * 10)
          return "[" + "#" * filled + "-" * (10 - filled) + "]"
    test_progress.py: |
      import unittest

      from progress import render_bar


      class ProgressTest(unittest.TestCase):
          def test_default_width(self):
              self.assertEqual(render_bar(1, 2), "[#####-----]")

          def test_narrow_bar(self):
              self.assertEqual(render_bar(1, 4, width=4), "[#---]")
  check: python3 -m unittest -q
  tests:
    - test_progress.py
  hidden: |
    from progress import render_bar
    assert render_bar(3, 4, width=20) == "[" + "#" * 15 + "-" * 5 + "]"
    assert render_bar(9, 3, width=2) == "[##]"
    assert render_bar(0, 5) == "[----------]"
  solution:
    progress.py:
      - |
        def render_bar(done, total):
            filled = int(fraction(done, total) * 10)
            return "[" + "#" * filled + "-" * (10 - filled) + "]"
      - |
        def render_bar(done, total, width=10):
            filled = int(fraction(done, total) * width)
            return "[" + "#" * filled + "-" * (width - filled) + "]"

- name: rename-stock-method
  task: Rename the Warehouse.qty method to on_hand and update the code that calls it. Don't keep the old
    name around.
  files:
    depot/warehouse.py: |
      class Warehouse:
          def __init__(self):
              self._bins = {}

          def receive(self, sku, amount):
              self._bins[sku] = self._bins.get(sku, 0) + amount

          def qty(self, sku):
              return self._bins.get(sku, 0)
    depot/reorder.py: |
      def shortfalls(warehouse, targets):
          """Return how many of each SKU to order to reach its target."""
          orders = {}
          for sku, target in targets.items():
              missing = target - warehouse.qty(sku)
              if missing > 0:
                  orders[sku] = missing
          return orders
    tests/__init__.py: ''
    tests/test_depot.py: |
      import unittest

      from depot.reorder import shortfalls
      from depot.warehouse import Warehouse


      class DepotTest(unittest.TestCase):
          def setUp(self):
              self.warehouse = Warehouse()
              self.warehouse.receive("bolt", 4)

          def test_on_hand(self):
              self.assertEqual(self.warehouse.on_hand("bolt"), 4)

          def test_old_name_is_gone(self):
              self.assertFalse(hasattr(self.warehouse, "qty"))

          def test_shortfalls(self):
              self.assertEqual(shortfalls(self.warehouse, {"bolt": 10}), {"bolt": 6})
  check: python3 -m unittest discover -q -s tests -t .
  tests:
    - tests/__init__.py
    - tests/test_depot.py
  hidden: |
    from depot.reorder import shortfalls
    from depot.warehouse import Warehouse
    warehouse = Warehouse()
    warehouse.receive("nut", 9)
    assert (warehouse.on_hand("nut"), warehouse.on_hand("pin")) == (9, 0)
    assert shortfalls(warehouse, {"nut": 5, "pin": 2}) == {"pin": 2}
  solution:
    depot/warehouse.py:
      - def qty(
      - def on_hand(
    depot/reorder.py:
      - warehouse.qty(
      - warehouse.on_hand(

- name: backup-path-with-spaces
  task: backup.sh fails on files that have a space in their name. Please fix it.
  files:
    backup.sh: |
      #!/bin/sh
      # Usage: backup.sh DESTINATION FILE [FILE]
      set -eu

      destination=$1
      shift
      mkdir -p "$destination"

      for file in "$@"; do
          name=$(basename "$file")
          cp $file "$destination/$name.bak"
      done
    check.sh: |
      #!/bin/sh
      set -eu

      scratch=.check.$$
      mkdir "$scratch"
      trap 'rm -rf "$scratch"' EXIT
      echo one > "$scratch/plain.txt"
      echo two > "$scratch/meeting notes.txt"

      if ! sh backup.sh "$scratch/out" "$scratch/plain.txt" "$scratch/meeting notes.txt"; then
          echo "FAIL: backup.sh exited with an error"
          exit 1
      fi
      cmp "$scratch/plain.txt" "$scratch/out/plain.txt.bak"
      cmp "$scratch/meeting notes.txt" "$scratch/out/meeting notes.txt.bak"
      echo OK
  check: sh check.sh
  tests:
    - check.sh
  hidden: |
    import subprocess, tempfile
    from pathlib import Path
    with tempfile.TemporaryDirectory(dir=".") as scratch:
        source, out = Path(scratch, "q3  budget v2.csv"), Path(scratch, "old copies")
        source.write_text("1,2")
        assert subprocess.run(["sh", "backup.sh", out, source]).returncode == 0
        assert (out / "q3  budget v2.csv.bak").read_text() == "1,2"
        assert source.read_text() == "1,2"
  solution:
    backup.sh:
      - cp $file
      - cp "$file"
