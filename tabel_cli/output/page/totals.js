// The header: what is left, the cells by status, and the threshold over a histogram of the scores.

function drawTotals(queue, onStatus) {
  const { statuses, histogram, open } = queue.totals();
  byId("progress").replaceChildren(
    element("b", {}, figure(open)),
    ` of ${counted(queue.members.size, "question")} left`,
  );
  const pills = Object.entries(statuses).map(([status, count]) => {
    const properties = {
      className: `pill ${status}`,
      ariaPressed: String(byId("status").value === status),
      title: `Show these ${counted(count, "cell")}`,
    };
    return element(
      "button",
      { ...properties, onclick: () => onStatus(status) },
      sign(status),
      `${figure(count)} ${STATUSES[status].label}`,
    );
  });
  byId("counts").replaceChildren(...pills);
  byId("shares").replaceChildren(
    ...Object.entries(statuses).map(([status, count]) =>
      element("i", { className: status, style: `flex-grow: ${count}` }),
    ),
  );

  const tallest = Math.sqrt(Math.max(1, ...histogram)); // or the sure links would dwarf the rest
  const bars = histogram.map((count, at) => {
    const middle = (at + 0.5) / BINS;
    const className = middle < queue.threshold ? "nil" : middle < queue.sure ? "doubtful" : "sure";
    return element("i", { className, style: `height: ${(100 * Math.sqrt(count)) / tallest}%` });
  });
  byId("histogram").replaceChildren(...bars);
  byId("threshold").value = queue.threshold;
  byId("threshold-value").textContent = queue.threshold.toFixed(2);
  byId("threshold-effect").textContent = counted(statuses.sure + statuses.doubtful, "link");
}
