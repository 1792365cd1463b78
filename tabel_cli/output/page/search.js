// Search the KB as the user types. Only an entity that the search has found can be chosen.

class Finder {
  #found = [];
  #foundFor = ""; // the text that `#found` answers
  #active = 0;
  #isSearching = false;
  #meant; // the entity on which Enter was pressed while a search was under way

  constructor(source, onChoose) {
    Object.assign(this, { source, onChoose, input: byId("search") });
    this.input.placeholder = `Type to search ${source.searches}`;
    this.input.oninput = () => this.#search();
    this.input.onfocus = this.input.onblur = () => this.#draw();
    this.input.onkeydown = (event) => this.#onKey(event);
    byId("results").onmousedown = (event) => event.preventDefault(); // the field keeps the focus
  }

  reset() {
    this.input.value = this.#foundFor = "";
    this.#found = [];
    this.#draw();
  }

  /** One search at a time, and then one for whatever has been typed meanwhile. */
  async #search() {
    if (this.#isSearching) return;
    this.#isSearching = true;
    try {
      while (this.#foundFor !== this.input.value) {
        const text = this.input.value;
        this.#found = text.trim() ? await this.source.search(text) : [];
        [this.#foundFor, this.#active] = [text, 0];
        this.#draw();
      }
      if (this.#meant && this.#meant.id === this.#found[0]?.id) this.onChoose(this.#meant);
    } catch (error) {
      say(error.message, { isError: true });
    } finally {
      [this.#isSearching, this.#meant] = [false, undefined];
    }
  }

  #onKey(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing || !this.#found.length) return;
    if (step) {
      event.preventDefault();
      this.#active = (this.#active + step + this.#found.length) % this.#found.length;
      this.#draw();
    } else if (event.key === "Enter") {
      if (this.#isSearching) this.#meant = this.#found[this.#active];
      else this.onChoose(this.#found[this.#active]);
    }
  }

  #draw() {
    const isOpen = document.activeElement === this.input && this.#foundFor.trim() !== "";
    const options = this.#found.map((entity, at) =>
      element(
        "div",
        {
          id: `result-${at}`,
          role: "option",
          ariaSelected: String(at === this.#active),
          onclick: () => this.onChoose(entity),
        },
        isolated(entity.name, "name"),
        element("small", { className: "id" }, isolated(entity.id)),
        element("span", { className: "about clamped", dir: "auto" }, entity.description),
      ),
    );
    const none = element("p", { className: "muted" }, `Nothing like that is in ${this.source.searches}.`);
    byId("results").replaceChildren(...(options.length ? options : [none]));
    byId("results").hidden = !isOpen;
    this.input.ariaExpanded = String(isOpen);
    this.input.setAttribute("aria-activedescendant", options[this.#active]?.id ?? "");
    options[this.#active]?.scrollIntoView({ block: "nearest" });
  }
}
