// What this reviewer has decided and is not applied yet. Each change goes straight to the browser's
// storage, so that a reload or a crash loses nothing, and two tabs on one report share their work.

const UNDO_STEPS = 200;
const linesById = new Map(lines.filter(({ id }) => id).map((line) => [line.id, line]));
const anchorOf = ({ anchor, source, translation }) => ({
  ...anchor,
  source: source ?? null,
  translation,
});
const timeOf = (decision) => Date.parse(decision?.at) || 0;

let twins;

/** The line that a decision was made on, by the rule of review/anchors.py. */
function findLine(file, wanted) {
  const key = (file, { document }, text) => JSON.stringify([file, document ?? null, text]);
  if (!twins) {
    twins = new Map();
    for (const line of linesById.values()) {
      const text = key(line.file, line.anchor, line.translation);
      (twins.get(text) ?? twins.set(text, []).get(text)).push(line);
    }
  }
  const likeness = (line) => {
    const own = anchorOf(line);
    const same = (name) => String(own[name]) === String(wanted[name]);
    const around = same("places") + same("before") + same("after");
    return 3 * same("occurrence") + 2 * around + same("source");
  };
  const [best, next] = (twins.get(key(file, wanted, wanted.translation)) ?? [])
    .map((line) => [likeness(line), line])
    .sort((a, b) => b[0] - a[0]);
  return best?.[0] >= 4 && best[0] !== next?.[0] ? best[1] : undefined;
}

/** A value in the browser's storage, or only in memory where the browser refuses that. */
class Stored {
  kept = true;

  constructor(name, value) {
    // The name has the page's path, since a browser may share storage among local files.
    this.item = `pronoun-repair:${data.format.format_version}:${name}:${location.pathname}`;
    this.value = value;
    this.read();
  }

  read() {
    try {
      if (this.kept) this.value = { ...this.value, ...JSON.parse(localStorage.getItem(this.item)) };
    } catch {
      this.kept = false;
    }
  }

  update(change) {
    this.read();
    change(this.value);
    try {
      localStorage.setItem(this.item, JSON.stringify(this.value));
      this.kept = true;
    } catch {
      this.kept = false;
    }
  }
}

class Decisions {
  // `choices` are by line id. One is `filed` once a download has held it, and `saved` while it
  // is as that download had it. One that was loaded names the file that it is `from`.
  // Each step of `history` has pairs of a line's id and the choice that it had before.
  #store = new Stored("decisions", { choices: {}, history: [] });
  /** How many of this reviewer's decisions have given way to newer ones that were applied. */
  overtaken = 0;

  /** `onchange` gets the lines that have changed, or nothing if any may have. */
  constructor(onchange) {
    this.onchange = onchange;
    this.#store.update((state) => {
      const stored = Object.entries(state.choices);
      state.choices = {};
      for (const [id, choice] of stored) {
        const own = linesById.get(id);
        const isSame = own && JSON.stringify(anchorOf(own)) === JSON.stringify(choice.line);
        const line = isSame ? own : findLine(choice.file, choice.line);
        if (!line) state.choices[own ? `${id} gone` : id] = choice;
        else if (timeOf(line.decision) < timeOf(choice))
          state.choices[line.id] = { ...choice, line: anchorOf(line) };
        else this.overtaken += !line.decision.reset && line.decision.text !== choice.text;
      }
      // Those steps were made on another state of the text.
      if (stored.some(([id]) => !(id in state.choices))) state.history = [];
    });
    addEventListener("storage", ({ key }) => {
      if (key !== this.#store.item) return;
      this.#store.read();
      onchange();
    });
  }

  get kept() {
    return this.#store.kept;
  }

  get canUndo() {
    return this.#store.value.history.length > 0;
  }

  /** Those that are not applied. One whose line is not on this page counts until it is saved. */
  get pending() {
    const isOurs = ({ file }) => data.sample || data.repairs.some(([name]) => name === file);
    return Object.entries(this.#store.value.choices)
      .filter(([id, choice]) => linesById.has(id) || (!choice.saved && isOurs(choice)))
      .map(([, choice]) => choice);
  }

  /** The decision that holds for a line, or undefined. */
  on(line) {
    const decision = this.#store.value.choices[line.id] ?? line.decision;
    return decision?.text != null && !decision.reset ? decision : undefined;
  }

  wording = (line) => this.on(line)?.text ?? line.repaired ?? line.translation;

  /** One step of pairs of a line and its wording, or null to make it undecided. */
  set(pairs) {
    const changes = [...pairs].filter(([line, text]) => (this.on(line)?.text ?? null) !== text);
    this.#step(changes.map(([line, text]) => [line, this.#choice(line, text)]));
  }

  /** Returns the lines that it has changed. */
  undo() {
    let changed = [];
    this.#store.update(({ choices, history }) => {
      const step = (history.pop() ?? []).filter(([id]) => linesById.has(id));
      changed = step.map(([id]) => linesById.get(id));
      for (const [id, before] of step) {
        const line = linesById.get(id);
        const text = before ? before.text : this.#applied(line);
        // What a file has held may be applied, so only a newer decision can take it back.
        choices[id] = choices[id]?.filed ? this.#choice(line, text) : (before ?? undefined);
        if (!choices[id]) delete choices[id];
      }
    });
    this.onchange(changed);
    return changed;
  }

  /** The text of a decisions file, with only what this reviewer has decided. */
  file(by) {
    const files = new Map(
      data.repairs.map(([name, repair]) => [name, { name, decisions: [], repair }]),
    );
    for (const { file: name, line, text, at } of this.pending.filter(({ from }) => !from)) {
      if (!files.has(name)) files.set(name, { name, decisions: [] });
      files.get(name).decisions.push({ line, text, by, at });
    }
    this.#store.update(({ choices }) => {
      for (const choice of Object.values(choices)) choice.filed = choice.saved = true;
    });
    this.onchange([]);
    return `${JSON.stringify({ ...data.format, files: [...files.values()] })}\n`;
  }

  /** Shows a file's decisions where they are the newest, or throws an Error. */
  load(text, from) {
    const entries = Decisions.#entries(text);
    const found = entries.map((entry) => [findLine(entry.file, entry.line), entry]);
    const here = found.filter(([line]) => line);
    const newer = here.filter(([line, entry]) => timeOf(entry) > this.#latest(line));
    const replaced = newer.filter(([line, { text }]) => this.on(line) && this.on(line).text !== text);
    const marks = { from, filed: true, saved: true };
    this.#step(newer.map(([line, entry]) => [line, { ...entry, ...marks, line: anchorOf(line) }]));
    return {
      taken: newer.length,
      replaced: replaced.length,
      older: here.length - newer.length,
      missing: found.length - here.length,
    };
  }

  static #entries(text) {
    let file, entries;
    try {
      file = JSON.parse(text);
      entries = file.files.flatMap(({ name, decisions }) =>
        decisions.map(({ line, text, by, at }) => ({ file: name, line, text, by, at })),
      );
    } catch {
      // Told below, unless the version explains it.
    }
    const isOurs = file?.format === data.format.format;
    if (isOurs && file.format_version !== data.format.format_version)
      throw new Error("is from another release. Apply it with --decisions, and this page shows it");
    const isWhole = ({ line, text }) => line?.places && (text === null || typeof text === "string");
    if (!isOurs || !entries?.every(isWhole))
      throw new Error("is not a decisions file, or is damaged");
    return entries;
  }

  #applied({ decision }) {
    return decision && !decision.reset ? decision.text : null;
  }

  #latest(line) {
    return Math.max(timeOf(line.decision), timeOf(this.#store.value.choices[line.id]));
  }

  /** Undefined where there is nothing to say, since the line is as it was applied. */
  #choice(line, text) {
    const filed = this.#store.value.choices[line.id]?.filed;
    if (!filed && text === this.#applied(line)) return undefined;
    // Later than what the reviewer saw, even if this computer's clock is behind.
    const at = new Date(Math.max(Date.now(), this.#latest(line) + 1)).toISOString();
    return { file: line.file, line: anchorOf(line), text, at, filed };
  }

  #step(pairs) {
    if (!pairs.length) return;
    this.#store.update(({ choices, history }) => {
      history.push(pairs.map(([{ id }]) => [id, choices[id] ?? null]));
      history.splice(0, history.length - UNDO_STEPS);
      for (const [{ id }, choice] of pairs) {
        if (choice) choices[id] = choice;
        else delete choices[id];
      }
    });
    this.onchange(pairs.map(([line]) => line));
  }
}
