// Decides what a finding's picture says: the heading of each lane and the text of each box.

const ACCESS_ROLES = new Set(["read", "write", "atomic", "use", "alloc", "free"]);
const BEGINNING_ROLES = new Set(["allocated", "first-use", "made", "pinned"]);
const ENDING_ROLES = new Set(["freed", "ended"]);

/** In the order by which a picture's rows refer to them. */
export function sitesOf(finding) {
  return [...finding.sites, finding.memory?.allocation].filter(Boolean);
}

/** Whether the site is one of those that the finding is about, not one that explains it. */
export function isCulprit(finding, index) {
  return index === 0 || (index === 1 && ACCESS_ROLES.has(finding.sites[1]?.role));
}

function laneHeading(lane, showsContexts) {
  const context = showsContexts && lane.context;

  if (lane.kind === "thread") return [`thread ${lane.thread}`, lane.name ? `"${lane.name}"` : "CPU"];
  if (lane.kind === "branch") return ["graph branch", `on ${lane.name}`];
  if (lane.mode === "legacy") return ["default stream", "legacy", context];
  if (lane.mode === "per-thread") return ["default stream", `of thread ${lane.thread}`, context];
  return [lane.name, lane.mode, context];
}

/** Threads first, as they queue the work of the rest. */
function columnsOf(finding) {
  const { lanes } = finding.picture;
  const contexts = new Set(lanes.map((lane) => lane.context).filter(Boolean));
  const showsContexts = contexts.size > 1 || finding.kind === "wrong-device";
  const firstRow = (index) =>
    finding.picture.rows.findIndex((row) => row.thread === index || row.stream === index);

  return lanes
    .map((lane, index) => ({
      index,
      kind: lane.kind,
      heading: laneHeading(lane, showsContexts).filter(Boolean),
    }))
    .sort((a, b) => (b.kind === "thread") - (a.kind === "thread") || firstRow(a.index) - firstRow(b.index));
}

function line(text, style) {
  return text && { text, style };
}

/** A fix that is queued is a record, where its edge starts, or the wait for that. */
function fixBoxes({ rows, edges }, row) {
  const isRecord = edges.some(({ kind, from }) => kind === "missing" && rows[from.row] === row);

  return [
    { lane: row.thread, lines: [line(row.call, "title"), line(row.place)], badge: "fix" },
    { lane: row.stream, lines: [line(isRecord ? "record an event" : "wait for that event", "title")] },
  ].map((box) => ({ ...box, style: "fix" }));
}

function callBoxes(finding, row) {
  const sites = row.sites.map((index) => sitesOf(finding)[index]);
  const [site] = sites;
  const isQueued = row.stream !== undefined;
  const frame = line(row.frame?.slice(row.frame.lastIndexOf("  ") + 1).trim());
  const context = line(site?.place?.includes("context") && site.place, "prose");
  const about = !isQueued && line(joined([site?.detail, row.operand, row.outcome], ", "), "prose");
  const call = {
    lane: row.thread,
    lines: [line(row.call, "title"), frame, about, context, line(row.failure, "failure")],
  };
  const work = {
    lane: row.stream,
    lines: [
      line(row.work, "title"),
      row.kind === "node" && frame,
      line(joined([row.kernel && "kernel", row.operand, site?.detail], ", "), "prose"),
    ],
  };

  if (site) {
    call.style = work.style = "named";
    Object.assign(isQueued ? work : call, {
      style: row.sites.some((index) => isCulprit(finding, index)) ? "culprit" : "named",
      badge: site.role,
    });
  }
  return [call, work].map((box) => ({
    ...box,
    site: row.sites[0],
    tip: joined([row.kernel ?? row.call, row.frame]),
  }));
}

function boxesOf(finding, row) {
  if (row.kind === "gap") return [];
  if (row.kind === "fix") return fixBoxes(finding.picture, row);
  if (row.kind === "return") {
    return [{ lane: row.thread, lines: [line(row.call, "title"), line("returns only now")] }];
  }
  return callBoxes(finding, row);
}

function gapText(row) {
  const left = joined([
    row.nodes && counted(row.nodes, "graph node"),
    row.calls && counted(row.calls, "call"),
  ], ", ");

  return joined([row.lost && "calls lost from the trace", left && `${left} not shown`], "; ");
}

/** The memory or handle that the finding is about, by the rows that touch it; null if there is none. */
function objectOf(finding) {
  const { rows } = finding.picture;
  const sites = sitesOf(finding);
  const rowsWhere = (test) => [...rows.keys()].filter((row) => rows[row].sites?.some(test));
  const [begins] = rowsWhere((index) => BEGINNING_ROLES.has(sites[index].role));
  const [ends] = rowsWhere((index) => ENDING_ROLES.has(sites[index].role));
  const uses = rowsWhere((index) => isCulprit(finding, index));

  if (begins === undefined && ends === undefined && uses.length < 2) return null;

  const isMemory = finding.memory || uses.length > 1;
  const noun = isMemory ? "memory" : rows[begins]?.makes ?? "object";
  const size = finding.memory?.description?.match(/^\d+ \w+/)?.[0];
  if (finding.kind === "unpinned-async") {
    return { heading: ["pinned", "memory"], after: "unpinned", begins, ends, uses };
  }
  return { heading: [noun, size].filter(Boolean), after: "gone", begins, ends, uses };
}

/** Nothing says which of two nodes of a graph was meant to be first. */
function goesEitherWay({ rows }, { kind, from, to }) {
  return kind === "missing" && rows[from.row].kind === "node" && rows[to.row].kind === "node";
}

export function describePicture(finding) {
  return {
    columns: columnsOf(finding),
    rows: finding.picture.rows.map((row) => ({
      gap: row.kind === "gap" && gapText(row),
      boxes: boxesOf(finding, row)
        .filter((box) => box.lane !== undefined)
        .map((box) => ({ ...box, lines: box.lines.filter(Boolean) })),
    })),
    edges: finding.picture.edges.map((edge) => ({ ...edge, isTwoWay: goesEitherWay(finding.picture, edge) })),
    object: objectOf(finding),
  };
}
