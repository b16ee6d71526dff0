// The totals and charts. They cover every proposal, listed or not. `filter` takes filter values.

const short = new Intl.NumberFormat("en", { notation: "compact" });

function drawTotals() {
  const { documents, lines, lines_changed, change_rate, proposals, edits_applied } = data.counts;
  const skipped = Object.values(data.counts.skipped).reduce((a, b) => a + b, 0);
  const totals = [
    ["Documents", documents],
    ["Lines", lines],
    [`Lines changed (${(100 * change_rate).toFixed(1)}%)`, lines_changed],
    ["Edits applied", edits_applied],
    ["Edits dropped", proposals - edits_applied],
  ];
  if (skipped) totals.push(["Lines skipped", skipped]);
  if (data.counts.decisions) totals.push(["Decisions applied", data.counts.decisions]);
  const tile = ([name, value]) =>
    make("div", {}, make("dt", {}, name), make("dd", {}, number(value)));
  byId("totals").append(...totals.map(tile));
}

function drawSwaps(filter) {
  const count = (from, to) => data.counts.pronouns[from]?.[to] ?? 0;
  const most = Math.max(...data.persons.flatMap((a) => data.persons.map((b) => count(a, b))));
  const cell = (from, to) => {
    const edits = count(from, to);
    if (!edits) return make("td", { className: from === to ? "same" : "" });
    const title = `${from} to ${to}: ${counted(edits, "edit")}`;
    const onclick = () => filter({ outcome: "applied", from, to });
    const className = `shade-${Math.ceil(4 * Math.sqrt(edits / most))}`;
    const properties = { type: "button", className, title, ariaLabel: title, onclick };
    return make("td", {}, make("button", properties, short.format(edits)));
  };
  const head = (scope) => (name) => make("th", { scope }, name);
  byId("swaps").append(
    make("tr", {}, ["from \\ to", ...data.persons].map(head("col"))),
    ...data.persons.map((from) =>
      make(
        "tr",
        {},
        head("row")(from),
        data.persons.map((to) => cell(from, to)),
      ),
    ),
  );
}

function drawHistogram(filter) {
  const { applied, dropped } = data.histogram;
  const sums = applied.map((count, bin) => count + dropped[bin]);
  const first = Math.min(sums.length / 2, sums.findIndex(Boolean));
  const segment = (className, count) => {
    const element = make("span", { className });
    element.style.setProperty("--share", count / Math.max(...sums));
    return count > 0 && element;
  };
  for (let bin = first; bin < sums.length; bin++) {
    const [min, max] = [bin, bin + 1].map((edge) => (edge / sums.length).toFixed(2));
    const title = `${min} to ${max}: ${number(applied[bin])} applied, ${number(dropped[bin])} dropped`;
    const onclick = () => filter({ min, max });
    const bar = make(
      "button",
      { type: "button", title, ariaLabel: title, disabled: !sums[bin], onclick },
      sums[bin] > 0 && short.format(sums[bin]),
      segment("dropped", dropped[bin]),
      segment("applied", applied[bin]),
    );
    const tick = make("small", { ariaHidden: "true" }, bin % 2 ? "" : min.slice(0, 3));
    byId("histogram").append(make("li", {}, bar, tick));
  }
}

function drawReasons(filter) {
  for (const [reason, count] of data.dropped) {
    const onclick = () => filter({ outcome: reason });
    const label = [make("span", {}, inWords(reason)), make("b", {}, number(count))];
    const bar = make("button", { type: "button", onclick }, label);
    bar.style.setProperty("--share", count / data.dropped[0][1]);
    byId("reasons").append(make("li", {}, bar));
  }
  if (!data.dropped.length) byId("reasons").append(make("li", {}, "None was dropped."));
}
