// Which lines are shown. A line stays when a decision would filter it out, until the next search.

const form = byId("filters");
const searchable = (text) => folded(text.normalize("NFKC")).replace(/\s+/g, " ");

const KINDS = {
  marked: (line) => line.marks.length,
  undecided: isOpen,
  decided: (line) => decisions.on(line),
  changed: (line) => decisions.wording(line) !== line.translation,
  pronouns: (line) => line.pronouns.length,
};

/** As the charts count a suggestion, which is with the decisions that had been applied. */
function outcomes({ outcome, reason, overruled }) {
  if ((outcome === "applied") !== overruled) return ["applied"];
  return ["dropped", overruled ? "rejected" : reason];
}

const MARK_TESTS = {
  outcome: (mark, value) => outcomes(mark).includes(value),
  from: (mark, value) => mark.from === value,
  to: (mark, value) => mark.to === value,
  min: (mark, value) => mark.confidence >= Number(value),
  max: (mark, value) => mark.confidence <= Number(value),
};

function hasText(line, query) {
  const { translation, source, speaker, place, marks } = line;
  const texts = [translation, source, speaker, place, ...marks.map(({ note }) => note)];
  line.searchable ??= texts.filter(Boolean).map(searchable).join("\n");
  const wording = decisions.wording(line);
  return (
    line.searchable.includes(query) || (wording !== translation && searchable(wording).includes(query))
  );
}

function applyFilters() {
  const wanted = Object.fromEntries(new FormData(form));
  const tests = Object.entries(MARK_TESTS).filter(([name]) => wanted[name]);
  const passes = (mark) => tests.every(([name, test]) => test(mark, wanted[name]));
  const query = searchable(wanted.text);
  const shown = lines.filter(
    (line) =>
      (!wanted.document || line.document === Number(wanted.document)) &&
      (!wanted.show || KINDS[wanted.show](line)) &&
      (!(tests.length || wanted.order) || line.marks.some(passes)) &&
      (!query || hasText(line, query)),
  );
  const confidence = ({ marks }) => Math.min(...marks.map((mark) => mark.confidence));
  if (wanted.order) shown.sort((a, b) => wanted.order * (confidence(a) - confidence(b)));
  const all = counted(lines.length, "line");
  const isFiltered = Object.values(wanted).some(Boolean);
  byId("matching").textContent = isFiltered ? `${number(shown.length)} of ${all}` : all;
  byId("clear").hidden = !isFiltered;
  transcript.show(shown);
}

function showMoreFilters(isShown) {
  byId("more").hidden = !isShown;
  byId("open-more").ariaExpanded = isShown;
}

function setFilters(values = {}) {
  for (const { name } of form.querySelectorAll("[name]"))
    form.elements[name].value = values[name] ?? "";
  if (Object.keys(values).length) showMoreFilters(true);
  byId("summary").close();
  applyFilters();
  transcript.focus();
}

function startFilters() {
  const offer = (name, options) => form.elements[name].append(...options.map((o) => new Option(...o)));
  const persons = (word) => data.persons.map((person) => [`${word} ${person}`, person]);
  offer("outcome", data.dropped.map(([reason]) => [inWords(reason), reason]));
  offer("document", data.documents.map((name, index) => [name.slice(0, 100), index]));
  offer("from", persons("From"));
  offer("to", persons("To"));
  form.elements.document.hidden = data.documents.length < 2;

  form.addEventListener("input", ({ target }) => target.name && applyFilters());
  form.addEventListener("submit", (event) => event.preventDefault());
  // After a choice with the mouse, the next key is meant for the lines and not for the menu.
  let byPointer = false;
  form.addEventListener("pointerdown", () => (byPointer = true));
  form.addEventListener("keydown", () => (byPointer = false));
  form.addEventListener("change", ({ target }) => {
    if (byPointer && target.matches("select")) transcript.focus();
  });
  byId("clear").addEventListener("click", () => setFilters());
  byId("open-more").addEventListener("click", () => showMoreFilters(byId("more").hidden));
  applyFilters();
}
