// The table around the current cell, or all the tables of its paper.

const ROWS_AROUND = 25;

function sheetCell(queue, text, cells, current, onSelect) {
  const content = element("div", { className: "clamped", dir: "auto", title: text.length > 60 ? text : "" }, text);
  if (!cells.length) return element("td", { onclick: () => content.classList.toggle("clamped") }, content);
  const answers = cells.map((cell) => {
    const outcome = queue.outcome(cell);
    return element("small", { className: `cut ${outcome.status}` }, sign(outcome.status), ...answerOf(outcome));
  });
  // A cell with several mentions gives them in turn.
  const onclick = () => onSelect(cells[(cells.indexOf(current) + 1) % cells.length]);
  return element(
    "td",
    { className: cells.includes(current) ? "mention current" : "mention", onclick },
    content,
    ...answers,
  );
}

function sheetTable(queue, table, rows, current, onSelect) {
  const places = groupedBy(table.cells.length, (at) => table.cells[at].slice(0, 2).join());
  const body = rows.map(([row, number, texts]) => {
    const cells = texts.map((text, col) => {
      const own = (places.get(`${row},${col}`) ?? []).map((at) => table.cells[at][2]);
      return sheetCell(queue, text, own, current, onSelect);
    });
    const className = cells.some((cell) => cell.matches(".current")) ? "current" : "";
    return element("tr", { className }, element("th", {}, String(number)), ...cells);
  });
  const headers = ["", ...table.headers].map((header) => element("th", {}, isolated(header)));
  return element(
    "table",
    {},
    table.headers.length > 0 && element("thead", {}, element("tr", {}, ...headers)),
    element("tbody", {}, ...body),
  );
}

function drawSheet(queue, current, { sheet, row }, onSelect) {
  const parts = sheet.tables.flatMap((table) => {
    const middle = table.rows.findIndex(([own]) => own === row);
    const rows = sheet.paper
      ? table.rows
      : table.rows.slice(Math.max(middle - ROWS_AROUND, 0), middle + ROWS_AROUND + 1);
    const caption = table.caption || (sheet.paper && table.id);
    return [
      caption && element("p", { className: "caption", dir: "auto" }, caption),
      sheetTable(queue, table, rows, current, onSelect),
    ];
  });
  byId("sheet").className = sheet.paper ? "paper" : "";
  byId("sheet").replaceChildren(
    ...[sheet.paper && element("h3", { dir: "auto" }, sheet.paper), ...parts].filter(Boolean),
  );
}

function scrollSheet() {
  byId("sheet").querySelector("td.current")?.scrollIntoView({ block: "center", inline: "nearest" });
}
