"use strict";
const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const LABELS = { linked: "linked", nil: "not in the list", ambiguous: "ambiguous", decided: "your decision" };
const FIELDS = ["mention", "entity_id", "entity_name", "row_text", "column"]; // of the decisions file
const WINDOW = 150; // rows or queue entries drawn on each side of the current one
const cellKey = (table, row, col) => JSON.stringify([table, row, col]);
const places = new Map(data.mentions.map((one, at) => [cellKey(one.table_id, one.row, one.col), at]));
const tables = new Map(data.tables.map((table) => [table.id, table]));
let current = 0;
let unsaved = false;

function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

const plain = (text) => text.normalize("NFC").replace(/\s+/g, " ").trim().toLowerCase();
const plainHeader = (text) => plain(text.replace(/[_-]/g, " "));
const keyOf = (one) => JSON.stringify([plain(one.mention), plain(one.row_text ?? ""), plainHeader(one.column ?? "")]);
// It starts with those of earlier runs, since a saved file replaces all that the same file said before.
const decisions = new Map(data.decisions.map((one, order) => [keyOf(one), { ...one, order }]));
let made = decisions.size;

function decisionOf({ mention, row_text, column, col }) {
  const keys = [null, row_text].flatMap((row) => [null, column, String(col)].map((own) => keyOf({ mention, row_text: row, column: own })));
  return keys.map((key) => decisions.get(key)).filter(Boolean).sort((one, other) => other.order - one.order)[0];
}

function outcome(mention) {
  const decision = decisionOf(mention);
  return decision
    ? { status: "decided", id: decision.entity_id, name: decision.entity_name }
    : { status: mention.status, id: mention.entity_id, name: mention.entity_name };
}

function drawSummary() {
  const total = Object.values(data.counts).reduce((sum, count) => sum + count, 0);
  for (const [status, label] of Object.entries(LABELS)) {
    byId("counts").append(element("span", { className: status }, `${(data.counts[status] ?? 0).toLocaleString("en")} ${label}`));
  }
  const left = total - data.mentions.length;
  byId("left-out").textContent = left
    ? `Shown: the ${data.mentions.length.toLocaleString("en")} most doubtful mentions and their rows. ` +
      `Left out: ${left.toLocaleString("en")} surer ones (tabel report --most shows more).`
    : total ? "All mentions are shown; rows without one are left out." : "No cell was taken for a mention.";
  const tallest = Math.sqrt(Math.max(1, ...data.histogram));
  data.histogram.forEach((count, at, bins) => {
    const [low, high] = [at / bins.length, (at + 1) / bins.length];
    const bar = element("div", { className: low >= data.threshold - 1e-9 ? "above" : "", title: `${low} to ${high}: ${count}` });
    bar.style.height = `${(100 * Math.sqrt(count)) / tallest}%`;
    byId("histogram").append(bar);
  });
  const cut = byId("histogram").appendChild(element("div", { className: "cut" }));
  cut.style.left = `${100 * data.threshold}%`;
  byId("threshold").textContent = `scores (square-root scale); threshold ${data.threshold}`;
  for (const table of data.tables) byId("table-choice").append(element("option", { value: table.id }, table.id));
}

function drawQueue() {
  const first = Math.max(current - WINDOW, 0);
  const entries = data.mentions.slice(first, current + WINDOW).map((mention, offset) => {
    const at = first + offset;
    const className = outcome(mention).status + (at === current ? " current" : "");
    const parts = [element("span", {}, mention.mention), element("span", {}, mention.score.toFixed(2))];
    return element("button", { className, tabIndex: -1, onclick: () => select(at) }, ...parts);
  });
  byId("queue").replaceChildren(...entries);
}

function drawTable(mention) {
  const table = tables.get(mention.table_id);
  const middle = table.rows.findIndex(([row]) => row === mention.row);
  const rows = table.rows.slice(Math.max(middle - WINDOW, 0), middle + WINDOW);
  const body = rows.map(([row, texts, sheetRow]) => {
    const cells = texts.map((text, col) => {
      const at = places.get(cellKey(table.id, row, col));
      if (at === undefined) return element("td", {}, text);
      const { status, name } = outcome(data.mentions[at]);
      const className = status + (at === current ? " current" : "");
      return element("td", { className, onclick: () => select(at) }, text, element("small", {}, name ? `→ ${name}` : LABELS[status === "decided" ? "nil" : status]));
    });
    return element("tr", {}, element("th", {}, String(sheetRow)), ...cells);
  });
  const head = element("tr", {}, ...["row", ...table.headers].map((header) => element("th", {}, header)));
  byId("grid").replaceChildren(element("table", {}, element("thead", {}, table.headers.length ? head : ""), element("tbody", {}, ...body)));
  byId("table-choice").value = table.id;
  const part = rows.length < table.rows.length ? ` Showing the ${rows.length} of its ${table.rows.length} rows on this page that are nearest to the chosen cell.` : "";
  byId("caption").textContent = table.caption + part;
}

function drawCandidates(mention) {
  const { status, id, name } = outcome(mention);
  byId("mention").textContent = mention.mention;
  byId("verdict").replaceChildren(element("span", { className: status }, LABELS[status]), name ?? (status === "decided" ? LABELS.nil : ""));
  const cards = mention.candidates.map((candidate, at) => {
    const details = [`id ${candidate.id}`, ...Object.entries(candidate.attributes).map(([key, value]) => `${key}: ${value}`)];
    const evidence = Object.entries(candidate.evidence).map(([group, value]) =>
      element("span", { className: value > 0.3 ? "for" : value < -0.3 ? "against" : "" }, `${group} ${value < 0 ? "" : "+"}${value.toFixed(1)}`));
    return element(
      "button",
      { className: "candidate", ariaPressed: String(candidate.id === id), onclick: () => decide(candidate) },
      element("kbd", {}, String(at + 1)),
      element("b", {}, candidate.name),
      element("span", { className: "score" }, candidate.score.toFixed(2)),
      element("span", { className: "muted" }, details.join(" · ")),
      element("span", { className: "muted" }, candidate.description),
      element("span", { className: "evidence" }, ...evidence),
    );
  });
  byId("candidates").replaceChildren(...(cards.length ? cards : [element("p", {}, "The list has nothing like it.")]));
}

function select(at) {
  current = Math.min(Math.max(at, 0), data.mentions.length - 1);
  const mention = data.mentions[current];
  // Between namesakes only the row decides, so there a decision holds for that row alone.
  const names = mention.candidates.map((candidate) => plain(candidate.name.replace(/\s+\(.*\)$|, .*/, "")));
  const decision = decisionOf(mention);
  byId("everywhere").checked = decision ? !decision.row_text : mention.status !== "ambiguous" && !names.slice(1).includes(names[0]);
  drawQueue();
  drawTable(mention);
  drawCandidates(mention);
  for (const shown of document.querySelectorAll(".current")) shown.scrollIntoView({ block: "nearest", inline: "nearest" });
}

function changed(next) {
  unsaved = true;
  byId("saved").textContent = `${decisions.size} decision(s), not saved yet`;
  select(next);
}

function decide(entity) {
  const mention = data.mentions[current];
  const everywhere = byId("everywhere").checked;
  const decision = {
    mention: mention.mention,
    entity_id: entity?.id ?? null,
    entity_name: entity?.name ?? null,
    row_text: everywhere ? null : mention.row_text,
    column: everywhere ? null : mention.column,
    order: made++,
  };
  decisions.delete(keyOf(decision));
  decisions.set(keyOf(decision), decision);
  const next = data.mentions.findIndex((other, at) => at > current && !decisionOf(other));
  changed(next < 0 ? current : next);
}

const actions = {
  accept() {
    const mention = data.mentions[current];
    const { status, id, name } = outcome(mention);
    if (status !== "ambiguous") decide(id === null ? null : { id, name });
    else byId("verdict").lastChild.textContent = "choose one of the candidates";
  },
  reject: () => decide(null),
  undo() {
    const decision = decisionOf(data.mentions[current]);
    if (decision && decisions.delete(keyOf(decision))) changed(current);
  },
  save() {
    const file = new Blob([JSON.stringify([...decisions.values()], FIELDS, 1)], { type: "application/json" });
    element("a", { href: URL.createObjectURL(file), download: "decisions.json" }).click();
    unsaved = false;
    byId("saved").textContent = "Saved. Run tabel link again with --decisions decisions.json";
  },
};
const next = () => select(current + 1);
const previous = () => select(current - 1);
const KEYS = {
  a: actions.accept, n: actions.reject, u: actions.undo, s: actions.save, e: () => byId("everywhere").click(),
  j: next, arrowdown: next, k: previous, arrowup: previous,
};

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("#other-id, select")) return;
  const candidate = /^[1-9]$/.test(event.key) && data.mentions[current].candidates[event.key - 1];
  const action = candidate ? () => decide(candidate) : KEYS[event.key.toLowerCase()];
  if (!action) return;
  event.preventDefault();
  action();
}

drawSummary();
if (data.mentions.length) {
  for (const [name, action] of Object.entries(actions)) byId(name).onclick = action;
  byId("table-choice").onchange = (event) => select(data.mentions.findIndex((one) => one.table_id === event.target.value));
  byId("other").onsubmit = (event) => {
    event.preventDefault();
    const id = byId("other-id").value.trim();
    if (id) decide({ id, name: id });
    event.target.reset();
    byId("other-id").blur();
  };
  document.addEventListener("keydown", onKey);
  window.addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
  select(0);
} else {
  document.querySelector("main").replaceChildren();
}
