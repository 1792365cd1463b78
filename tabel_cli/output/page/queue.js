// The questions and their cells: what each one's answer is now, and which cells a decision settles.

const BINS = 20;

function groupedBy(count, keyOf) {
  const groups = new Map();
  for (let at = 0; at < count; at++) {
    const key = keyOf(at);
    if (groups.has(key)) groups.get(key).push(at);
    else groups.set(key, [at]);
  }
  return groups;
}

class Queue {
  /** `others` counts the cells that a report leaves out. */
  constructor({ questions, cells, columns, statuses, threshold, sure, others = [] }) {
    Object.assign(this, { questions, cells, columns, statuses, threshold, sure, others });
    this.scoredThreshold = threshold;
    this.size = cells.question.length;
    this.members = groupedBy(this.size, (cell) => cells.question[cell]);
    this.decided = new Map();
  }

  apply({ is_whole, decided, cleared }) {
    if (is_whole) this.decided.clear();
    for (const cell of cleared) this.decided.delete(cell);
    decided.cell.forEach((cell, at) => {
      this.decided.set(cell, { id: decided.id[at], name: decided.name[at], everywhere: decided.everywhere[at] });
    });
  }

  #status(scored, score) {
    if (scored === "ambiguous") return scored;
    const isLinked =
      this.threshold === this.scoredThreshold ? scored === "linked" : score >= this.threshold && score > 0;
    return !isLinked ? "nil" : score >= this.sure ? "sure" : "doubtful";
  }

  status(cell) {
    return this.decided.has(cell)
      ? "decided"
      : this.#status(this.statuses[this.cells.status[cell]], this.cells.score[cell]);
  }

  /** Its status, and the id and name of its link, which are null if it has none. */
  outcome(cell) {
    const status = this.status(cell);
    if (status === "decided") return { status, ...this.decided.get(cell) };
    const question = this.cells.question[cell];
    const isLinked = status === "sure" || status === "doubtful";
    return {
      status,
      id: isLinked ? this.questions.id[question] : null,
      name: isLinked ? this.questions.name[question] : null,
    };
  }

  #textOf = (cell) => this.questions.text[this.cells.question[cell]];
  siblings = (cell) => this.members.get(this.cells.question[cell]);
  undecided = (cells) => cells.filter((cell) => !this.decided.has(cell));

  /** The cells that a decision on this one settles. For a `question`, none that was answered otherwise. */
  settled(cell, scope) {
    if (scope === "row") return [cell];
    const isAlike = (one) => !this.decided.has(one) || this.decided.get(one).id === this.decided.get(cell)?.id;
    if (scope === "question") return this.siblings(cell).filter(isAlike);
    const text = this.#textOf(cell);
    return this.questions.text.flatMap((own, question) => (own === text ? this.members.get(question) : []));
  }

  /** How many cells with this one's text are not on the page. */
  leftOut(cell) {
    return this.others.reduce((sum, { text, count }) => sum + (text === this.#textOf(cell) ? count : 0), 0);
  }

  /** That of the cell's decision, or else the default of its question. */
  scope(cell) {
    if (this.decided.get(cell)?.everywhere) return "text";
    if (!this.decided.has(cell)) return this.questions.scope[this.cells.question[cell]];
    return this.siblings(cell).every((one) => this.decided.get(one)?.id === this.decided.get(cell).id)
      ? "question"
      : "row";
  }

  /** Cells by status and by score, and the questions that are still open. */
  totals() {
    const statuses = Object.fromEntries(Object.keys(STATUSES).map((status) => [status, 0]));
    const histogram = Array(BINS).fill(0);
    const isOpen = new Uint8Array(this.members.size);
    const add = (status, score, count) => {
      statuses[status] += count;
      if (status !== "decided") histogram[Math.min(Math.floor(score * BINS), BINS - 1)] += count;
    };
    for (let cell = 0; cell < this.size; cell++) {
      const status = this.status(cell);
      add(status, this.cells.score[cell], 1);
      if (status !== "decided") isOpen[this.cells.question[cell]] = 1;
    }
    const texts = new Set();
    if (this.others.length) this.decided.forEach(({ everywhere }, cell) => everywhere && texts.add(this.#textOf(cell)));
    for (const { text, status, score, decided, count } of this.others) {
      add(decided || texts.has(text) ? "decided" : this.#status(status, score), score, count);
    }
    return { statuses, histogram, open: isOpen.reduce((sum, one) => sum + one, 0) };
  }

  /** A test of whether a cell passes the filters. */
  filter({ find, status, table, column, low, high }) {
    const { questions, cells } = this;
    const words = folded(find).split(/\s+/).filter(Boolean);
    if (words.length)
      this.searched ??= questions.mention.map((text, at) =>
        folded(`${text} ${questions.name[at] ?? ""} ${questions.id[at] ?? ""}`),
      );
    const columns = this.columns.map(([own, label]) => (!table || own === table) && (!column || label === column));
    return (cell) =>
      columns[cells.column[cell]] &&
      cells.score[cell] >= low &&
      cells.score[cell] <= high &&
      (status === "all" || (status === "open" ? !this.decided.has(cell) : this.status(cell) === status)) &&
      words.every((word) => this.searched[cells.question[cell]].includes(word));
  }

  /** The answers that accept these cells of one question as they stand, each for its row. A tie cannot be accepted. */
  accepted(cells) {
    const open = this.undecided(cells).filter((cell) => this.status(cell) !== "ambiguous");
    const ids = open.map((cell) => this.outcome(cell).id);
    const isWhole = open.length > 1 && open.length === this.siblings(open[0]).length && new Set(ids).size === 1;
    return open.map((cell, at) => [cell, isWhole && this.scope(cell) === "text", ids[at]]); // a repeated text needs only one decision
  }
}
