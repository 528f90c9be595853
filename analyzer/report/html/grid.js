// Draws ranks against their collectives, around the call that a finding is about.

function showCell(row, text, isMarked) {
  const style = isMarked ? (row.odd ? "marked odd" : "marked") : null;
  return html("td", { class: style }, text ?? (isMarked && row.odd ? "not called" : ""));
}

export function drawGrid(grid) {
  const width = Math.max(grid.marked + 1, ...grid.rows.map((row) => row.cells.findLastIndex(Boolean) + 1));
  const numbers = grid.numbers.slice(0, width);
  return html(
    "figure",
    { class: "grid", tabindex: 0 },
    html(
      "table",
      {},
      html("caption", {}, `Calls on ${grid.title}`),
      html("tr", {}, html("td"), numbers.map((number) => html("th", { scope: "col" }, `#${number}`))),
      grid.rows.map((row) =>
        html(
          "tr",
          {},
          html("th", { scope: "row", class: row.odd && "odd" }, row.ranks),
          numbers.map((_, column) => showCell(row, row.cells[column], column === grid.marked)),
        )
      ),
    ),
  );
}
