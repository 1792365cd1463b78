// Small tools for drawing. Users' text only ever becomes a text node.

const byId = (id) => document.getElementById(id);

function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

/** Text that runs in its own direction, whatever stands around it. */
const isolated = (text, className = "") => element("bdi", { className }, text);
const quoted = (text) => `“\u2068${text.length > 60 ? `${text.slice(0, 59)}…` : text}\u2069”`;
const figure = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${figure(count)} ${noun}${count === 1 ? "" : "s"}`;
/** Rounded down, so that a score never reads as a threshold that it has not reached. */
const scoreText = (score) => (Math.floor(score * 100 + 1e-6) / 100).toFixed(2);
/** For searching: without letter case and accents. */
const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

const STATUSES = {
  ambiguous: { label: "ambiguous", sign: "⇄" },
  doubtful: { label: "doubtful", sign: "?" },
  nil: { label: "not in the KB", sign: "○" },
  sure: { label: "sure", sign: "●" },
  decided: { label: "decided", sign: "✓" },
};
const sign = (status) => element("span", { className: "sign", ariaHidden: "true" }, STATUSES[status].sign);

/** An outcome of `Queue.outcome`, in a few words. */
function answerOf({ status, name }) {
  return name === null ? [STATUSES[status === "decided" ? "nil" : status].label] : ["→ ", isolated(name)];
}

let messageTimer;

function say(text, { isError = false, seconds = isError ? 12 : 5 } = {}) {
  Object.assign(byId("message"), { textContent: text, className: isError ? "error" : "" });
  clearTimeout(messageTimer);
  messageTimer = setTimeout(() => byId("message").replaceChildren(), 1000 * seconds);
}

/** The second click of a double click would land on the next question, which nobody has seen yet. */
const singleClick = (action) => (event) => event.detail > 1 || action();

function saveFile(name, blob) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
