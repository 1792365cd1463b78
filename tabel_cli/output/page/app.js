// The keys and buttons, and the start. No letter is a shortcut: typing a word searches the KB.

const data = JSON.parse(byId("data").textContent);
const review = new Review(data ? new Report(data) : new Server());

function nextScope() {
  const scopes = [...byId("scopes").querySelectorAll("input")].map((input) => input.value);
  if (review.isReady) review.setScope(scopes[(scopes.indexOf(review.scope) + 1) % scopes.length]);
}

function backToQuestion() {
  review.finder.reset();
  for (const id of ["keys", "downloads"]) byId(id).hidePopover();
  byId("question").focus();
}

// These go on while the key is held.
const MOVES = {
  ArrowDown: () => review.move(1),
  ArrowUp: () => review.move(-1),
  ArrowRight: () => review.turnPage(1),
  ArrowLeft: () => review.turnPage(-1),
};
const KEYS = {
  ...MOVES,
  ...Object.fromEntries([1, 2, 3, 4, 5].map((number) => [number, () => review.choose(number - 1)])),
  0: () => review.decide(null),
  Enter: () => review.accept(),
  Delete: () => review.clear(),
  "=": nextScope,
  "/": () => byId("find").select(),
  "?": () => byId("keys").togglePopover(),
};

function actionOf({ key, target, ctrlKey, metaKey, altKey, shiftKey }) {
  const isTyping = target.matches("[type=search], [type=number]");
  if (key === "Escape") return backToQuestion;
  if ((ctrlKey || metaKey) && !altKey) {
    const steps = isTyping && target.value ? {} : { z: () => review.step(!shiftKey), y: () => review.step(false) };
    return { ...steps, s: review.source.save && byId("save").onclick }[key.toLowerCase()];
  }
  if (key === "Enter" && target !== byId("search") && target.matches("input, select"))
    return () => byId("question").focus();
  if (isTyping || target.matches("select") || (key in MOVES && (altKey || target.matches("input")))) return;
  if (key === "Enter" && target.matches("button")) return;
  if (/^\p{L}$/u.test(key) || key === "Dead" || key === "Process") byId("search").focus(); // and the letter lands there
  return KEYS[key];
}

document.addEventListener("keydown", (event) => {
  const action = review.queue && !byId("confirm").open && actionOf(event);
  if (!action) return;
  event.preventDefault();
  if (!event.repeat || event.key in MOVES) action();
});
// A control that the mouse has used gives up the focus, or Space and Enter would work it again.
document.addEventListener("click", (event) => {
  if (event.detail && document.activeElement.matches("button, [type=radio], [type=range]") && !byId("confirm").open)
    byId("question").focus();
});
byId("scopes").onchange = () => byId("scopes").matches(":hover") && byId("question").focus();

byId("accept").onclick = singleClick(KEYS.Enter);
byId("reject").onclick = singleClick(KEYS[0]);
byId("clear").onclick = KEYS.Delete;
byId("earlier").onclick = KEYS.ArrowLeft;
byId("later").onclick = KEYS.ArrowRight;
byId("undo").onclick = () => review.step(true);
byId("redo").onclick = () => review.step(false);
connectTools(review);

review
  .attempt(() => review.open())
  .then(() => {
    if (!review.queue) return;
    review.source.watch((fetchChanges) => review.follow(fetchChanges));
    review.source.search("a").catch(() => {}); // the first search is the slow one
  });
