// One line of the transcript. The current one also has its suggestions, and what can be done.

// The reasons whose confidence is a fixed number, and no one's estimate.
const RULES = ["cast", "cast_guess", "agreement"];

const hasSuggestion = (line) => line.marks.some(({ home }) => !home);
const isOpen = (line) => Boolean(line.id) && hasSuggestion(line) && !decisions.on(line);

function stateOf(line) {
  const text = decisions.on(line)?.text;
  if (text === undefined) return line.marks.length ? ["open", "Check"] : ["", ""];
  if (text === line.translation) {
    return line.marks.length ? ["kept", "Rejected"] : ["kept", "OK"];
  }
  const isSuggested = line.marks.length && text === suggestedWordings(line).get(line);
  return ["done", isSuggested || text === line.repaired ? "Accepted" : "Changed"];
}

/** `text` as a change to the translation. Only words that will not be delivered are struck out. */
function difference(line, text, decorate = (token) => token.text) {
  const runs = [];
  for (const pair of align(line.translation, text)) {
    const differs = pair[0]?.text !== pair[1]?.text;
    const [last, gap] = [runs.at(-2), runs.at(-1)];
    // "He is" to "They are" reads best as one change.
    if (differs && last?.differs && gap.pairs.length === 1 && gap.pairs[0][0].text === " ")
      last.pairs.push(...runs.pop().pairs, pair);
    else if (gap?.differs === differs) gap.pairs.push(pair);
    else runs.push({ differs, pairs: [pair] });
  }
  const shown = ([old, token]) =>
    token?.text === CUE_BREAK && line.cues
      ? make("span", { className: "break", title: "The next cue" }, "\n")
      : token && decorate(token, old);
  return runs.flatMap(({ differs, pairs }) => {
    if (!differs) return pairs.map(shown);
    const old = pairs.map(([token]) => token?.text ?? "").join("");
    const news = pairs.map(shown).filter(Boolean);
    return [old.trim() && make("del", {}, old), news.length && make("ins", {}, news)];
  });
}

function wordingCell(line, cursor) {
  const text = decisions.wording(line);
  const doubts = decisions.on(line) ? [] : line.marks.filter((m) => m.outcome === "dropped");
  const doubted = doubts.filter(({ to }) => to).flatMap(({ starts }) => starts);
  const decorate = (token, old) => {
    const pronoun = old ? line.pronouns.findIndex(({ start }) => covers(old, start)) : -1;
    const isThere = pronoun >= 0 && personOf(line, text, line.pronouns[pronoun]) !== undefined;
    const names = [
      isThere && "pronoun",
      isThere && pronoun === cursor && "cursor",
      old && doubted.some((start) => covers(old, start)) && "doubted",
    ].filter(Boolean);
    if (!names.length) return token.text;
    const element = make("span", { className: names.join(" ") }, token.text);
    if (isThere) element.dataset.pronoun = pronoun;
    return element;
  };
  const hints = doubts.filter(({ home }) => !home).map(({ to }) => (to ? `${to}?` : "reword?"));
  const cell = make(
    "p",
    { className: "wording" },
    make("span", { className: "words" }, difference(line, text, decorate)),
    hints.map((hint) => make("span", { className: "hint" }, hint)),
  );
  cell.normalize();
  return cell;
}

function button(action, key, label, properties = {}) {
  const element = make("button", { type: "button", ...properties }, make("kbd", {}, key), label);
  element.dataset.action = action;
  return element;
}

function markRow({ from, to, note, reason, outcome, confidence, warning }) {
  // Rounded down, so that one just under a threshold does not seem to reach it.
  const sure = `${Math.floor(confidence * 100 + 1e-9)}% sure`;
  const why = [
    outcome === "applied" ? "Applied" : "Not applied",
    reason !== "model" && inWords(reason),
    to && !RULES.includes(reason) && sure,
  ];
  return make(
    "li",
    {},
    make("b", {}, to ? `${from} → ${to}` : "Reword"),
    note && make("bdi", { className: "note" }, note),
    make("span", { className: "faint" }, why.filter(Boolean).join(" · ")),
    warning && make("span", { className: "warning" }, warning),
  );
}

function personButtons(line, pronoun) {
  const now = personOf(line, decisions.wording(line), pronoun);
  const buttons = data.persons.map((person, index) => {
    const changed = withPerson(line, pronoun, index, decisions.wording).get(line);
    const words = pronoun.spans
      .filter(([offset]) => !offset)
      .sort((a, b) => a[1] - b[1])
      .map((span) => readSpan(line, changed, span))
      .filter(Boolean)
      .slice(0, 2)
      .map(({ at, length }, n, all) => {
        const gap = n ? changed.slice(all[0].at + all[0].length, at) : "";
        return (gap.trim() ? " … " : gap) + changed.slice(at, at + length);
      });
    const properties = { ariaPressed: index === now, title: person };
    return button(`person${index}`, `${index + 1}`, words.join("") || person, properties);
  });
  return make("div", { className: "row persons" }, buttons);
}

function overlong(line, text) {
  const longest = (words) => Math.max(...words.split(/[\n\u2029]/).map((row) => [...row].length));
  const [length, limit] = [longest(text), data.maxLineLength];
  const isOver = limit && length > limit && length > longest(line.translation);
  return isOver ? `A line is ${length} characters long, past the limit of ${limit}` : "";
}

function panel(line, cursor) {
  if (!line.id) return make("p", { className: "panel faint" }, "This line can’t be changed here.");
  const [decision, text] = [decisions.on(line), decisions.wording(line)];
  const marks = sentenceOf(line).flatMap(({ marks }) => marks.filter(({ home }) => !home));
  const suggested = marks.length ? suggestedWordings(line).get(line) : text;
  const isMixed = text !== suggested && text !== line.translation;
  const warning = decision && !marks.some((mark) => mark.warning) && overlong(line, text);
  return make(
    "div",
    { className: "panel" },
    marks.length && make("ul", { className: "marks" }, marks.map(markRow)),
    suggested !== text &&
      suggested !== line.translation &&
      make(
        "p",
        { className: "suggested" },
        make("span", { className: "faint" }, "If accepted: "),
        // The translator's words stay until then, so none is struck out.
        difference(line, suggested).filter((part) => part?.tagName !== "DEL"),
      ),
    warning && make("p", { className: "warning" }, warning),
    make(
      "div",
      { className: "row" },
      marks.length && button("accept", "a", "Accept"),
      (marks.length || decision) && button("reject", "r", marks.length ? "Reject" : "Original"),
      !decision && isMixed && button("confirm", "o", "OK as it reads"),
      button("retype", "e", "Retype"),
      decision && button("undecide", "u", "Undecide"),
      decision?.by && make("span", { className: "faint" }, "Decided: ", make("bdi", {}, decision.by)),
    ),
    line.pronouns[cursor] && personButtons(line, line.pronouns[cursor]),
  );
}

/** A box for each cue, so that no word can slip into another. */
function editor(line) {
  const parts = cuesOf(line, decisions.wording(line));
  const boxes = parts.map((value, part) => {
    const ariaLabel = line.cues ? `Cue ${line.cues[part][0]}` : "Translation";
    return make("textarea", { defaultValue: value, ariaLabel, rows: 1, maxLength: 2000 });
  });
  const warning = make("span", { className: "warning" });
  const oninput = () => {
    for (const box of boxes) {
      box.style.height = "auto";
      box.style.height = `${box.scrollHeight + 4}px`;
    }
    warning.textContent = overlong(line, boxes.map(({ value }) => value).join("\n"));
  };
  return make(
    "div",
    { className: "wording editor", oninput },
    boxes,
    make(
      "div",
      { className: "row" },
      button("keep", "Enter", "Keep"),
      button("cancel", "Esc", "Cancel"),
      make("span", { className: "faint" }, "Shift+Enter breaks the line"),
      warning,
    ),
  );
}

/** `cursor` is the chosen pronoun of the current line, and undefined for any other line. */
function drawRow(line, cursor, isEditing) {
  const [state, label] = stateOf(line);
  const isCurrent = cursor !== undefined;
  // Subtitles without names get made-up ones, which only tell two speakers apart.
  const speaker = /^voice \d+ at /.test(line.speaker) ? "–" : line.speaker;
  const title = line.cues ? `Cue ${line.cues[0][0]}` : line.file;
  const row = make(
    "div",
    { className: `line ${state}`, role: "listitem", ariaCurrent: isCurrent ? "true" : null },
    make("span", { className: "place", title }, line.place),
    make("bdi", { className: "speaker" }, speaker),
    make("p", { className: "source", lang: data.sourceLanguage }, line.source),
    isEditing ? editor(line) : wordingCell(line, cursor),
    make("span", { className: "state" }, label),
    isCurrent && !isEditing && panel(line, cursor),
  );
  row.dataset.index = line.index;
  return row;
}
