// The filters, the list, the keys, and saving and loading.

const PAGE = 50;
const form = byId("filters");
const decisions = new Decisions(refresh);
// The proposals that pass the filters, the place of the current one, and the cards of its page.
let matching = [];
let current = 0;
let cards = [];

// A chart counts an edit as the decisions that were applied have left it, and so do the filters.
function outcomes({ outcome, reason, decision }) {
  if (decision === "accept" || (decision === "undecided" && outcome === "applied"))
    return ["applied"];
  return ["dropped", outcome === "applied" ? "rejected" : reason];
}

function wording({ own }) {
  const texts = own
    .map((index) => data.lines[index])
    .flatMap(({ source, text }) => {
      const side = (n) =>
        text.map((piece) => (typeof piece === "string" ? piece : piece[n])).join("");
      return [source, side(0), side(1)];
    });
  return texts.join("\n").toLowerCase();
}

const documents = [...new Set(data.proposals.map((proposal) => proposal.document))];

function applyFilters() {
  const wanted = Object.fromEntries(new FormData(form));
  const tests = Object.entries({
    outcome: (p, value) => outcomes(p).includes(value),
    from: (p, value) => p.from === value,
    to: (p, value) => p.to === value,
    document: (p, value) => p.document === documents[value],
    min: (p, value) => p.confidence >= Number(value),
    max: (p, value) => p.confidence <= Number(value),
    decision: (p, value) => decisions.of(p) === value,
    text: (p, value) => wording(p).includes(value.toLowerCase()),
  }).filter(([name]) => wanted[name]);
  matching = data.proposals.filter((p) => tests.every(([name, test]) => test(p, wanted[name])));
  matching.sort((a, b) => Number(wanted.order) * (a.confidence - b.confidence));
  current = 0;
  drawPage();
}

function setFilters(values) {
  form.reset();
  for (const [name, value] of Object.entries(values)) form.elements[name].value = value;
  applyFilters();
}

function drawPage() {
  const first = current - (current % PAGE);
  cards = matching.slice(first, first + PAGE).map((proposal, offset) => {
    const card = new Card(proposal, decisions, (decision) => {
      select(first + offset);
      decisions.set([[proposal, decision]]);
    });
    card.element.addEventListener("focusin", () => select(first + offset));
    return card;
  });
  const none = data.proposals.length ? "No edit matches these filters." : "No edit was proposed.";
  const elements = cards.map((card) => card.element);
  byId("edits").replaceChildren(...(cards.length ? elements : [make("p", { id: "none" }, none)]));
  const all = counted(data.proposals.length, data.sample ? "sampled edit" : "edit");
  const isAll = matching.length === data.proposals.length;
  byId("matching").textContent = isAll ? all : `${number(matching.length)} of ${all}`;
  byId("pages").hidden = matching.length <= PAGE;
  byId("page").textContent = `Page ${first / PAGE + 1} of ${Math.ceil(matching.length / PAGE)}`;
  byId("earlier").disabled = first === 0;
  byId("later").disabled = first + PAGE >= matching.length;
  select(current);
}

function select(place) {
  const turns = Math.floor(place / PAGE) !== Math.floor(current / PAGE);
  current = place;
  if (turns) return drawPage();
  cards.forEach(({ element }, offset) => {
    const isCurrent = offset === current % PAGE;
    element.ariaCurrent = isCurrent ? "true" : null;
    element.tabIndex = isCurrent ? 0 : -1;
  });
}

function goTo(place) {
  if (!matching.length) return;
  select(Math.max(0, Math.min(place, matching.length - 1)));
  const { element } = cards[current % PAGE];
  element.focus({ preventScroll: true });
  element.scrollIntoView({ block: "nearest" });
}

function refresh() {
  for (const card of cards) card.refresh();
  const count = (decision) => data.proposals.filter((p) => decisions.of(p) === decision).length;
  const [accepted, rejected] = [count("accept"), count("reject")];
  Object.assign(byId("progress"), { max: data.proposals.length || 1, value: accepted + rejected });
  byId("decided").textContent = `${number(accepted)} accepted, ${number(rejected)} rejected`;
  const risk = decisions.kept
    ? "Not saved to a file yet"
    : "Not saved, and this browser keeps no copy";
  byId("saved").textContent = decisions.unsaved ? risk : "";
  byId("undo").disabled = !decisions.canUndo;
}

function tell(...words) {
  byId("message").replaceChildren(...words);
}

function decideCurrent(decision) {
  const proposal = matching[current];
  if (!proposal) return;
  if (decision === "accept" && proposal.marked) {
    goTo(current);
    return tell("This edit has no safe wording, so it can’t be accepted.");
  }
  decisions.set([[proposal, decision]]);
  const said = { accept: "Accepted", reject: "Rejected", undecided: "Undecided" }[decision];
  byId("spoken").textContent = `${said}: edit ${current + 1} of ${matching.length}`;
  const moves = decision !== "undecided";
  tell(moves && current === matching.length - 1 ? "That was the last edit in this list." : "");
  goTo(current + moves);
}

function decideAll(decision) {
  const open = matching.filter(
    (p) => decisions.of(p) === "undecided" && !(p.marked && decision === "accept"),
  );
  decisions.set(open.map((proposal) => [proposal, decision]));
  tell(`${decision === "accept" ? "Accepted" : "Rejected"} ${counted(open.length, "edit")}.`);
}

function undo() {
  const changed = decisions.undo();
  tell(
    changed.length
      ? `Took back ${counted(changed.length, "change")}.`
      : "There is nothing to undo.",
  );
  if (matching.includes(changed[0])) goTo(matching.indexOf(changed[0]));
}

function save() {
  // The time tells saves apart, and the underscore lets the file lie in a run folder.
  const now = new Date(Date.now() - new Date().getTimezoneOffset() * 60_000).toISOString();
  const download = `_decisions-${now.slice(0, 19).replace(/[-:]/g, "").replace("T", "-")}.json`;
  const href = URL.createObjectURL(new Blob([decisions.save()], { type: "application/json" }));
  make("a", { href, download }).click();
  const command = make("code", {}, `${data.command} --decisions ${download}`);
  tell(
    "Saved among your downloads. To apply the decisions, run this with the file’s path: ",
    command,
  );
}

async function load() {
  const [file] = byId("file").files;
  if (!file) return;
  try {
    const { taken, left, replaced } = decisions.load(await file.text());
    tell(
      `Loaded ${counted(taken, "decision")} from ${file.name}.`,
      replaced ? ` That replaced ${number(replaced)} made here, which Undo brings back.` : "",
      left ? ` Left out ${number(left)} for edits that have changed or are not on this page.` : "",
    );
  } catch (error) {
    tell(`Nothing was loaded: ${file.name} ${error.message}.`);
  }
  byId("file").value = "";
}

function onKey(event) {
  const key = event.key.toLowerCase();
  const isTyping = event.target.matches("select, input:not([type=checkbox])");
  const withControl = event.ctrlKey || event.metaKey;
  const steps = { j: () => goTo(current + 1), k: () => goTo(current - 1) };
  const actions = {
    ...steps,
    ...(event.target.matches("article") && { arrowdown: steps.j, arrowup: steps.k }),
    a: () => decideCurrent("accept"),
    r: () => decideCurrent("reject"),
    u: () => decideCurrent("undecided"),
    z: undo,
    s: save,
  };
  let action = byId("shortcuts").checked && !isTyping && actions[key];
  if (withControl) action = key === "s" && save;
  if (key === "enter" && event.target.matches("#filters input")) action = () => goTo(current);
  if (!action || event.altKey || event.isComposing) return;
  event.preventDefault();
  // A key that is held down moves on, but decides only once.
  if (!event.repeat || Object.values(steps).includes(action)) action();
}

function start() {
  document.title += `: ${data.title}`;
  byId("title").textContent = data.title;
  const notices = [...data.warnings, data.sample].filter(Boolean);
  byId("notices").append(...notices.map((text) => make("p", { className: "notice" }, text)));
  drawTotals();
  byId("charts").hidden = !data.counts.proposals;
  if (data.counts.proposals)
    for (const draw of [drawSwaps, drawHistogram, drawReasons]) draw(setFilters);

  const offer = (name, options) =>
    options.forEach((o) => form.elements[name].add(new Option(...o)));
  offer(
    "outcome",
    data.dropped.map(([reason]) => [`Dropped: ${inWords(reason)}`, reason]),
  );
  offer(
    "document",
    documents.map((name, index) => [name.slice(0, 100), index]),
  );
  for (const name of ["from", "to"])
    offer(
      name,
      data.persons.map((person) => [person]),
    );

  form.oninput = applyFilters;
  form.onsubmit = (event) => event.preventDefault();
  // After a choice with the mouse, the next key is meant for the list and not for the menu.
  let byPointer = false;
  form.onpointerdown = () => (byPointer = true);
  form.onkeydown = () => (byPointer = false);
  form.onchange = ({ target }) => {
    if (byPointer && target.matches("select")) cards[0]?.element.focus({ preventScroll: true });
  };
  const clicks = {
    clear: () => setFilters({}),
    undo,
    save,
    load: () => byId("file").click(),
    "accept-all": () => decideAll("accept"),
    "reject-all": () => decideAll("reject"),
    earlier: () => goTo(current - (current % PAGE) - PAGE),
    later: () => goTo(current - (current % PAGE) + PAGE),
  };
  for (const [id, onclick] of Object.entries(clicks)) byId(id).onclick = onclick;
  byId("file").onchange = load;
  document.addEventListener("keydown", onKey);
  addEventListener("beforeunload", (event) => decisions.unsaved && event.preventDefault());

  applyFilters();
  refresh();
  const restored = data.proposals.filter((p) => decisions.of(p) !== p.decision).length;
  if (restored) {
    select(
      Math.max(
        0,
        matching.findIndex((p) => decisions.of(p) === "undecided"),
      ),
    );
    tell(
      `This browser has kept ${counted(restored, "decision")} of yours. Save, then apply the file.`,
    );
  }
}

start();
