// Where the served page gets its data: from `tabel serve`.

const POLL_MILLISECONDS = 2000;
const KEPT_DETAILS = 50;

class Server {
  searches = "the KB";
  storage = "";
  #results; // the id of the results that the page shows
  #version; // of the decisions that it shows
  #details = new Map();
  #last = Promise.resolve();

  async #post(name, asked = {}) {
    const body = JSON.stringify({ ...asked, results: this.#results, since: this.#version });
    const response = await fetch(`api/${name}`, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body,
    }).catch(() => {
      throw new Error("tabel serve does not answer. Your earlier decisions are stored; start it again to go on.");
    });
    if (response.ok) return response;
    const { error } = await response
      .json()
      .catch(() => ({ error: `the server answered ${response.status} ${response.statusText}` }));
    throw Object.assign(new Error(error), { isStale: response.status === 409 });
  }

  #call = async (name, asked) => (await this.#post(name, asked)).json();

  /** Each answer says what has changed since the one before it, so these calls take turns. */
  #inTurn(name, asked) {
    const answer = this.#last.then(async () => {
      const found = await this.#call(name, asked);
      if (name === "open") {
        this.#results = found.results;
        this.#details.clear();
      }
      this.#version = (found.changes ?? found).version;
      return found;
    });
    this.#last = answer.catch(() => {});
    return answer;
  }

  open = () => this.#inTurn("open");
  decide = (answers, cleared) => this.#inTurn("decide", { answers, cleared });
  step = (back) => this.#inTurn("step", { back });
  evidence = (cell) => this.#call("evidence", { cell });
  search = (text) => this.#call("search", { text });
  keepThreshold = (threshold) => this.#call("threshold", { threshold });
  learn = () => this.#call("learn");
  download = async (name) => saveFile(name, await (await this.#post("download", { name })).blob());

  detail(cell) {
    if (this.#details.size > KEPT_DETAILS) this.#details.clear();
    if (!this.#details.has(cell)) {
      this.#details.set(cell, this.#call("detail", { cell }));
      this.#details.get(cell).catch(() => this.#details.delete(cell));
    }
    return this.#details.get(cell);
  }

  watch(onChanges) {
    const poll = () => document.hidden || onChanges(() => this.#inTurn("changes"));
    const keepPolling = async () => {
      await poll();
      setTimeout(keepPolling, POLL_MILLISECONDS);
    };
    setTimeout(keepPolling, POLL_MILLISECONDS);
    document.addEventListener("visibilitychange", poll);
  }
}
