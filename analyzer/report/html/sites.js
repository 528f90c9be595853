// Shows a call with its stack: the user's own frames with their source, and the libraries folded.

export function frameLocation(frame) {
  if (frame.file && frame.line) return `${fileName(frame.file)}:${frame.line}`;
  return `${fileName(frame.module ?? frame.file ?? "??")}+0x${frame.offset.toString(16)}`;
}

export function leadingFrame(site) {
  return site.stack.find((frame) => !frame.library) ?? site.stack.find((frame) => frame.function) ??
    site.stack[0];
}

function showSource(frame) {
  const indent = Math.min(...frame.source.filter(({ text }) => text).map(({ text }) => text.search(/\S/)));

  return html(
    "pre",
    {},
    frame.source.map(({ line, text }) =>
      html("code", { class: line === frame.line && "here", "data-line": line }, text.slice(indent))
    ),
  );
}

function showFrame(frame) {
  return html(
    "li",
    { class: frame.library && "library" },
    html(
      "div",
      { class: "frame" },
      html("span", { title: frame.function }, frame.name),
      html("span", { class: "location", title: frame.file ?? frame.module }, frameLocation(frame)),
    ),
    frame.source.length > 0 && showSource(frame),
  );
}

function showFolded(frames) {
  if (frames.length === 1) return showFrame(frames[0]);

  const summary = html("summary", {}, counted(frames.length, "library frame"));
  return html("li", {}, html("details", {}, summary, html("ol", {}, frames.map(showFrame))));
}

function showStack(site) {
  const leading = site.stack.indexOf(leadingFrame(site));
  const items = [];
  let folded = [];

  site.stack.forEach((frame, index) => {
    if (frame.library && index !== leading) {
      if (!folded.length) items.push(folded);
      folded.push(frame);
    } else {
      items.push(showFrame(frame));
      folded = [];
    }
  });
  if (!items.length) return html("p", { class: "quiet" }, "The trace holds no stack for this call.");
  return html("ol", { class: "stack" }, items.map((item) => Array.isArray(item) ? showFolded(item) : item));
}

export function threadName(site) {
  return joined([`thread ${site.thread}`, site.thread_name && `"${site.thread_name}"`], " ");
}

export function showSite(site, { id, style = "named" } = {}) {
  const about = joined([
    site.operator,
    site.kernel && site.call,
    site.detail,
    site.count > 1 && counted(site.count, "time"),
    threadName(site),
    site.place,
    site.stream_first_use && `first used at ${site.stream_first_use}`,
    site.ranges?.length && `in range ${site.ranges.map((range) => `"${range}"`).join(" › ")}`,
  ]);

  return html(
    "section",
    { class: `site ${style}`, id, tabindex: -1 },
    html(
      "div",
      { class: "site-heading" },
      html("span", { class: "role" }, site.role),
      html("h4", { title: site.kernel }, site.kernel ?? site.call),
      html("p", {}, about),
    ),
    showStack(site),
  );
}
