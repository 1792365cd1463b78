// A report's decisions, kept in the browser. The keys and the log follow tables/decisions.py and runner/history.py.

const comparable = (text) =>
  String(text ?? "")
    .normalize("NFC")
    .replace(/\s+/g, " ")
    .trim()
    .toLowerCase();
const plainHeader = (text) => comparable(String(text ?? "").replace(/[_-]/g, " "));
const keyOf = ({ mention, row_text, column }) =>
  JSON.stringify([comparable(mention), comparable(row_text), plainHeader(column)]);

function replayed(log) {
  const [done, undone] = [[], []];
  for (const change of log) {
    if (change.undo) undone.push(...done.splice(-1));
    else if (change.redo) done.push(...undone.splice(-1));
    else {
      done.push(change);
      undone.length = 0;
    }
  }
  return { done, undone };
}

class LocalHistory {
  #kept = { log: [], saved: 0 }; // `saved` is the log's length when a file was last saved
  isStored = true;

  /** `earlier` are the workspace's decisions. Each counts as a change, so that Undo reaches them. */
  constructor(id, earlier, earlierId) {
    Object.assign(this, { name: `tabel ${id}`, earlier, earlierId });
  }

  #read() {
    try {
      const kept = this.isStored && JSON.parse(localStorage.getItem(this.name));
      // A newer report of the same tables has what was saved from this one. Only the rest is carried over.
      if (kept)
        this.#kept =
          kept.earlierId === this.earlierId ? kept : { log: replayed(kept.log.slice(kept.saved)).done, saved: 0 };
    } catch {
      this.isStored = false;
    }
    return this.#kept;
  }

  #write(kept) {
    this.#kept = { ...kept, earlierId: this.earlierId };
    try {
      localStorage.setItem(this.name, JSON.stringify(this.#kept));
      this.isStored = true;
    } catch {
      this.isStored = false;
    }
  }

  append(change) {
    const { log, saved } = this.#read();
    this.#write({ log: [...log, change], saved });
  }

  markSaved() {
    const { log } = this.#read();
    this.#write({ log, saved: log.length });
  }

  /** `decisions` are those in force by their keys, oldest first. */
  state() {
    const { log, saved } = this.#read();
    const { done, undone } = replayed([...this.earlier.map((one) => ({ add: [one] })), ...log]);
    const decisions = new Map();
    for (const { add, withdraw = [] } of done) {
      for (const key of [...withdraw, ...add.map(keyOf)]) decisions.delete(key);
      for (const one of add) decisions.set(keyOf(one), one);
    }
    return { decisions, can_undo: done.length > 0, can_redo: undone.length > 0, isSaved: saved === log.length };
  }
}
