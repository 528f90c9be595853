// Loads the report, filters its list and follows the address. Only the chosen finding is drawn.

const SEVERITIES = ["error", "warning", "note"];

/** The button that lists it. Findings from the baseline have one of their own. */
function groupOf(finding) {
  return finding.known ? "known" : finding.severity;
}

function loadReport() {
  const report = JSON.parse(document.getElementById("data").textContent);
  const sites = [
    ...report.findings.flatMap(sitesOf),
    ...report.traces.flatMap((trace) =>
      trace.unfinished.concat(...trace.open_calls.map((call) => [call, ...call.waits_for]))
    ),
  ];

  for (const site of sites) site.stack = site.stack.map((index) => report.frames[index]);
  report.findings.forEach((finding, index) => finding.number = index + 1);
  return report;
}

const report = loadReport();
const main = document.querySelector("main");
const search = document.getElementById("search");
const ruleChoice = document.getElementById("rule");
const items = new Map(report.findings.map((finding) => [finding, listItem(finding)]));
const groups = new Set(SEVERITIES.slice(0, SEVERITIES.indexOf(report.show) + 1));
let listed = [];
let chosen;

function searchText(finding) {
  finding.text ??= joined([
    finding.severity,
    finding.kind,
    finding.rule,
    finding.message,
    finding.why,
    finding.fix,
    finding.where,
    finding.memory?.description,
    ...sitesOf(finding).flatMap((site) => [
      site.call,
      site.kernel,
      site.place,
      threadName(site),
      ...site.ranges ?? [],
      ...site.stack.map((frame) =>
        joined([frame.function, frame.file && `${frame.file}:${frame.line}`, frame.module], " ")
      ),
    ]),
  ], "\n").toLowerCase();
  return finding.text;
}

/** One item of the list is a stop for Tab, and the arrow keys reach the rest. */
function markChosen() {
  const stop = listed.includes(chosen) ? chosen : listed[0];

  for (const link of document.querySelectorAll("#list [tabindex='0'], #list [aria-current]")) {
    link.tabIndex = -1;
    link.removeAttribute("aria-current");
  }
  items.get(stop)?.firstChild.setAttribute("tabindex", 0);
  items.get(chosen)?.firstChild.setAttribute("aria-current", "true");
}

function applyFilters() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const matching = report.findings.filter((finding) =>
    ["", finding.kind, `${finding.kind}/${finding.rule}`].includes(ruleChoice.value) &&
    words.every((word) => searchText(finding).includes(word))
  );

  listed = matching.filter((finding) => groups.has(groupOf(finding)));

  const shown = new Set(listed);
  for (const [finding, item] of items) item.hidden = !shown.has(finding);
  for (const button of document.querySelectorAll("#severities button")) {
    const count = matching.filter((finding) => groupOf(finding) === button.value).length;

    button.textContent = counted(count, button.value, button.value === "known" ? "known" : undefined);
    button.setAttribute("aria-pressed", groups.has(button.value));
  }
  document.getElementById("shown").textContent = `${listed.length.toLocaleString("en")} of ${
    counted(items.size, "finding")
  } listed`;
  markChosen();
}

function show(finding) {
  chosen = finding;
  main.replaceChildren(finding ? showFinding(finding) : showSummary(report));
  main.scrollTop = 0;
  markChosen();
  items.get(finding)?.scrollIntoView({ block: "nearest" });
}

function followAddress() {
  const linked = report.findings.find((finding) => findingLink(finding) === location.hash);

  if (linked && !groups.has(groupOf(linked))) {
    groups.add(groupOf(linked));
    applyFilters();
  }
  show(location.hash ? linked : listed[0]);
}

/** Browsing with the keys or the filters leaves no trail in the history. */
function choose(finding) {
  history.replaceState(null, "", findingLink(finding));
  show(finding);
}

function onFilter() {
  applyFilters();
  if (listed.length && !listed.includes(chosen)) choose(listed[0]);
}

function step(distance) {
  const next = listed[Math.min(Math.max(listed.indexOf(chosen) + distance, 0), listed.length - 1)];

  if (!next) return;
  choose(next);
  items.get(next).firstChild.focus({ preventScroll: true });
}

function actionFor({ key, target }) {
  const inList = { ArrowDown: 1, ArrowUp: -1, Home: -Infinity, End: Infinity };
  const distance = { j: 1, k: -1, ...(target.closest("#list") && inList) }[key];

  if (target === search) return ["ArrowDown", "Enter"].includes(key) && (() => step(0));
  if (target === ruleChoice) return null;
  if (key === "/") return () => search.select();
  return distance && (() => step(distance));
}

function onKey(event) {
  const action = !event.ctrlKey && !event.metaKey && !event.altKey && actionFor(event);

  if (!action) return;
  event.preventDefault();
  action();
}

function groupButton(name) {
  const button = html("button", { type: "button", class: name, value: name });

  button.addEventListener("click", () => {
    if (!groups.delete(name)) groups.add(name);
    onFilter();
  });
  return button;
}

function ruleOptions() {
  const distinct = (values) => [...new Set(values)].sort();

  return distinct(report.findings.map(({ kind }) => kind)).flatMap((kind) => [
    html("option", { value: kind }, kind),
    ...distinct(report.findings.filter((finding) => finding.kind === kind).map(({ rule }) => rule))
      .map((rule) => html("option", { value: `${kind}/${rule}` }, `\u2003${rule}`)),
  ]);
}

function switchTheme() {
  const root = document.documentElement;
  const isDark = root.dataset.theme
    ? root.dataset.theme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;

  root.dataset.theme = isDark ? "light" : "dark";
}

function start() {
  const programs = visible([...new Set(report.traces.map(({ program }) => fileName(program)))].join(", "));

  document.title = joined([programs, "cudatrace report"]);
  document.body.classList.toggle("no-findings", !items.size);
  document.getElementById("subject").textContent = programs;
  document.getElementById("alerts").append(...summaryLinks(report));
  document.getElementById("severities").append(
    ...SEVERITIES.concat(report.baseline ? "known" : []).map(groupButton),
  );
  for (const item of items.values()) document.getElementById("list").append(item);
  ruleChoice.append(html("option", { value: "" }, "All kinds and rules"), ...ruleOptions());

  search.addEventListener("input", onFilter);
  ruleChoice.addEventListener("change", onFilter);
  document.getElementById("theme").addEventListener("click", switchTheme);
  addEventListener("keydown", onKey);
  addEventListener("hashchange", followAddress);
  applyFilters();
  followAddress();
}

start();
