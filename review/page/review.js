// What the keys and buttons do.

const settings = new Stored("settings", { name: "", line: null, savedAt: 0, shortcuts: true });
const decisions = new Decisions(refresh);
const transcript = new Transcript();
const player = new Player();
const marked = lines.filter((line) => line.id && hasSuggestion(line));
// After a decision the page goes on as the reviewer last did: by line, or by suggestion.
let byLine = false;

function refresh(changed) {
  transcript.redraw(changed);
  player.caption();
  const left = marked.filter(isOpen).length;
  byId("left").textContent = marked.length
    ? `${number(left)} of ${counted(marked.length, "suggestion")} left`
    : "No suggestions";
  Object.assign(byId("progress"), { max: marked.length || 1, value: marked.length - left });
  byId("progress").hidden = !marked.length;
  byId("undo").disabled = !decisions.canUndo;

  const { pending } = decisions;
  const unsaved = pending.filter(({ saved }) => !saved).length;
  const risk = decisions.kept ? "" : ", and this browser keeps no copy";
  byId("pending").className = unsaved ? "unsaved" : "";
  byId("pending").textContent = unsaved
    ? `${counted(unsaved, "decision")} to save${risk}`
    : pending.length
      ? `${counted(pending.length, "decision")} not applied when this page was written${risk}`
      : "";
}

function goTo(place, cursor) {
  const before = transcript.line;
  transcript.select(place, cursor);
  transcript.reveal();
  transcript.focus();
  if (transcript.line !== before) arrived();
}

function arrived() {
  const { line } = transcript;
  settings.update((state) => (state.line = line.id ?? null));
  byId("spoken").textContent = [line.speaker, decisions.wording(line), stateOf(line)[1]].join(" ");
  player.follow();
}

function moveLines(steps) {
  byLine = true;
  goTo(transcript.place + steps);
}

function moveToOpen(step) {
  const { shown, place } = transcript;
  byLine = false;
  for (let distance = 1; distance <= shown.length; distance++) {
    const next = (place + step * distance + shown.length) % shown.length;
    if (isOpen(shown[next])) return goTo(next);
  }
  const hidden = marked.filter(isOpen).length;
  if (hidden) tell(`The filters hide ${counted(hidden, "undecided suggestion")}. Esc shows all.`);
  else tell("No suggestion is left. Read on with ↓ for what the repair missed, or save with s.");
}

function movePronoun(step) {
  byLine = true;
  for (let place = transcript.place; transcript.shown[place]; place += step) {
    const ahead = transcript
      .pronounsOf(transcript.shown[place])
      .filter((n) => place !== transcript.place || step * (n - transcript.cursor) > 0);
    if (ahead.length) return goTo(place, ahead.at(step > 0 ? 0 : -1));
  }
}

/** Wraps an action on the current line, so that no key decides what the reviewer can't see. */
const onLine = (action) => (byKey) => {
  if (!transcript.line) return;
  if (!transcript.isVisible) {
    tell("This is the current line. Nothing was decided, as it was off the screen.");
    return goTo(transcript.place, transcript.cursor);
  }
  if (transcript.line.id) action(transcript.line, byKey);
};

function settle(wordings, movesOn) {
  decisions.set(wordings);
  if (movesOn) byLine ? moveLines(1) : moveToOpen(1);
}

const each = (line, wording) => sentenceOf(line).map((member) => [member, wording(member)]);
const originals = (line) => each(line, ({ translation }) => translation);

function accept(line, byKey) {
  const wordings = suggestedWordings(line);
  if ([...wordings].some(([member, text]) => text !== member.translation)) settle(wordings, byKey);
  else tell("Nothing is suggested for this line. A digit changes a pronoun, and e retypes it.");
}

function choosePerson(line, index) {
  const pronoun = line.pronouns[transcript.cursor];
  if (!pronoun) return tell("This line has no pronoun that a key can change. Retype it with e.");
  decisions.set(withPerson(line, pronoun, index, decisions.wording));
  if (pronoun.unsure.includes(data.persons[index]))
    tell("Check the verbs: it is unclear which must change. Retype the line with e if need be.");
}

function decideAll(wordingsOf) {
  const open = transcript.shown.filter(isOpen);
  decisions.set(new Map(open.flatMap((line) => [...wordingsOf(line)])));
  tell(`Decided ${counted(open.length, "line")}. Undo takes that back.`);
}

function undo() {
  const changed = decisions.undo();
  if (!changed.length) return tell("There is nothing to undo.");
  tell(`Took back the last change to ${counted(changed.length, "line")}.`);
  if (transcript.shown.includes(changed[0])) goTo(transcript.shown.indexOf(changed[0]));
}

const boxes = () => [...transcript.row.querySelectorAll("textarea")];

function startTyping(line) {
  transcript.isEditing = true;
  transcript.redraw([line]);
  const [box] = boxes();
  box.dispatchEvent(new Event("input", { bubbles: true }));
  box.focus({ preventScroll: true });
  box.setSelectionRange(box.value.length, box.value.length);
  transcript.reveal();
}

/** Returns false if the typing can't be kept, and so goes on. */
function stopTyping(keeps) {
  const { line } = transcript;
  if (!transcript.isEditing) return true;
  // A blank row would end a cue.
  const asCue = (text) => text.replace(/\s*[\n\u2028\u2029]\s*/g, "\n").trim();
  const asCell = (text) => (line.translation.includes("\r\n") ? text.replaceAll("\n", "\r\n") : text);
  const parts = boxes().map(({ value }) => (line.cues ? asCue : asCell)(value));
  if (keeps && !parts.every((part) => part.trim())) {
    tell("A line can’t be empty. Type its words, or press Esc.");
    return false;
  }
  transcript.isEditing = false;
  if (keeps) decisions.set([[line, parts.join(CUE_BREAK)]]);
  transcript.redraw([line]);
  return true;
}

const hasTyped = () =>
  transcript.isEditing &&
  boxes().some((box) => box.value !== box.defaultValue.replace(/\r\n?/g, "\n"));

const pageOfLines = () => Math.max(1, Math.floor(transcript.element.clientHeight / 60));

const MOVES = {
  next: () => moveLines(1),
  previous: () => moveLines(-1),
  pageDown: () => moveLines(pageOfLines()),
  pageUp: () => moveLines(-pageOfLines()),
  first: () => moveLines(-Infinity),
  last: () => moveLines(Infinity),
  nextOpen: () => moveToOpen(1),
  previousOpen: () => moveToOpen(-1),
  nextPronoun: () => movePronoun(1),
  previousPronoun: () => movePronoun(-1),
};

const ACTIONS = {
  ...MOVES,
  ...Object.fromEntries(
    data.persons.map((_, index) => [`person${index}`, onLine((line) => choosePerson(line, index))]),
  ),
  accept: onLine(accept),
  reject: onLine((line, byKey) => settle(originals(line), byKey)),
  confirm: onLine((line, byKey) => settle(each(line, decisions.wording), byKey)),
  undecide: onLine((line) => settle(each(line, () => null))),
  retype: onLine(startTyping),
  keep: () => stopTyping(true),
  cancel: () => stopTyping(false),
  undo,
  save: () => stopTyping(hasTyped()) && save(),
  search: () => form.elements.text.select() ?? form.elements.text.focus(),
  clear: () => setFilters(),
  leave: () => transcript.focus(),
  video: () => player.choose(),
  play: () => player.play(),
  help: () => byId("help").showModal(),
};

const CHARACTER_KEYS = {
  j: "next",
  k: "previous",
  l: "nextPronoun",
  h: "previousPronoun",
  n: "nextOpen",
  p: "previousOpen",
  a: "accept",
  r: "reject",
  o: "confirm",
  u: "undecide",
  e: "retype",
  z: "undo",
  s: "save",
  v: "video",
  "/": "search",
  "?": "help",
};
const OTHER_KEYS = {
  ArrowDown: "next",
  ArrowUp: "previous",
  ArrowRight: "nextPronoun",
  ArrowLeft: "previousPronoun",
  PageDown: "pageDown",
  PageUp: "pageUp",
  Home: "first",
  End: "last",
  Escape: "clear",
};

function actionFor({ key, code, target, ctrlKey, metaKey, altKey, shiftKey, isComposing, keyCode }) {
  // Safari ends a composition before it sends the Enter that ended it.
  if (altKey || isComposing || keyCode === 229 || target.closest("dialog")) return;
  const isField = target.matches("textarea, select, input:not([type=checkbox])");
  const letter = key.toLowerCase();
  // The browser's own search would see only the lines near the screen.
  if (ctrlKey || metaKey)
    return { s: "save", f: "search", z: !isField && !shiftKey && "undo" }[letter];
  if (transcript.isEditing && target.closest(".editor")) {
    const keeps = target.matches("textarea") && !shiftKey && "keep";
    return { Enter: keeps, Escape: "cancel" }[key];
  }
  if (isField) return { Enter: target.matches("input") && "leave", Escape: "clear" }[key];
  if (target.matches("video") && key in OTHER_KEYS) return;
  if (!target.matches("button, input, video") && (key === "Enter" || key === " "))
    return key === " " ? "play" : "retype";
  if (key in OTHER_KEYS || !settings.value.shortcuts) return OTHER_KEYS[key];
  // The key's place also counts, since a French keyboard needs Shift for a digit.
  const digit = /^[1-7]$/.exec(key)?.[0] ?? (!shiftKey && /^Digit([1-7])$/.exec(code)?.[1]);
  return CHARACTER_KEYS[letter] ?? (digit && `person${digit - 1}`);
}

function act(name, byKey) {
  if (!["keep", "cancel", "save"].includes(name) && !stopTyping(hasTyped())) return;
  const wasVisible = transcript.isVisible;
  if (name !== "play") tell();
  ACTIONS[name](byKey);
  // A message takes its room from the transcript.
  if (wasVisible && byId("message").firstChild) transcript.reveal();
}

function onKey(event) {
  const name = actionFor(event);
  if (!name) return;
  event.preventDefault();
  // A key that is held down moves on, but decides only once.
  if (!event.repeat || name in MOVES) act(name, true);
}

function onClick({ target, detail }) {
  // The first click of a double one may have moved something else under the pointer.
  if (detail > 1) return;
  const name = target.closest("[data-action]")?.dataset.action;
  if (name) return act(name, false);
  const line = lines[target.closest(".line")?.dataset.index];
  const pronoun = target.closest("[data-pronoun]")?.dataset.pronoun;
  if (!line || (line === transcript.line && !pronoun) || !stopTyping(hasTyped())) return;
  // The row stays under the pointer, though the one above it closes.
  const top = () => byId("lines").querySelector(`[data-index="${line.index}"]`).getBoundingClientRect().top;
  const before = top();
  byLine = true;
  transcript.select(transcript.shown.indexOf(line), pronoun && Number(pronoun));
  transcript.element.scrollTop += top() - before;
  transcript.row.scrollIntoView({ block: "nearest" });
  arrived();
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

  const clicks = {
    undo: () => act("undo"),
    save: () => act("save"),
    load: () => byId("decisions-file").click(),
    "open-video": () => act("video"),
    "open-help": () => act("help"),
    "open-summary": () => byId("summary").showModal(),
    "accept-all": () => decideAll(suggestedWordings),
    "reject-all": () => decideAll(originals),
  };
  for (const [id, action] of Object.entries(clicks)) {
    byId(id).addEventListener("click", ({ detail }) => {
      // After the mouse, Space and Enter are meant for the line and not for this button.
      if (detail) transcript.focus();
      if (detail < 2 || id === "undo") action();
    });
  }
  for (const [id, property] of [["name", "value"], ["shortcuts", "checked"]]) {
    byId(id)[property] = settings.value[id];
    byId(id).addEventListener("input", () => settings.update((s) => (s[id] = byId(id)[property])));
  }
  byId("decisions-file").addEventListener("change", load);
  transcript.element.addEventListener("click", onClick);
  form.addEventListener("focusin", () => stopTyping(hasTyped()));
  document.addEventListener("keydown", onKey);
  addEventListener("beforeunload", (event) => {
    if (hasTyped() || decisions.pending.some(({ saved }) => !saved)) event.preventDefault();
  });

  history.scrollRestoration = "manual";
  startFilters();
  refresh([]);
  if (decisions.overtaken)
    tell(`Newer decisions have replaced ${number(decisions.overtaken)} of yours.`);
  const left = linesById.get(settings.value.line);
  goTo(left?.index ?? (notices.length ? 0 : Math.max(lines.findIndex(isOpen), 0)));
}

start();
