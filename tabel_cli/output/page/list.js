// The list of questions, with its filters. Only the entries in view are drawn.

const ENTRY_HEIGHT = 46; // as `--entry` in the style

class QuestionList {
  #current = -1;

  constructor({ onSelect, onFilter }) {
    this.onSelect = onSelect;
    const statuses = Object.entries(STATUSES).map(
      ([status, { label }]) => new Option(label[0].toUpperCase() + label.slice(1), status),
    );
    byId("status").append(new Option("Undecided", "open"), ...statuses, new Option("Any status", "all"));
    byId("filters").oninput = onFilter;
    byId("list").onscroll = () => this.draw();
    addEventListener("resize", () => this.queue && this.draw());
  }

  use(queue) {
    this.queue = queue;
    this.#current = -1;
    ["table", "column"].forEach((id, at) => {
      const [select, names] = [byId(id), new Set(queue.columns.map((column) => column[at]))];
      const chosen = names.has(select.value) ? select.value : "";
      select.replaceChildren(new Option(`Any ${id}`, ""));
      for (const name of names) select.append(new Option(name, name));
      Object.assign(select, { value: chosen, hidden: id === "table" && names.size < 2 });
    });
    const leftOut = queue.others.reduce((sum, { count }) => sum + count, 0);
    byId("left-out").textContent = leftOut
      ? `Left out: ${counted(leftOut, "cell")} that matter less, or repeat these. The counts cover all.`
      : "";
    this.filter();
  }

  /** An answered question keeps its place until the filters change, so that nothing moves under the hand. */
  filter() {
    const values = Object.fromEntries(["find", "status", "table", "column"].map((id) => [id, byId(id).value]));
    this.passes = this.queue.filter({
      ...values,
      low: Number(byId("low").value || 0),
      high: Number(byId("high").value || 1),
    });
    this.questions = [];
    this.include();
  }

  /** List also the questions that have come to pass the filters. */
  include() {
    const listed = new Set(this.questions);
    this.questions = [];
    for (let question = 0; question < this.queue.members.size; question++) {
      if (listed.has(question) || this.queue.members.get(question).some(this.passes)) this.questions.push(question);
    }
    this.draw();
  }

  cellsOf = (question) => this.queue.members.get(question).filter(this.passes);

  /** Of a question's undecided cells that pass the filters, the nearest to the threshold, unless they go row by row. */
  #doubted(question) {
    const distance = (cell) => Math.abs(this.queue.cells.score[cell] - this.queue.scoredThreshold);
    const open = this.queue.undecided(this.cellsOf(question));
    if (this.queue.questions.scope[question] === "row") return open[0];
    return open.reduce((best, cell) => (distance(cell) < distance(best) ? cell : best), open[0]);
  }

  /** The cell that stands for a question. */
  leader = (question) => this.#doubted(question) ?? this.cellsOf(question)[0] ?? this.queue.members.get(question)[0];

  /** The next cell to decide: in this question, after it, or else from the start. */
  nextOpen(question) {
    const at = Math.max(this.questions.indexOf(question), 0);
    for (let step = 0; step < this.questions.length; step++) {
      const cell = this.#doubted(this.questions[(at + step) % this.questions.length]);
      if (cell !== undefined) return cell;
    }
  }

  neighbour(step) {
    const at = this.questions.indexOf(this.#current);
    const question = this.questions[at < 0 ? 0 : at + step];
    return question === undefined ? undefined : this.leader(question);
  }

  /** A question that the filters hide is listed from when it is shown. */
  reveal(question) {
    this.#current = question;
    if (question >= 0) {
      let at = this.questions.findIndex((one) => one >= question);
      if (at < 0) at = this.questions.length;
      if (this.questions[at] !== question) this.questions.splice(at, 0, question);
      const list = byId("list");
      const [least, most] = [(at + 3) * ENTRY_HEIGHT - list.clientHeight, (at - 1) * ENTRY_HEIGHT];
      list.scrollTop = Math.min(Math.max(list.scrollTop, least), most);
    }
    this.draw();
  }

  draw() {
    const list = byId("list");
    byId("found").textContent = counted(this.questions.length, "question");
    byId("entries").style.height = `${this.questions.length * ENTRY_HEIGHT}px`;
    const first = Math.max(Math.floor(list.scrollTop / ENTRY_HEIGHT) - 5, 0);
    const shown = this.questions.slice(first, first + Math.ceil(list.clientHeight / ENTRY_HEIGHT) + 10);
    byId("entries").replaceChildren(...shown.map((question, at) => this.#entry(question, first + at)));
  }

  #entry(question, place) {
    const { queue } = this;
    const [cell, cells] = [this.leader(question), queue.members.get(question)];
    const outcome = queue.outcome(cell);
    const count =
      (queue.undecided(cells).length || cells.length) +
      (queue.questions.scope[question] === "text" ? queue.leftOut(cell) : 0);
    const className = `entry ${outcome.status}${question === this.#current ? " current" : ""}`;
    return element(
      "div",
      { className, style: `top: ${place * ENTRY_HEIGHT}px`, onclick: () => this.onSelect(cell) },
      sign(outcome.status),
      element("span", { className: "text cut", dir: "auto" }, queue.questions.mention[question]),
      element("small", { className: "count", title: counted(count, "cell") }, count > 1 && `×${figure(count)}`),
      element("small", { className: "answer cut" }, ...answerOf(outcome)),
      element("small", {}, outcome.status !== "decided" && scoreText(queue.cells.score[cell])),
    );
  }
}
