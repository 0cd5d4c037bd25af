- name: booking-back-to-back
  task: A room can't be booked for a meeting that starts exactly when the previous one ends. Back-to-back
    bookings should be allowed.
  files:
    rooms.py: |
      def overlaps(first, second):
          first_start, first_end = first
          second_start, second_end = second
          return first_start <= second_end and second_start < first_end


      class Room:
          def __init__(self):
              self.bookings = []

          def book(self, start, end):
              if any(overlaps((start, end), taken) for taken in self.bookings):
                  return False
              self.bookings.append((start, end))
              return True
    test_rooms.py: |
      import unittest

      from rooms import Room


      class RoomTest(unittest.TestCase):
          def setUp(self):
              self.room = Room()
              self.room.book(9, 11)

          def test_clash_is_refused(self):
              self.assertFalse(self.room.book(10, 12))

          def test_straight_after(self):
              self.assertTrue(self.room.book(11, 12))

          def test_straight_before(self):
              self.assertTrue(self.room.book(8, 9))
  check: python3 -m unittest -q
  tests:
    - test_rooms.py
  hidden: |
    from rooms import Room
    room = Room()
    assert room.book(13, 15) and room.book(16, 18) and room.book(15, 16)
    assert not room.book(13, 15)
    assert not room.book(12, 19)
  solution:
    rooms.py:
      - first_start <= second_end
      - first_start < second_end

- name: run-length-typo
  task: tests are red, please get them passing
  files:
    runlength.py: |
      from itertools import groupby


      def encode(text):
          return [(symbol, len(list(run))) for symbol, run in groupby(text)]


      def decode(pairs):
          pieces = []
          for symbol, repeats in pairs:
              if repeats < 1:
                  raise ValueError("a run has at least one symbol")
              peices.append(symbol * repeats)
          return "".join(pieces)
    test_runlength.py: |
      import unittest

      from runlength import decode, encode


      class RunLengthTest(unittest.TestCase):
          def test_encode(self):
              self.assertEqual(encode("aaab"), [("a", 3), ("b", 1)])

          def test_decode(self):
              self.assertEqual(decode([("x", 2), ("y", 3)]), "xxyyy")

          def test_empty_run_is_refused(self):
              with self.assertRaises(ValueError):
                  decode([("x", 0)])
  check: python3 -m unittest -q
  tests:
    - test_runlength.py
  hidden: |
    from runlength import decode, encode
    assert decode(encode("bookkeeper")) == "bookkeeper"
    assert decode([("-", 12)]) == "-" * 12
    assert decode([]) == ""
  solution:
    runlength.py:
      - peices.append
      - pieces.append

- name: retry-default-attempts
  task: According to the README, retry() tries three times unless told otherwise, but it gives up after
    the first failure. Make the code match the README.
  files:
    README.md: |
      # retrying

      `retry(action)` calls `action` until it returns without raising.

      | Argument | Default | Meaning |
      | --- | --- | --- |
      | `attempts` | 3 | The most calls to make |
      | `catch` | `OSError` | The exception that leads to another call |

      The exception from the last call is raised to the caller.
    retrying.py: |
      def retry(action, attempts=1, catch=OSError):
          if attempts < 1:
              raise ValueError("attempts must be positive")
          for attempt in range(1, attempts + 1):
              try:
                  return action()
              except catch:
                  if attempt == attempts:
                      raise
    test_retrying.py: |
      import unittest
      from unittest.mock import Mock

      from retrying import retry


      class RetryTest(unittest.TestCase):
          def test_recovers_from_two_failures(self):
              action = Mock(side_effect=[OSError("busy"), OSError("busy"), "done"])
              self.assertEqual(retry(action), "done")

          def test_explicit_attempts(self):
              action = Mock(side_effect=OSError("busy"))
              with self.assertRaises(OSError):
                  retry(action, attempts=2)
              self.assertEqual(action.call_count, 2)
  check: python3 -m unittest -q
  tests:
    - test_retrying.py
  hidden: |
    from contextlib import suppress
    from unittest.mock import Mock
    from retrying import retry
    def calls(**options):
        action = Mock(side_effect=KeyError)
        with suppress(KeyError):
            retry(action, catch=KeyError, **options)
        return action.call_count
    assert calls() == 3
    assert (calls(attempts=1), calls(attempts=5)) == (1, 5)
  solution:
    retrying.py:
      - attempts=1
      - attempts=3

- name: address-missing-unit
  task: Printing a mailing label raises AttributeError when the address has unit=None. The label should
    just leave that line out.
  files:
    mailing.py: |
      from dataclasses import dataclass


      @dataclass
      class Address:
          street: str
          town: str
          postcode: str
          unit: str | None = None


      def label(address):
          lines = [address.unit, address.street, f"{address.town} {address.postcode}"]
          return "\n".join(line.strip().upper() for line in lines)
    test_mailing.py: |
      import unittest

      from mailing import Address, label


      class LabelTest(unittest.TestCase):
          def test_with_unit(self):
              address = Address("4 Mill Lane", "Northfield", "1020", unit="Flat 2 ")
              self.assertEqual(label(address), "FLAT 2\n4 MILL LANE\nNORTHFIELD 1020")

          def test_without_unit(self):
              address = Address("4 Mill Lane", "Northfield", "1020")
              self.assertEqual(label(address), "4 MILL LANE\nNORTHFIELD 1020")
  check: python3 -m unittest -q
  tests:
    - test_mailing.py
  hidden: |
    from mailing import Address, label
    assert label(Address(" 9 Quay Road", "Westport", "77")) == "9 QUAY ROAD\nWESTPORT 77"
    assert label(Address("1 High St", "Elmbury", "5", "Suite b")) == "SUITE B\n1 HIGH ST\nELMBURY 5"
  solution:
    mailing.py:
      - for line in lines)
      - for line in lines if line is not None)

- name: playlist-shared-tracks
  task: When I add a track to one new playlist it shows up in my other new playlists too. Can you fix
    playlist.py?
  files:
    playlist.py: |
      class Playlist:
          def __init__(self, title, tracks=[]):
              self.title = title
              self.tracks = tracks

          def add(self, track, seconds):
              self.tracks.append((track, seconds))

          def duration(self):
              return sum(seconds for _, seconds in self.tracks)
    test_playlist.py: |
      import unittest

      from playlist import Playlist


      class PlaylistTest(unittest.TestCase):
          def test_duration(self):
              playlist = Playlist("Focus", [("Drift", 200), ("Tide", 100)])
              self.assertEqual(playlist.duration(), 300)

          def test_new_playlist_is_empty(self):
              Playlist("Running").add("Pulse", 180)
              self.assertEqual(Playlist("Sleep").tracks, [])
  check: python3 -m unittest -q
  tests:
    - test_playlist.py
  hidden: |
    from playlist import Playlist
    first, second = Playlist("One"), Playlist("Two")
    first.add("Dawn", 60)
    second.add("Dusk", 45)
    assert (first.duration(), second.duration()) == (60, 45)
    assert Playlist("Three", [("Noon", 7)]).tracks == [("Noon", 7)]
  solution:
    playlist.py:
      - |-
        tracks=[]):
                self.title = title
                self.tracks = tracks
      - |-
        tracks=None):
                self.title = title
                self.tracks = [] if tracks is None else tracks

- name: release-tag-order
  task: latest() says v1.9.0 is our newest release even though v1.10.0 is out. Tags need to be ordered
    by version number.
  files:
    releases.py: |
      def parse(tag):
          return tuple(int(part) for part in tag.removeprefix("v").split("."))


      def is_stable(tag):
          return parse(tag)[0] >= 1


      def oldest_first(tags):
          return sorted(tags)


      def latest(tags):
          return oldest_first(tags)[-1]
    test_releases.py: |
      import unittest

      from releases import is_stable, latest, oldest_first


      class ReleaseTest(unittest.TestCase):
          def test_stable(self):
              self.assertFalse(is_stable("v0.4.1"))

          def test_order(self):
              self.assertEqual(oldest_first(["v0.2.11", "v0.2.3"]), ["v0.2.3", "v0.2.11"])

          def test_latest(self):
              self.assertEqual(latest(["v1.9.0", "v1.10.0", "v1.2.0"]), "v1.10.0")
  check: python3 -m unittest -q
  tests:
    - test_releases.py
  hidden: |
    from releases import latest, oldest_first
    assert oldest_first(["v10.0.0", "v2.30.1", "v2.4.0"]) == ["v2.4.0", "v2.30.1", "v10.0.0"]
    assert latest(["v3.0.0", "v2.99.99"]) == "v3.0.0"
  solution:
    releases.py:
      - sorted(tags)
      - sorted(tags, key=parse)

- name: forecast-helper
  task: The forecast test fails and I can't see anything wrong in forecast.py. Track down the cause and
    fix it.
  files:
    weather/units.py: |
      KM_PER_MILE = 1.609344


      def to_mph(kmh):
          return kmh / KM_PER_MILE


      def to_fahrenheit(celsius):
          return celsius * 5 / 9 + 32
    weather/forecast.py: |
      from weather.units import to_fahrenheit, to_mph


      def headline(celsius, wind_kmh, imperial=False):
          if imperial:
              degrees = round(to_fahrenheit(celsius))
              return f"{degrees} F, wind {round(to_mph(wind_kmh))} mph"
          return f"{round(celsius)} C, wind {round(wind_kmh)} km/h"
    tests/__init__.py: ''
    tests/test_forecast.py: |
      import unittest

      from weather.forecast import headline


      class ForecastTest(unittest.TestCase):
          def test_metric(self):
              self.assertEqual(headline(20, 16), "20 C, wind 16 km/h")

          def test_imperial(self):
              self.assertEqual(headline(20, 16, imperial=True), "68 F, wind 10 mph")
  check: python3 -m unittest discover -q -s tests -t .
  tests:
    - tests/__init__.py
    - tests/test_forecast.py
  hidden: |
    from weather.forecast import headline
    from weather.units import to_fahrenheit
    assert round(to_fahrenheit(100), 6) == 212
    assert headline(-40, 80, imperial=True) == "-40 F, wind 50 mph"
  solution:
    weather/units.py:
      - 5 / 9
      - 9 / 5

- name: production-log-level
  task: Production is logging debug messages, when it should only log warnings and above. Fix the configuration
    and leave the other environments as they are.
  files:
    environments.ini: |
      [development]
      log_level = DEBUG
      log_file = dev.log

      [staging]
      log_level = INFO
      log_file = staging.log

      [production]
      log_level = DEBUG
      log_file = service.log
    logsetup.py: |
      import configparser
      import logging
      from pathlib import Path


      def threshold(environment):
          parser = configparser.ConfigParser()
          parser.read(Path(__file__).with_name("environments.ini"))
          return getattr(logging, parser[environment]["log_level"])


      def is_logged(environment, level):
          return level >= threshold(environment)
    test_logsetup.py: |
      import logging
      import unittest

      from logsetup import is_logged


      class LogSetupTest(unittest.TestCase):
          def test_development_logs_debug(self):
              self.assertTrue(is_logged("development", logging.DEBUG))

          def test_production_drops_info(self):
              self.assertFalse(is_logged("production", logging.INFO))

          def test_production_logs_warnings(self):
              self.assertTrue(is_logged("production", logging.WARNING))
  check: python3 -m unittest -q
  tests:
    - test_logsetup.py
  hidden: |
    import configparser
    from logsetup import threshold
    assert [threshold(name) for name in ("development", "staging", "production")] == [10, 20, 30]
    parser = configparser.ConfigParser()
    parser.read("environments.ini")
    assert parser["production"]["log_level"] in ("WARNING", "WARN")
  solution:
    environments.ini:
      - |-
        [production]
        log_level = DEBUG
      - |-
        [production]
        log_level = WARNING

- name: add-reverse-complement
  task: 'We need a reverse_complement(strand) function in dna.py: swap each base for its partner in PAIRS
    and reverse the result.'
  files:
    dna.py: |
      PAIRS = {"A": "T", "T": "A", "C": "G", "G": "C"}


      def is_valid(strand):
          return all(base in PAIRS for base in strand)


      def gc_content(strand):
          if not strand:
              return 0.0
          return (strand.count("G") + strand.count("C")) / len(strand)
    test_dna.py: |
      import unittest

      import dna


      class DnaTest(unittest.TestCase):
          def test_is_valid(self):
              self.assertFalse(dna.is_valid("ACXT"))

          def test_gc_content(self):
              self.assertEqual(dna.gc_content("AGCT"), 0.5)

          def test_reverse_complement(self):
              self.assertEqual(dna.reverse_complement("AACG"), "CGTT")
  check: python3 -m unittest -q
  tests:
    - test_dna.py
  hidden: |
    from dna import reverse_complement
    assert reverse_complement("GATTACA") == "TGTAATC"
    assert reverse_complement("") == ""
  solution:
    dna.py:
      - def gc_content(
      - |-
        def reverse_complement(strand):
            return "".join(PAIRS[base] for base in reversed(strand))


        def gc_content(

- name: mask-visible-digits
  task: mask() always shows the last 4 digits of an account number. Add a `visible` argument, 4 by default,
    so callers can choose how many are shown.
  files:
    masking.py: |
      def digits_only(number):
          return "".join(char for char in number if char.isdigit())


      def mask(number):
          digits = digits_only(number)
          covered = max(len(digits) - 4, 0)
          return "*" * covered + digits[covered:]
    test_masking.py: |
      import unittest

      from masking import mask


      class MaskTest(unittest.TestCase):
          def test_default(self):
              self.assertEqual(mask("1234-5678"), "****5678")

          def test_two_visible(self):
              self.assertEqual(mask("1234-5678", visible=2), "******78")
  check: python3 -m unittest -q
  tests:
    - test_masking.py
  hidden: |
    from masking import mask
    assert mask("90 80 70 60", visible=5) == "***07060"
    assert mask("123", visible=6) == "123"
    assert mask("555001") == "**5001"
  solution:
    masking.py:
      - |-
        def mask(number):
            digits = digits_only(number)
            covered = max(len(digits) - 4, 0)
      - |-
        def mask(number, visible=4):
            digits = digits_only(number)
            covered = max(len(digits) - visible, 0)

- name: rename-grid-function
  task: In maze/grid.py, adj is a poor name. Rename it to neighbours everywhere, with no alias left behind.
  files:
    maze/grid.py: |
      STEPS = [(-1, 0), (0, -1), (0, 1), (1, 0)]


      def is_open(rows, y, x):
          return 0 <= y < len(rows) and 0 <= x < len(rows[y]) and rows[y][x] != "#"


      def adj(rows, y, x):
          return [(y + dy, x + dx) for dy, dx in STEPS if is_open(rows, y + dy, x + dx)]
    maze/flood.py: |
      from maze import grid


      def reachable(rows, start):
          seen = {start}
          pending = [start]
          while pending:
              for cell in grid.adj(rows, *pending.pop()):
                  if cell not in seen:
                      seen.add(cell)
                      pending.append(cell)
          return seen
    tests/__init__.py: ''
    tests/test_maze.py: |
      import unittest

      from maze import flood, grid

      ROWS = ["..#", "#.#"]


      class MazeTest(unittest.TestCase):
          def test_neighbours(self):
              self.assertEqual(grid.neighbours(ROWS, 0, 1), [(0, 0), (1, 1)])

          def test_no_alias(self):
              self.assertNotIn("adj", dir(grid))

          def test_reachable(self):
              self.assertEqual(flood.reachable(ROWS, (0, 0)), {(0, 0), (0, 1), (1, 1)})
  check: python3 -m unittest discover -q -s tests -t .
  tests:
    - tests/__init__.py
    - tests/test_maze.py
  hidden: |
    from maze import flood, grid
    assert grid.neighbours(["..", ".."], 1, 1) == [(0, 1), (1, 0)]
    assert flood.reachable([".#.", ".#."], (0, 2)) == {(0, 2), (1, 2)}
  solution:
    maze/grid.py:
      - def adj(
      - def neighbours(
    maze/flood.py:
      - grid.adj(
      - grid.neighbours(

- name: status-tally-script
  task: tally.sh lists the same status code more than once when its requests aren't next to each other
    in the log. It should print one line per code, lowest code first.
  files:
    tally.sh: |
      #!/bin/sh
      # Usage: tally.sh LOG
      # Prints each status code and its number of requests.
      set -eu

      log=$1

      cut -d ' ' -f 3 "$log" | uniq -c | while read -r count code; do
          echo "$code $count"
      done
    requests.txt: |
      GET /home 200
      GET /missing 404
      GET /about 200
      POST /login 302
      GET /home 200
      GET /old 404
      POST /search 500
      GET /help 200
    check.sh: |
      #!/bin/sh
      expected=$(printf '200 4\n302 1\n404 2\n500 1')
      actual=$(sh tally.sh requests.txt)

      if [ "$actual" != "$expected" ]; then
          printf 'FAIL: expected\n%s\nbut got\n%s\n' "$expected" "$actual"
          exit 1
      fi
      echo OK
  check: sh check.sh
  tests:
    - check.sh
  hidden: |
    import subprocess, tempfile
    def tally(text):
        with tempfile.NamedTemporaryFile("w", dir=".") as log:
            log.write(text)
            log.flush()
            return subprocess.check_output(["sh", "tally.sh", log.name], text=True)
    assert tally("GET /a 503\nPUT /b 201\nGET /c 503\n") == "201 1\n503 2\n"
    assert tally("GET /a 204\n" * 11) == "204 11\n"
  solution:
    tally.sh:
      - '| uniq -c'
      - '| sort | uniq -c'
