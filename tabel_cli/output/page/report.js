// Where a report gets its data: from the file itself. It answers the same calls as `Server`.

const FILE_FIELDS = ["mention", "entity_id", "entity_name", "row_text", "column", "withdrawn"];

class Report {
  #shown = new Map(); // by cell: its answer as last reported

  constructor(data) {
    this.data = data;
    this.history = new LocalHistory(data.id, data.decisions, data.decisions_id);
    const offered = data.details.flatMap(({ candidates }) =>
      candidates.map(({ id, name, description }) => [id, name, [], description]),
    );
    const entities = (data.entities ?? offered).map(([id, name, aliases, description]) => [
      id,
      { id, name, aliases, description },
    ]);
    this.entities = new Map(entities);
    this.searches = data.entities ? "the KB" : "this report's candidates";
    this.keys = data.details.map(({ mention, row_text, header, column, col }) =>
      ["", row_text].flatMap((row) =>
        ["", header, column, col].map((own) => keyOf({ mention, row_text: row, column: own })),
      ),
    );
  }

  open = async () => ({ queue: this.data.queue, changes: this.#changes() });
  detail = async (cell) => ({ ...this.data.details[cell], sheet: this.data.sheets[this.data.details[cell].sheet] });
  evidence = async (cell) => this.data.details[cell].evidence ?? [];

  watch(onChanges) {
    addEventListener("storage", () => onChanges(async () => this.#changes()));
    addEventListener(
      "beforeunload",
      (event) => this.history.isStored || this.history.state().isSaved || event.preventDefault(),
    );
  }

  get storage() {
    if (this.history.state().isSaved) return "";
    return this.history.isStored
      ? "Kept in this browser; not saved to a file yet"
      : "This browser keeps nothing: save before you close the page";
  }

  #changes() {
    const { decisions, can_undo, can_redo } = this.history.state();
    const [all, order] = [[...decisions.values()], new Map([...decisions.keys()].map((key, at) => [key, at]))];
    const [decided, cleared] = [{ cell: [], id: [], name: [], everywhere: [] }, []];
    this.keys.forEach((keys, cell) => {
      const one = all[Math.max(...keys.map((key) => order.get(key) ?? -1))];
      const answer = one && {
        cell,
        id: one.entity_id,
        name: one.entity_name,
        everywhere: !one.row_text && !one.column,
      };
      if (JSON.stringify(answer) === this.#shown.get(cell)) return;
      this.#shown.set(cell, JSON.stringify(answer));
      if (answer) for (const field in decided) decided[field].push(answer[field]);
      else cleared.push(cell);
    });
    return { decided, cleared, can_undo, can_redo };
  }

  #nameOf(id) {
    const earlier = () => this.data.decisions.find((one) => one.entity_id === id)?.entity_name;
    return id === null ? null : (this.entities.get(id)?.name ?? earlier());
  }

  async decide(answers, cleared) {
    const add = answers.map(([cell, everywhere, id]) => {
      const { mention, row_text, column } = this.data.details[cell];
      return { mention, entity_id: id, entity_name: this.#nameOf(id) ?? id, ...(!everywhere && { row_text, column }) };
    });
    this.history.append({ add, withdraw: cleared.flatMap((cell) => this.keys[cell]) });
    return this.#changes();
  }

  async step(back) {
    this.history.append(back ? { undo: true } : { redo: true });
    return this.#changes();
  }

  async search(text) {
    const typed = folded(text).trim();
    const words = typed.split(/\s+/);
    const fit = (name) =>
      name === typed ? 3 : name.startsWith(typed) ? 2 : Number(words.every((word) => name.includes(word)));
    const found = [...this.entities.values()].map((entity) => {
      entity.forms ??= [entity.name, ...entity.aliases].map(folded);
      return { entity, rank: entity.id === text.trim() ? 4 : Math.max(...entity.forms.map(fit)) };
    });
    const ranked = found
      .filter(({ rank }) => rank)
      .sort((one, other) => other.rank - one.rank || one.entity.name.length - other.entity.name.length);
    return ranked.slice(0, 10).map(({ entity }) => entity);
  }

  /** All the decisions in force, and the withdrawal of each earlier one that no longer is. */
  save() {
    const { decisions } = this.history.state();
    const withdrawn = this.data.decisions
      .filter((one) => !decisions.has(keyOf(one)))
      .map((one) => ({ ...one, withdrawn: true }));
    saveFile(
      "decisions.json",
      new Blob([JSON.stringify([...withdrawn, ...decisions.values()], FILE_FIELDS, 1)], { type: "application/json" }),
    );
    this.history.markSaved();
  }

  /** Add a saved file's decisions as one change. */
  async load(file) {
    const lines = await file
      .text()
      .then(JSON.parse)
      .catch(() => null);
    if (
      !Array.isArray(lines) ||
      !lines.every((one) => typeof one?.mention === "string" && "entity_id" in one && !("table_id" in one))
    ) {
      throw new Error(`${file.name} is not a decisions file: a JSON list with "mention" and "entity_id"`);
    }
    const add = lines
      .filter((one) => !one.withdrawn)
      .map((one) => {
        const id = String(one.entity_id ?? "").trim() || null;
        const name = this.#nameOf(id);
        if (name === undefined && this.data.entities) throw new Error(`${file.name}: the KB has no id ${quoted(id)}`);
        return { ...one, entity_id: id, entity_name: name === undefined ? String(one.entity_name ?? id) : name };
      });
    this.history.append({ add, withdraw: lines.filter((one) => one.withdrawn).map(keyOf) });
    return this.#changes();
  }
}
