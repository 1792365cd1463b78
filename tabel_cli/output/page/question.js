// One question: the cell, tabel's answer, and the candidates beside the cell's row.

const MARKS = ["", "same", "near", "different"]; // as in output/comparisons.py
const MARK_SIGNS = { same: "✓", near: "≈", different: "✗" };
const EVIDENCE = {
  name: "the name",
  row: "the row",
  column: "the column's other cells",
  source: "its source",
  title: "the title or header",
  text: "the paper's text",
  position: "its place in the table",
  prior: "how well known it is",
};
const TELLING = 0.7; // log-odds
const UNLIKELY = 0.02;

function markedWords(words) {
  const isOdd = (mark) => ["near", "different"].includes(MARKS[mark]);
  return element(
    "bdi",
    {},
    ...words.map(([text, mark]) => (isOdd(mark) ? element("mark", { className: MARKS[mark] }, text) : text)),
  );
}

const markSign = (mark) =>
  mark && element("span", { className: "sign", role: "img", ariaLabel: mark }, MARK_SIGNS[mark]);
const remark = (mark, text) => element("span", { className: mark }, markSign(mark), text);

function nameRemarks({ mention_words, words, is_alias }) {
  const having = (own, mark) =>
    own
      .filter(([, at]) => MARKS[at] === mark)
      .map(([text]) => text.replace(/^\p{P}+|\p{P}+$/gu, ""))
      .join(", ");
  const [ours, theirs, near] = [
    having(mention_words, "different"),
    having(words, "different"),
    having(mention_words, "near"),
  ];
  if (!ours && !theirs && !near)
    return having(words, "same") ? [remark("same", is_alias ? "same as its other name" : "same name")] : [];
  if (!having(mention_words, "same") && !near) return [remark("different", "no word in common")];
  return [
    near && remark("near", `${quoted(near)} is written differently`),
    ours && remark("different", `lacks ${quoted(ours)}`),
    theirs && remark(ours ? "different" : "near", `adds ${quoted(theirs)}`),
  ];
}

function fieldGrid(fields, draw) {
  return fields.length > 0 && element("span", { className: "fields" }, ...fields.map(draw));
}

function field(label, value, mark = "") {
  const text = element(
    "span",
    { className: "clamped", title: value },
    markSign(mark),
    value ? isolated(value) : element("small", {}, "empty"),
  );
  return element(
    "span",
    { className: `field ${mark}` },
    element("small", { className: "cut", title: label }, label),
    text,
  );
}

/** Whether it is the row that makes the first candidate likely, and the cell's text would not tell it elsewhere. */
function restsOnRow({ candidates: [first] }) {
  return Boolean(
    first?.mention_words.some(([, mark]) => MARKS[mark] === "different") &&
    first.marks.some((mark) => MARKS[mark] === "same"),
  );
}

function ownCard({ mention, fields, candidates }) {
  if (!fields.some((one) => "header" in one)) return "";
  const words = markedWords(candidates[0]?.mention_words ?? [[mention, 0]]);
  const name = element(
    "span",
    {},
    element("small", {}, "Your row"),
    element("span", { className: "name clamped" }, words),
  );
  const values = fieldGrid(fields, ({ header, value }) => (header ? field(header, value) : element("span")));
  return element("div", { className: "card own" }, element("span", { className: "body" }, name, values));
}

function candidateCard(candidate, at, fields, outcome, onChoose) {
  const isChosen = candidate.id === outcome.id;
  const about = candidate.description || candidate.types.join(", ");
  const name = candidate.is_alias ? isolated(candidate.name) : markedWords(candidate.words);
  const summary = element(
    "span",
    {},
    element("span", { className: "name" }, name),
    element("small", { className: "id" }, isolated(candidate.id)),
    candidate.is_alias && element("span", { className: "about clamped" }, "also called ", markedWords(candidate.words)),
    about && element("span", { className: "about clamped", dir: "auto", title: about }, about),
    element("span", { className: "why" }, ...nameRemarks(candidate), element("span", { className: "weighed muted" })),
  );
  const values = fieldGrid(fields, ({ attribute }, at) =>
    field(attribute, candidate.values[at], MARKS[candidate.marks[at] ?? 0]),
  );
  const kind = isChosen ? outcome.status : at > 0 && candidate.score < UNLIKELY ? "unlikely" : "";
  return element(
    "button",
    {
      className: `card candidate ${kind}`,
      ariaPressed: String(isChosen),
      onclick: singleClick(() => onChoose(candidate)),
    },
    element("kbd", {}, String(at + 1)),
    element("span", { className: "body" }, summary, values),
    element(
      "span",
      { className: "score" },
      scoreText(candidate.score),
      element("i", { style: `--share: ${100 * candidate.score}%` }),
    ),
  );
}

function verdict(queue, cell, { candidates }) {
  const { status, name } = queue.outcome(cell);
  const link = () => element("b", { className: "cut" }, isolated(name));
  const pill = (text) => element("span", { className: `pill ${status}` }, sign(status), text);
  const note = (text) => element("span", { className: "cut" }, text);
  if (status === "decided") return [pill("Your decision"), name === null ? note("Not in the KB") : link()];
  if (status === "ambiguous") return [pill("Ambiguous"), note("Several candidates fit as well. Choose one.")];
  if (status !== "nil") return [pill(status === "sure" ? "Sure link" : "Doubtful link"), link()];
  return [
    pill("Not in the KB"),
    note(candidates.length ? "No candidate is good enough to link." : "The KB has nothing like it."),
  ];
}

function drawScopes(queue, cell, chosen, onScope) {
  const [alike, everywhere] = [
    queue.settled(cell, "question").length,
    queue.settled(cell, "text").length + queue.leftOut(cell),
  ];
  const labels = {
    row: "this row",
    question: alike > 1 && `these ${figure(alike)} cells`,
    text: `this text anywhere (${counted(everywhere, "cell")} now)`,
  };
  const options = Object.entries(labels)
    .filter(([, label]) => label)
    .map(([value, label]) =>
      element(
        "label",
        {},
        element("input", {
          type: "radio",
          name: "scope",
          value,
          checked: value === chosen,
          onchange: () => onScope(value),
        }),
        label,
      ),
    );
  const hadFocus = byId("scopes").contains(document.activeElement);
  byId("scopes").replaceChildren("Decide for", ...options, element("kbd", {}, "="));
  if (hadFocus) byId("scopes").querySelector(":checked")?.focus();
}

function drawQuestion(queue, cell, detail, scope, { onChoose, onScope }) {
  const [outcome, siblings] = [queue.outcome(cell), queue.siblings(cell)];
  const [tableId, column] = queue.columns[queue.cells.column[cell]];
  const [, number] = detail.sheet.tables
    .find(({ table }) => table === detail.table)
    .rows.find(([row]) => row === detail.row);
  byId("place").replaceChildren(isolated(column), ` · row ${number} · `, isolated(tableId));
  byId("pager").hidden = siblings.length < 2;
  byId("position").textContent = `cell ${figure(siblings.indexOf(cell) + 1)} of ${figure(siblings.length)}`;
  Object.assign(byId("mention"), { textContent: detail.mention, className: detail.mention.length > 70 ? "long" : "" });
  byId("verdict").replaceChildren(...verdict(queue, cell, detail));
  byId("source").hidden = !detail.source;
  byId("source").replaceChildren("Source: ", isolated(detail.source));
  byId("accept").replaceChildren(outcome.status === "decided" ? "Next " : "Accept ", element("kbd", {}, "Enter"));
  byId("accept").disabled = outcome.status === "ambiguous";
  byId("clear").hidden = outcome.status !== "decided";
  drawScopes(queue, cell, scope, onScope);
  byId("compared").className = detail.fields.length ? "has-fields" : "";
  byId("own").replaceChildren(ownCard(detail));
  byId("candidates").replaceChildren(
    ...detail.candidates.map((one, at) => candidateCard(one, at, detail.fields, outcome, onChoose)),
  );
}

/** What puts the first candidate ahead of the second, and each other one behind the first. */
function drawEvidence(evidence) {
  byId("candidates")
    .querySelectorAll(".weighed")
    .forEach((node, at) => {
      const [first, other] = [evidence[0], evidence[at || 1]];
      const kinds = Object.keys(EVIDENCE).filter((kind) => other && first[kind] - other[kind] >= TELLING);
      const reasons = kinds
        .sort((one, two) => first[two] - other[two] - first[one] + other[one])
        .slice(0, 2)
        .map((kind) => EVIDENCE[kind]);
      node.textContent = reasons.length
        ? `${at ? "Behind the first" : "Ahead of the second"} because of ${reasons.join(" and ")}`
        : "";
    });
}
