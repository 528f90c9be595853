"""Loads the timeline of every recorded trace into Perfetto, and checks what it kept."""

import json
import subprocess
import unittest
from collections import Counter

from perfetto_reader import Perfetto
from running import ROOT

TRACES = ROOT / "tests/traces"

SLICES = """
    select slice.*, slice.parent_id as parent, thread.tid, thread.name as track, process.name as process
    from slice join thread_track on track_id = thread_track.id
    join thread using (utid) join process using (upid)"""
ARROWS = f"""
    with placed as materialized ({SLICES})
    select {{}} from flow join placed a on slice_out = a.id join placed b on slice_in = b.id"""


def cudatrace(*arguments):
    return subprocess.run([ROOT / "build/bin/cudatrace", *arguments], capture_output=True, check=True).stdout


def nanoseconds(event, key="ts"):
    return round(event.get(key, 0) * 1000)


class Timeline(unittest.TestCase):
    maxDiff = 2000

    @classmethod
    def setUpClass(cls):
        cls.perfetto = Perfetto()
        cls.addClassCleanup(cls.perfetto.close)
        print(f"Perfetto {cls.perfetto.version}", flush=True)

    def load(self, trace):
        contents = cudatrace("timeline", TRACES / trace, "-o", "-")
        self.perfetto.load(contents)
        return json.loads(contents)["traceEvents"]

    def slices(self, columns, condition="1"):
        return self.perfetto.rows(f"select {columns} from ({SLICES}) where {condition} order by ts")

    def assert_nothing_is_lost(self, events):
        complaints = self.perfetto.rows("select name, value from stats where value and severity != 'info'")
        self.assertEqual(complaints, [])

        written = [
            (e["tid"], nanoseconds(e), nanoseconds(e, "dur"), e["name"]) for e in events if e["ph"] in "Xi"
        ]
        self.assertEqual(Counter(self.slices("tid, ts, dur, name")), Counter(written))

        outside = (
            "select a.name from slice a join slice b on a.parent_id = b.id where a.ts + a.dur > b.ts + b.dur"
        )
        self.assertEqual(self.perfetto.rows(outside), [])

        tails = {e["id"]: (e["tid"], nanoseconds(e)) for e in events if e["ph"] == "s"}
        arrows = [(*tails[e["id"]], e["tid"], nanoseconds(e)) for e in events if e["ph"] == "f"]
        self.assertEqual(
            Counter(self.perfetto.rows(ARROWS.format("a.tid, a.ts, b.tid t, b.ts s"))), Counter(arrows)
        )

    def test_every_slice_and_arrow_is_kept_where_it_was_put(self):
        traces = sorted(TRACES.rglob("*.ctrace"))
        self.assertGreater(len(traces), 100)
        for trace in traces:
            with self.subTest(trace.name):
                self.assert_nothing_is_lost(self.load(trace))

    def test_an_event_wait_is_an_arrow_between_streams(self):
        self.load("stream_operations.batch.ctrace")
        arrows = self.perfetto.rows(
            ARROWS.format("a.name, a.track, b.name n, b.track t") + " where a.category = 'turn'"
        )
        ((record, first, wait, second),) = arrows
        self.assertRegex(f"{record} on {first}", r"EventRecord on stream 1 ")
        self.assertRegex(f"{wait} on {second}", r"StreamWaitEvent on stream 2 ")

    def test_work_ends_with_the_wait_that_saw_it(self):
        self.load("stream_operations.batch.ctrace")
        ((end, process),) = self.slices("ts + dur as finish, process", "name like 'increment%'")
        self.assertEqual((end,), self.slices("ts + dur as finish", "name = 'cudaDeviceSynchronize'")[-1])
        self.assertIn("from enqueue to observed completion", process)

    def test_a_race_is_marked_inside_both_of_its_operations(self):
        self.load("graphs.explicit_without_edge.ctrace")
        marked = self.slices(
            "(select name from slice outer_slice where outer_slice.id = parent) as work",
            "name like 'error: stream-race (%' and track like 'stream%'",
        )
        self.assertEqual(len(set(marked)), 2)
        self.assertEqual(
            self.slices("name", "track = 'findings' and name like 'error%'"), [("error: stream-race",)]
        )

    def test_a_hang_lasts_to_the_end(self):
        self.load("hang.synchronize.ctrace")
        ((end,),) = self.perfetto.rows("select max(ts + dur) as finish from slice")
        for ending in "never returned", "never seen to finish":
            self.assertEqual(set(self.slices("ts + dur as finish", f"name like '%({ending})'")), {(end,)})
