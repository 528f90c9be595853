// Draws a finding: a lane for each thread and stream, with calls in the order of the trace from the top down.

const EDGE_MEANINGS = {
  enqueue: "the call queues the work",
  event: "event record and wait",
  legacy: "legacy default stream order",
  graph: "graph order",
  indirect: "ordered indirectly",
  "host-wait": "the thread waits for the work",
  "usual-wait": "waits today, but not promised",
  missing: "missing order: the fix",
};

function pill(text, x, y, style) {
  const width = pillWidth(text);

  return svg(
    "g",
    { class: `pill ${style}` },
    svg("rect", { x, y: y - 7, width, height: 14, rx: 7 }),
    svg("text", { x: x + width / 2, y: y + 3.5 }, text),
  );
}

function pillWidth(text) {
  return textWidth(text) * 0.88 + 12;
}

function drawLines(lines, x, top, width) {
  return lines.map(({ text, style }, index) =>
    svg("text", { x, y: top + 11 + index * LINE_HEIGHT, class: style }, fitted(text, width - 2 * BOX_PADDING))
  );
}

function drawHeading({ heading, middle, width }) {
  const lines = heading.map((text, index) => ({ text, style: index ? null : "title" }));

  return svg(
    "g",
    { class: "heading" },
    svg("title", {}, joined(heading, ", ")),
    drawLines(lines, middle, 10, width),
  );
}

function drawLane(column, { height, headingHeight }) {
  const { left, width, middle } = column;

  return svg(
    "g",
    { class: `lane ${column.kind}` },
    svg("rect", { x: left - 6, y: 0, width: width + 12, height, rx: 8 }),
    svg("line", { x1: middle, x2: middle, y1: headingHeight, y2: height }),
    drawHeading(column),
  );
}

function drawBox(box, row, { left, width }) {
  const top = row.middle - box.height / 2;

  return svg(
    "g",
    { class: joined(["box", box.style], " "), "data-site": box.site },
    box.tip && svg("title", {}, joined([box.tip, ...box.lines.slice(2).map(({ text }) => text)])),
    svg("rect", { x: left, y: top, width, height: box.height, rx: 6 }),
    drawLines(box.lines, left + BOX_PADDING, row.middle - box.lines.length * LINE_HEIGHT / 2, width),
    box.badge && pill(box.badge, left + width - pillWidth(box.badge) - 12, top - 1, box.style),
  );
}

function roundedPath(points) {
  const toward = ([x, y], [toX, toY]) => [x + 6 * Math.sign(toX - x), y + 6 * Math.sign(toY - y)];
  const bends = points.slice(1, -1).map((point, index) =>
    `L${toward(point, points[index])} Q${point} ${toward(point, points[index + 2])}`
  );

  return `M${points[0]} ${bends.join(" ")} L${points.at(-1)}`;
}

/** For a level stretch from `tail` to `tip`. */
function drawHead([x, y], [tail]) {
  const back = x + 7 * Math.sign(tail - x);

  return svg("polygon", { points: `${x},${y} ${back},${y - 4} ${back},${y + 4}` });
}

function drawArrow({ kind, points, isTwoWay }, style) {
  const [x, y] = points.at(-1);

  return svg(
    "g",
    { class: joined(["edge", kind, style], " ") },
    svg("title", {}, EDGE_MEANINGS[kind]),
    svg("path", { d: roundedPath([...points.slice(0, -1), [x + 5 * Math.sign(points.at(-2)[0] - x), y]]) }),
    drawHead(points.at(-1), points.at(-2)),
    isTwoWay && drawHead(points[0], points[1]),
  );
}

function drawEnqueue({ boxes: [call, work], middle }, columns) {
  if (!work) return null;

  const points = [[columns[call.column].right, middle], [columns[work.column].left, middle]];
  return drawArrow({ kind: "enqueue", points }, call.style === "fix" && "fix");
}

function drawMissingLabel({ points, from, to }, rows) {
  const y = rows[Math.min(from.row, to.row)].bottom + 8;

  return pill("missing", points[1][0] - pillWidth("missing") / 2, y, "fix");
}

function drawGap({ gap, middle }, { width }) {
  return svg(
    "g",
    { class: "gap" },
    svg("rect", { x: 0, y: middle - 6, width, height: 12 }),
    svg("line", { x1: 24 + pillWidth(gap), x2: width - 8, y1: middle, y2: middle }),
    svg("text", { x: 20, y: middle + 3.5 }, gap),
  );
}

/** A bar, tied to each row that touches the object. It reaches no further than those rows tell. */
function drawObject({ object, rows, columns }) {
  const { middle, begins, ends, uses } = object;
  const bar = (top, bottom, style) =>
    svg("rect", { x: middle - 5, y: top, width: 10, height: Math.max(bottom - top, 0), rx: 3, class: style });
  const tie = (index, style) => {
    const row = rows[index];

    return row && svg(
      "g",
      { class: style },
      svg("line", { x1: columns[row.boxes.at(-1).column].right, x2: middle, y1: row.middle, y2: row.middle }),
      svg("circle", { cx: middle, cy: row.middle, r: 6 }),
    );
  };
  const caption = (text, y, style) =>
    svg("text", { x: middle + 10, y: y + 3.5, class: `caption ${style}` }, text);
  const [first, last] = uses.map((index) => rows[index].middle);
  const end = rows[ends]?.middle;
  const top = rows[begins]?.middle ?? Math.min(first, end ?? first) - 22;
  const bottom = Math.max(last ?? first, end ?? first) + 22;

  return svg(
    "g",
    { class: "object" },
    drawHeading(object),
    bar(top, end ?? bottom, "alive"),
    end && [bar(end, bottom, "gone"), caption(object.after, end + 22, "")],
    last && [bar(first, last, "conflict"), caption("conflict", (first + last) / 2, "conflict")],
    tie(begins, "tie"),
    tie(ends, "tie"),
    uses.map((index) => tie(index, "tie culprit")),
  );
}

function drawLegend(drawing) {
  const entries = Object.entries(EDGE_MEANINGS).filter(([kind]) => drawing.querySelector(`.edge.${kind}`));

  return html(
    "figcaption",
    {},
    html("span", {}, "↓ order of calls, not time"),
    entries.map(([kind, meaning]) =>
      html(
        "span",
        {},
        svg("svg", { width: 28, height: 10 }, drawArrow({ kind, points: [[0, 5], [28, 5]] })),
        meaning,
      )
    ),
  );
}

export function drawPicture(finding) {
  const layout = layOut(describePicture(finding));
  const { columns, rows, edges, width, height } = layout;
  const lanes = columns.map(({ heading }) => heading[0]).join(", ");
  const drawing = svg(
    "svg",
    {
      viewBox: `0 0 ${width} ${height}`,
      width,
      role: "img",
      "aria-label": `The calls around it, on ${lanes}`,
    },
    columns.map((column) => drawLane(column, layout)),
    rows.map((row) => row.gap && drawGap(row, layout)),
    layout.object && drawObject(layout),
    rows.map((row) => drawEnqueue(row, columns)),
    edges.map((edge) => drawArrow(edge)),
    rows.map((row) => row.boxes.map((box) => drawBox(box, row, columns[box.column]))),
    edges.filter(({ kind }) => kind === "missing").slice(-1).map((edge) => drawMissingLabel(edge, rows)),
  );

  // It shrinks to fit while its text stays readable, and scrolls after that.
  drawing.style.minWidth = `${width * 0.78}px`;
  return html("figure", {}, html("div", { class: "drawing", tabindex: 0 }, drawing), drawLegend(drawing));
}
