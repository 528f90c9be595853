// Places a picture's parts. A row holds one call, and edges run down the gutters, so none crosses a box.

export const LINE_HEIGHT = 15;
export const BOX_PADDING = 9;
const NARROWEST_LANE = 104;
const WIDEST_LANE = 232;
const GUTTER = 40;
const TRACK = 11;
const ROW_SPACING = 15;
const GAP_HEIGHT = 8;
const MOST_WRAPPED_LINES = 4;
const LABELLED_GUTTER = 66;
const PORT = 9;
const MISSING_PORT = 13;
const MARGIN = 14;

const ruler = document.createElement("canvas").getContext("2d");

/** As picture.css sets a title, which is the widest kind of text. */
export function textWidth(text) {
  ruler.font = `bold 11.5px ${getComputedStyle(document.documentElement).getPropertyValue("--mono")}`;
  return ruler.measureText(visible(text)).width;
}

/** Cuts the middle, since names and locations differ at both ends. */
export function fitted(text, width) {
  const characters = [...visible(text)];
  let shown = characters.join("");

  for (
    let kept = Math.min(characters.length - 1, WIDEST_LANE / 4);
    kept > 1 && textWidth(shown) > width;
    kept--
  ) {
    shown = [...characters.slice(0, kept >> 1), "…", ...characters.slice((kept >> 1) - kept)].join("");
  }
  return shown;
}

/** Breaks prose between words, and leaves other lines whole. */
function wrapped(line) {
  if (line.style !== "prose") return [line];

  const texts = [];
  for (const word of line.text.split(" ")) {
    const fits = texts.length && textWidth(`${texts.at(-1)} ${word}`) <= WIDEST_LANE - 2 * BOX_PADDING;

    texts.push(fits ? `${texts.pop()} ${word}` : word);
  }
  return texts.slice(0, MOST_WRAPPED_LINES).map((text) => ({ text }));
}

function laneWidth(texts) {
  const widest = Math.ceil(Math.max(...texts.map(textWidth))) + 2 * BOX_PADDING;

  return Math.min(Math.max(widest, NARROWEST_LANE), WIDEST_LANE);
}

function blockHeight(lineCount) {
  return Math.max(lineCount * LINE_HEIGHT + 14, 36);
}

function placeRows(rows, top) {
  let y = top;

  for (const row of rows) {
    for (const box of row.boxes) box.height = blockHeight(box.lines.length);

    const height = Math.max(GAP_HEIGHT, ...row.boxes.map((box) => box.height));
    row.top = y + ROW_SPACING + (row.boxes.some((box) => box.badge) ? 4 : 0);
    row.middle = row.top + height / 2;
    row.bottom = y = row.top + height;
  }
  return y + ROW_SPACING;
}

/** Gutter N is to the left of column N. */
function chooseGutter(rows, from, to) {
  const isClear = (end, gutter) =>
    rows[end.row].boxes.every(({ column }) =>
      column === end.column || column < end.column === column < gutter
    );

  for (let gutter = Math.max(from.column, to.column); gutter > Math.min(from.column, to.column); gutter--) {
    if (isClear(from, gutter) && isClear(to, gutter)) return gutter;
  }
  return Math.min(from.column, to.column) + 1;
}

/** Gives each gutter its tracks, and each edge the first track that is free along its rows. */
function assignTracks(edges, gutterCount) {
  const gutters = Array.from({ length: gutterCount }, () => []);
  const span = ({ from, to }) => [Math.min(from.row, to.row), Math.max(from.row, to.row)];
  const overlap = (a, b) => span(a)[0] < span(b)[1] && span(b)[0] < span(a)[1];

  for (const edge of edges.filter(({ from, to }) => from.row !== to.row)) {
    const tracks = gutters[edge.gutter];

    edge.track = tracks.findIndex((track) => !track.some((other) => overlap(edge, other)));
    if (edge.track < 0) edge.track = tracks.push([]) - 1;
    tracks[edge.track].push(edge);
  }
  return gutters;
}

function placeColumns(columns, gutters) {
  let x = MARGIN;

  columns.forEach((column, index) => {
    column.left = x;
    column.middle = x + column.width / 2;
    column.right = x + column.width;
    column.gutter = gutters[index + 1].flat().some(({ kind }) => kind === "missing")
      ? LABELLED_GUTTER
      : GUTTER;
    x = column.right + column.gutter + TRACK * Math.max(gutters[index + 1].length - 1, 0);
  });
  return x;
}

function route(edge, columns, rows) {
  const { from, to, gutter } = edge;
  const side = (end) => columns[end.column][end.column < gutter ? "right" : "left"];
  const start = [side(from), rows[from.row].middle + (edge.kind === "missing" ? MISSING_PORT : PORT)];

  if (from.row === to.row) return [start, [side(to), start[1]]];

  const x = columns[gutter - 1].right + columns[gutter - 1].gutter / 2 + TRACK * edge.track;
  const y = rows[to.row].middle - PORT;
  return [start, [x, start[1]], [x, y], [side(to), y]];
}

/** Adds positions to what describePicture gives. */
export function layOut({ columns, rows, edges: links, object }) {
  const columnOf = (lane) => columns.findIndex((column) => column.index === lane);
  const boxes = rows.flatMap((row) => row.boxes);

  for (const box of boxes) {
    Object.assign(box, { column: columnOf(box.lane), lines: box.lines.flatMap(wrapped) });
  }
  for (const column of columns) {
    const lines = boxes.filter((box) => box.lane === column.index).flatMap((box) => box.lines);

    column.width = laneWidth([...column.heading, ...lines.map(({ text }) => text)]);
  }

  const edges = links.map((link) => {
    const [from, to] = [link.from, link.to].map(({ row, lane }) => ({ row, column: columnOf(lane) }));

    return { ...link, from, to, gutter: chooseGutter(rows, from, to) };
  });
  const headingHeight = blockHeight(Math.max(2, ...columns.map(({ heading }) => heading.length)));
  const height = placeRows(rows, headingHeight);
  const gutters = assignTracks(edges, columns.length + 1);
  let width = placeColumns(columns, gutters);

  for (const edge of edges) edge.points = route(edge, columns, rows);
  if (object) {
    object.left = width - GUTTER / 4;
    object.width = laneWidth(object.heading);
    object.middle = object.left + object.width / 2;
    width = object.left + object.width + 2 * MARGIN;
  }
  return { columns, rows, edges, object, width, height, headingHeight };
}
