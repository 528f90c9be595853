// Shows one finding, in the list and in full.

const EVIDENCE_MEANINGS = {
  exact: "The bytes are known from the call's arguments, or were measured.",
  inferred: "The accesses were read from the kernel's machine code.",
  declared: "The accesses were taken from the kernel's signature.",
};

export function findingLink(finding) {
  return `#finding-${finding.number}`;
}

export function listItem(finding) {
  const frames = finding.sites.slice(0, 2).map(leadingFrame).filter(Boolean);

  return html(
    "li",
    { class: finding.severity },
    html(
      "a",
      { href: findingLink(finding), tabindex: -1 },
      html("span", { class: "severity" }, finding.severity),
      html(
        "span",
        { class: "rule" },
        joined([finding.rule, finding.count > 1 && `×${finding.count.toLocaleString("en")}`], " "),
      ),
      html("span", { class: "message" }, sentence(finding.message)),
      html("span", { class: "location" }, joined([...new Set(frames.map(frameLocation))])),
    ),
  );
}

function tag(text, title) {
  return text && html("span", { class: "tag", title }, text);
}

function showFacts(finding) {
  const facts = {
    Why: finding.why,
    Fix: finding.fix,
    Memory: finding.memory?.description,
    Where: finding.where,
  };

  return html(
    "dl",
    {},
    Object.entries(facts).filter(([, text]) => text).map(([name, text]) =>
      html("div", { class: name.toLowerCase() }, html("dt", {}, name), html("dd", {}, text))
    ),
  );
}

function goToSite(event) {
  const site = document.getElementById(`site-${event.target.closest("[data-site]")?.dataset.site}`);

  site?.scrollIntoView({ block: "nearest" });
  site?.focus({ preventScroll: true });
}

export function showFinding(finding) {
  // A finding that spans processes has a grid or nothing.
  const picture = finding.grid ? drawGrid(finding.grid) : finding.picture && drawPicture(finding);

  picture?.addEventListener("click", goToSite);
  return html(
    "article",
    { class: finding.severity },
    html(
      "p",
      { class: "tags" },
      html("span", { class: "severity" }, finding.severity),
      finding.known && tag("known", "The baseline has it, so it does not fail."),
      tag(finding.kind, "Kind"),
      tag(finding.rule, "Rule"),
      tag(finding.evidence && `${finding.evidence} evidence`, EVIDENCE_MEANINGS[finding.evidence]),
      finding.count > 1 && tag(counted(finding.count, "time"), "The picture shows one of them."),
      html("a", { href: findingLink(finding), title: "Link to this finding" }, `#${finding.number}`),
    ),
    html("h2", {}, sentence(finding.message)),
    showFacts(finding),
    picture,
    html("h3", {}, "Stacks"),
    sitesOf(finding).map((site, index) =>
      showSite(site, { id: `site-${index}`, style: isCulprit(finding, index) ? "culprit" : "named" })
    ),
  );
}
