// The review itself: which cell is shown, and what deciding, undoing and moving on do.

const ALL_DONE = "Nothing is left to check here. Change the filters to see more, or take your result.";

class Review {
  cell; // the one that is shown, if any
  #detail;
  #evidence = [];
  #scope; // the user's choice for this question
  #turn = 0; // of `show`, so that a slow answer cannot replace a later one
  #isWaiting = false; // for a cell to be shown
  #isDeciding = false;
  #isWeighing = false;

  constructor(source) {
    this.source = source;
    this.list = new QuestionList({ onSelect: (cell) => this.show(cell), onFilter: () => this.refilter() });
    this.finder = new Finder(source, (entity) => this.decide(entity));
  }

  /** Run some work, and say what went wrong. If the results have changed meanwhile, show the new ones. */
  async attempt(work) {
    try {
      await work();
    } catch (error) {
      if (!error.isStale) return say(error.message, { isError: true });
      await this.attempt(() => this.open());
      say("That was not done, as the results have changed. The page now shows the new ones.");
    }
  }

  async open() {
    const { queue, changes, kb, can_learn } = await this.source.open();
    byId("learn").hidden = !can_learn;
    document.body.classList.toggle("no-review", !queue);
    if (!queue) {
      const service = new URL("reconcile", location);
      return this.#showNotice(`There are no tables to review. To match against ${kb}, give OpenRefine ${service}`);
    }
    const cell = this.queue?.size === queue.cells.question.length ? this.cell : undefined;
    this.queue = new Queue(queue);
    this.queue.apply(changes);
    this.list.use(this.queue);
    this.#isWaiting = true;
    this.#took({ ...changes, is_whole: true });
    await this.show(cell ?? this.list.neighbour(0));
  }

  #showNotice(text) {
    byId("notice").textContent = text;
    byId("notice").hidden = !text;
    byId("question").hidden = byId("sheet").hidden = Boolean(text);
  }

  show(cell, notice = this.queue.size ? ALL_DONE : "No cell was taken for a mention.") {
    const turn = ++this.#turn;
    const question = this.queue.cells.question[cell] ?? -1;
    this.#isWaiting = true;
    this.list.reveal(question);
    return this.attempt(async () => {
      const detail = cell === undefined ? undefined : await this.source.detail(cell);
      if (turn !== this.#turn) return;
      if (question !== this.queue.cells.question[this.cell]) this.#scope = undefined;
      if (cell !== this.cell) this.finder.reset();
      [this.cell, this.#detail, this.#evidence, this.#isWaiting] = [cell, detail, [], false];
      this.#showNotice(detail ? "" : notice);
      if (!detail) return;
      this.#drawCell();
      byId("compared").scrollTop = 0;
      scrollSheet();
      this.#fetchMore(turn).catch(() => {}); // the question is whole without it
    });
  }

  /** Have the next question ready, and then ask for the model's evidence, which can take a while. */
  async #fetchMore(turn) {
    const next = this.list.neighbour(1);
    if (next !== undefined) await this.source.detail(next);
    if (turn !== this.#turn || this.#isWeighing) return;
    this.#isWeighing = true;
    const evidence = await this.source.evidence(this.cell).finally(() => (this.#isWeighing = false));
    if (turn === this.#turn) drawEvidence((this.#evidence = evidence));
    else if (this.isReady) await this.#fetchMore(this.#turn);
  }

  get scope() {
    let scope = this.queue.scope(this.cell);
    if (!this.queue.decided.has(this.cell)) {
      scope = this.#scope ?? (scope === "text" && restsOnRow(this.#detail) ? "question" : scope);
    }
    return scope === "question" && this.queue.settled(this.cell, scope).length === 1 ? "row" : scope;
  }

  /** Only a cell that is on the screen can be decided. */
  get isReady() {
    return this.cell !== undefined && !this.#isWaiting && !this.#isDeciding;
  }

  #drawCell() {
    const actions = { onChoose: (entity) => this.decide(entity), onScope: (scope) => this.setScope(scope) };
    drawQuestion(this.queue, this.cell, this.#detail, this.scope, actions);
    drawEvidence(this.#evidence);
    drawSheet(this.queue, this.cell, this.#detail, (cell) => this.show(cell));
  }

  draw() {
    drawTotals(this.queue, (status) => {
      byId("status").value = byId("status").value === status ? "open" : status;
      this.refilter();
    });
    byId("stored").textContent = this.source.storage;
    this.list.draw();
    if (this.cell !== undefined && !this.#isWaiting) this.#drawCell();
  }

  refilter() {
    this.list.filter();
    this.draw();
    const first = this.list.questions.length ? this.list.leader(this.list.questions[0]) : undefined;
    return this.show(first, "No question passes these filters.");
  }

  /** Returns the cells that have changed. */
  #took(changes) {
    const cells = [...changes.decided.cell, ...changes.cleared];
    this.queue.apply(changes);
    byId("undo").disabled = !changes.can_undo;
    byId("redo").disabled = !changes.can_redo;
    if (cells.length || changes.is_whole) this.draw();
    byId("stored").textContent = this.source.storage;
    return cells;
  }

  /** Take the changes that another tab or a command has made. */
  async follow(fetchChanges) {
    try {
      this.#took(await fetchChanges());
    } catch (error) {
      if (error.isStale) await this.attempt(() => this.open());
      else byId("stored").textContent = "The server does not answer";
    }
  }

  /** Make a change, and then go on with the cells that it has changed. No other can start meanwhile. */
  async change(make, then) {
    if (this.#isDeciding) return;
    this.#isDeciding = document.querySelector("main").ariaBusy = true;
    byId("question").focus();
    await this.attempt(async () => then(this.#took(await make())));
    this.#isDeciding = document.querySelector("main").ariaBusy = false;
  }

  #answers(scope, id) {
    if (scope === "text") return [[this.cell, true, id]];
    return this.queue.settled(this.cell, scope).map((cell) => [cell, false, id]);
  }

  /** The cells by which the current cell's decision is withdrawn. */
  #holding() {
    const cells = this.scope === "question" ? this.queue.settled(this.cell, "question") : [this.cell];
    return cells.filter((cell) => this.queue.decided.has(cell));
  }

  #advance = () => this.show(this.list.nextOpen(this.queue.cells.question[this.cell]));

  /** `entity` is null for NIL. */
  decide(entity) {
    if (!this.isReady) return;
    const [{ cell, scope }, turn] = [this, this.#turn];
    const answer = `${quoted(this.#detail.mention)} ${entity ? `is ${quoted(entity.name)}` : "is not in the KB"}`;
    this.change(
      () => this.source.decide(this.#answers(scope, entity?.id ?? null), []),
      (cells) => {
        const count =
          scope === "text" ? this.queue.settled(cell, scope).length + this.queue.leftOut(cell) : cells.length;
        say(`${answer}, in ${counted(Math.max(count, 1), "cell")}. Ctrl+Z undoes it.`);
        return turn === this.#turn && this.#advance(); // unless the user has moved on already
      },
    );
  }

  choose(at) {
    if (this.isReady && this.#detail.candidates[at]) this.decide(this.#detail.candidates[at]);
  }

  accept() {
    if (!this.isReady) return;
    const { status, id, name } = this.queue.outcome(this.cell);
    if (status === "ambiguous") say("Choose a candidate by its number, or press 0 if none is right.");
    else if (status === "decided") this.#advance();
    else this.decide(id === null ? null : { id, name });
  }

  clear() {
    if (!this.isReady || !this.queue.decided.has(this.cell)) return;
    const cleared = this.#holding();
    this.change(
      () => this.source.decide([], cleared),
      (cells) => say(`Withdrawn, in ${counted(cells.length, "cell")}.`),
    );
  }

  /** On a decided cell, the decision is made again for the new scope. */
  setScope(scope) {
    if (!this.isReady) return;
    const decision = this.queue.decided.get(this.cell);
    this.#scope = scope;
    if (!decision) return this.#drawCell();
    const cleared = this.#holding();
    const answers = this.#answers(scope, decision.id);
    this.change(
      () => this.source.decide(answers, cleared),
      () => {
        this.list.include();
        this.#drawCell();
      },
    );
  }

  step(back) {
    if (byId(back ? "undo" : "redo").disabled) return;
    this.change(
      () => this.source.step(back),
      (cells) => {
        const [verb, [first]] = [back ? "Undone" : "Redone", cells];
        if (first === undefined) return say(`${verb}. It changed no cell on this page.`);
        const { question } = this.queue.cells;
        const isOne = cells.every((cell) => question[cell] === question[first]);
        const subject = isOne ? ` for ${quoted(this.queue.questions.mention[question[first]])}` : "";
        say(`${verb}${subject}, in ${counted(cells.length, "cell")}.`);
        this.list.include();
        return this.show(isOne || this.cell === undefined ? first : this.cell);
      },
    );
  }

  move(step) {
    const cell = this.list.neighbour(step);
    if (cell !== undefined) this.show(cell);
  }

  turnPage(step) {
    if (!this.isReady) return;
    const siblings = this.queue.siblings(this.cell);
    this.show(siblings.at((siblings.indexOf(this.cell) + step) % siblings.length));
  }
}
