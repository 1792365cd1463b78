// What acts on the whole result: accepting a filtered set, the threshold, learning, and files.

const THRESHOLD_PAUSE = 500; // milliseconds

function acceptAll(review) {
  const { queue, list, source } = review;
  const answers = list.questions.flatMap((question) => queue.accepted(list.cellsOf(question)));
  if (!answers.length) return say("These filters leave nothing to accept. Ambiguous cells need a choice.");
  const totals = Object.groupBy(answers, ([cell]) => queue.status(cell));
  const nouns = { sure: "sure link", doubtful: "doubtful link", nil: "cell" };
  const parts = Object.entries(totals).map(
    ([status, own]) => counted(own.length, nouns[status]) + (status === "nil" ? " as not in the KB" : ""),
  );
  byId("confirm-text").textContent = `Accept ${new Intl.ListFormat("en").format(parts)}? One Undo takes them all back.`;
  byId("confirm-no").onclick = () => byId("confirm").close();
  byId("confirm-yes").onclick = () => {
    byId("confirm").close();
    if (review.queue !== queue) return say("The results have changed. Look at the new ones first.");
    review.change(
      () => source.decide(answers, []),
      (cells) => {
        say(`Accepted ${counted(cells.length, "cell")}.`);
        return review.show(list.nextOpen(-1));
      },
    );
  };
  byId("confirm").showModal();
}

/** The page shows a new threshold at once. Returns a function that stores it, which also runs after a pause. */
function connectThreshold(review) {
  let [timer, wanted, storing] = [undefined, undefined, Promise.resolve()];
  const store = () => {
    const threshold = wanted;
    wanted = undefined;
    if (threshold === undefined) return storing;
    if (!review.source.keepThreshold)
      return say(`This is a preview. To apply it, run tabel link with --threshold ${threshold}`, { seconds: 10 });
    return (storing = storing.then(() =>
      review.attempt(async () => {
        await review.source.keepThreshold(threshold).finally(() => wanted ?? review.open());
        say(`The workspace now links from ${threshold}.`);
      }),
    ));
  };
  byId("threshold").oninput = ({ target }) => {
    clearTimeout(timer);
    review.queue.threshold = wanted = Math.max(target.valueAsNumber, 0.05);
    review.list.filter();
    review.draw();
  };
  byId("threshold").onchange = () => (timer = setTimeout(store, THRESHOLD_PAUSE));
  return store;
}

/** Its button stays disabled while the work goes on. */
async function atLength(review, button, note, work) {
  button.disabled = true;
  say(note, { seconds: 3600 });
  await review.attempt(work);
  button.disabled = false;
}

async function learn(review) {
  const { cells, right_before, right_after, is_adapted } = await review.source.learn();
  const check = `Of ${counted(cells, "decided cell")}, each tested unseen, it gets ${figure(right_after)} right after learning and ${figure(right_before)} before.`;
  if (is_adapted) await review.open();
  say(
    `${is_adapted ? "The model has learnt, and the scores are new." : "The model stays as it is: no clear gain yet."} ${check}`,
    { seconds: 20 },
  );
}

function connectTools(review) {
  const { source } = review;
  const storeThreshold = connectThreshold(review);
  byId("accept-all").onclick = () => acceptAll(review);
  byId("learn").onclick = () =>
    atLength(review, byId("learn"), "Learning from your decisions…", async () => {
      await storeThreshold();
      await learn(review);
    });
  byId("download").hidden = !source.download;
  for (const button of byId("downloads").children) {
    button.onclick = () =>
      atLength(review, byId("download"), `Writing ${button.value}…`, async () => {
        byId("downloads").hidePopover();
        await storeThreshold();
        await source.download(button.value);
        say(`Downloaded ${button.value}.`);
      });
  }
  byId("save").hidden = byId("load").hidden = !source.save;
  byId("save").onclick = () => {
    source.save();
    review.draw();
    say("Saved. To apply it, run tabel link with --decisions decisions.json", { seconds: 10 });
  };
  byId("load").onclick = () => byId("file").click();
  byId("file").onchange = async ({ target }) => {
    await review.change(
      () => source.load(target.files[0]),
      (cells) => {
        say(`Loaded. It changed ${counted(cells.length, "cell")} on this page.`);
        review.list.filter();
        return review.show(review.list.nextOpen(-1));
      },
    );
    target.value = "";
  };
}
