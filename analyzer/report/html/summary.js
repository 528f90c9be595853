// Shows what is not a finding: problems, how each process ended, what was not checked, and hints.

function showWork(heading, sites, omitted) {
  return sites.length > 0 && [
    html("p", {}, `${heading}${sites.length > 1 ? ", head of the chain first" : ""}:`),
    sites.map((site) => showSite(site)),
    omitted > 0 && html("p", { class: "quiet" }, `And ${omitted} more.`),
  ];
}

function describeOpenCall(call, isRunning) {
  const isTimed = call.seconds >= 0.001;
  const [now, then] = isTimed ? ["has been", "had been"] : ["is", "was"];
  const seconds = `for ${isRunning ? "" : "at least "}${call.seconds.toFixed(call.seconds < 1 ? 3 : 1)} s`;
  const state = joined([
    isRunning ? now : then,
    call.polling ? "polling with" : "in",
    call.call,
    isTimed && seconds,
  ], " ");

  return `${sentence(threadName(call))} ${state}${
    call.polling ? ', or outside CUDA since it was told "not ready"' : ""
  }`;
}

function showOpenCall(call, trace) {
  return html(
    "div",
    { class: "open-call" },
    html("p", {}, html("strong", {}, describeOpenCall(call, trace.state === "running"))),
    showSite(call, { style: "culprit" }),
    showWork(call.is_wait ? "Waiting for" : "Perhaps waiting for", call.waits_for, call.waits_for_omitted) ||
      html("p", { class: "quiet" }, "The trace shows no unfinished work ahead of it."),
  );
}

function describeRuntime({ version, exact, static: isStatic, path }) {
  return `runtime ${version}${exact ? "" : " or later"}, ${isStatic ? "linked into" : "from"} ${path}`;
}

function showTraceDetails(trace) {
  const awaited = new Set(
    trace.open_calls.flatMap((call) => call.waits_for).map((site) => JSON.stringify(site)),
  );
  const others = trace.unfinished.filter((site) => !awaited.has(JSON.stringify(site)));

  return html(
    "div",
    {},
    html(
      "ul",
      { class: "quiet" },
      [
        trace.path,
        `CUDA driver ${trace.driver_version ?? "version unknown"}`,
        ...trace.runtimes.map(describeRuntime),
      ]
        .map((text) => html("li", {}, text)),
    ),
    trace.ending && trace.lost > 0 &&
      html("p", {}, "The oldest events are lost, and with them any work that was queued that early."),
    trace.open_calls.map((call) => showOpenCall(call, trace)),
    trace.open_calls_omitted > 0 &&
      html("p", {}, `And ${counted(trace.open_calls_omitted, "more thread")} in CUDA calls.`),
    showWork(`${awaited.size ? "Other work" : "Work"} not seen to finish`, others, trace.unfinished_omitted),
  );
}

function showTrace(trace, isOpen) {
  const state = joined([
    trace.ending ?? "exited cleanly",
    trace.stopped && "recording stopped early",
    trace.damaged && "the trace is damaged",
    trace.lost && `${counted(trace.lost, "event")} lost`,
  ], "; ");
  const summary = html(
    "summary",
    {},
    html("strong", {}, trace.process),
    html("span", { class: "state" }, state),
    html("span", { class: "quiet" }, counted(trace.events, "event")),
  );
  const details = html("details", {
    class: `trace ${trace.complete ? "complete" : "warning"}`,
    open: isOpen && "",
  }, summary);
  const fill = () => details.children.length === 1 && details.append(showTraceDetails(trace));

  if (isOpen) fill();
  details.addEventListener("toggle", fill);
  return details;
}

function showList(heading, items, style) {
  return items.length > 0 &&
    [html("h3", {}, heading), html("ul", { class: style }, items.map((item) => html("li", {}, item)))];
}

export function showSummary(report) {
  const traces = report.traces.toSorted((a, b) => a.complete - b.complete);
  const counts = SEVERITIES.map((name) =>
    counted(report.findings.filter((finding) => groupOf(finding) === name).length, name)
  );
  const gaps = report.not_checked.map((
    { topic, message },
  ) => [message, " ", html("span", { class: "tag" }, topic)]);

  return html(
    "article",
    { id: "overview" },
    html("h2", {}, traces.length ? joined([counts.join(", "), report.excused], "; ") : "Nothing was checked"),
    showList("Problems", report.problems.map(({ message }) => message), "problems error"),
    traces.length > 0 && [
      showList("Not checked", gaps.length ? gaps : ["Nothing known."]),
      showList("Suppressions", [
        ...report.unused_suppressions.map(({ complaint }) => complaint),
        ...report.suppressed.map(({ message, excuse }) => `${message}: ${excuse}`),
      ]),
      showList("Hints", report.hints),
      html("h3", {}, counted(traces.length, "process", "processes")),
      traces.map((trace, index) => showTrace(trace, index === 0 && (!trace.complete || traces.length === 1))),
    ],
    html("p", { class: "quiet version" }, `cudatrace ${report.version}`),
  );
}

/** What a reader of the findings alone would miss. */
export function summaryLinks(report) {
  const link = (count, text, style) => count > 0 && html("a", { href: "#summary", class: style }, text);
  const incomplete = report.traces.filter((trace) => !trace.complete).length;

  return [
    link(report.problems.length, counted(report.problems.length, "problem"), "error"),
    link(incomplete, counted(incomplete, "incomplete trace"), "warning"),
    link(report.not_checked.length, `${counted(report.not_checked.length, "thing")} not checked`, "note"),
    link(1, "Summary"),
  ].filter(Boolean);
}
