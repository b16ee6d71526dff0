// What the reviewer has decided. Each change goes straight to the browser's storage, so that a
// reload or a crash loses nothing, and two tabs on one report share their work.

const DECISIONS = ["accept", "reject", "undecided"];
const identity = (file, { line, edit, key }) => JSON.stringify([file, line, edit, key]);

class Decisions {
  // The item's name has the page's path, since a browser may share storage among local files.
  #item = `pronoun-repair:${data.format.format_version}:${location.pathname}`;
  #history = [];
  // By id. `filed` marks the choices that are in a file, and so may have been applied unseen.
  #state = { choices: {}, filed: {}, unsaved: false };
  /** False where the browser refuses storage. */
  kept = true;

  constructor(onchange) {
    this.onchange = onchange;
    for (const proposal of data.proposals) proposal.id = identity(proposal.file, proposal);
    // A choice that has been applied is in the page's own data from now on.
    this.#update(({ choices, filed }) => {
      for (const { id, decision } of data.proposals) {
        if (decision === "undecided" || choices[id] !== decision) continue;
        delete choices[id];
        delete filed[id];
      }
    });
    addEventListener("storage", ({ key }) => {
      if (key !== this.#item) return;
      this.#read();
      onchange();
    });
  }

  get unsaved() {
    return this.#state.unsaved && data.proposals.some(({ id }) => id in this.#state.choices);
  }

  get canUndo() {
    return this.#history.length > 0;
  }

  of(proposal) {
    return this.#state.choices[proposal.id] ?? proposal.decision;
  }

  applies(proposal) {
    const decision = this.of(proposal);
    return decision === "undecided" ? proposal.outcome === "applied" : decision === "accept";
  }

  /** Makes one step, which `undo` takes back, of pairs of a proposal and a decision. */
  set(pairs) {
    const changes = pairs.filter(([proposal, decision]) => this.of(proposal) !== decision);
    if (!changes.length) return;
    this.#history.push(changes.map(([proposal]) => [proposal, this.of(proposal)]));
    this.#choose(changes);
  }

  /** Returns the proposals that it has changed. */
  undo() {
    const step = this.#history.pop() ?? [];
    if (step.length) this.#choose(step);
    return step.map(([proposal]) => proposal);
  }

  /** The text of a decisions file. */
  save() {
    const files = new Map(data.files.map((file) => [file.name, { ...file, decisions: [] }]));
    for (const proposal of data.proposals) {
      const { id, file, line, edit, key } = proposal;
      if (id in this.#state.choices || proposal.decision !== "undecided") {
        files.get(file).decisions.push({ line, edit, key, decision: this.of(proposal) });
      }
    }
    this.#update((state) => {
      for (const { id } of data.proposals) if (id in state.choices) state.filed[id] = true;
      state.unsaved = false;
    });
    this.onchange();
    return `${JSON.stringify({ ...data.format, files: [...files.values()] }, null, 1)}\n`;
  }

  /** Takes a file's decisions on the proposals that are here unchanged, or throws an Error. */
  load(text) {
    const listed = new Map(data.proposals.map((proposal) => [proposal.id, proposal]));
    const entries = Decisions.#entries(text);
    const pairs = entries
      .map(([id, decision]) => [listed.get(id), decision])
      .filter(([proposal, decision]) => proposal && !(proposal.marked && decision === "accept"));
    const replaced = pairs.filter(([p, decision]) => ![decision, "undecided"].includes(this.of(p)));
    this.set(pairs);
    return { taken: pairs.length, left: entries.length - pairs.length, replaced: replaced.length };
  }

  static #entries(text) {
    let file, entries;
    try {
      file = JSON.parse(text);
      entries = file.files.flatMap(({ name, decisions }) =>
        decisions.map((entry) => [identity(name, entry), entry.decision]),
      );
    } catch {
      // Told below, unless the version explains it.
    }
    const isOurs = file?.format === data.format.format;
    if (isOurs && file.format_version !== data.format.format_version) {
      throw new Error("is from another version of pronoun-repair");
    }
    if (!isOurs || !entries?.every(([, decision]) => DECISIONS.includes(decision))) {
      throw new Error("is not a decisions file, or is damaged");
    }
    return entries;
  }

  #choose(pairs) {
    this.#update((state) => {
      for (const [{ id, decision: applied }, decision] of pairs) {
        // A needless "undecided" in the file would take back what another reviewer decides.
        if (decision === applied && !state.filed[id]) delete state.choices[id];
        else state.choices[id] = decision;
      }
      state.unsaved = true;
    });
    this.onchange();
  }

  #read() {
    try {
      const stored = this.kept && JSON.parse(localStorage.getItem(this.#item));
      if (stored?.choices && stored.filed) this.#state = stored;
    } catch {
      this.kept = false;
    }
  }

  #update(change) {
    this.#read();
    change(this.#state);
    try {
      localStorage.setItem(this.#item, JSON.stringify(this.#state));
      this.kept = true;
    } catch {
      this.kept = false;
    }
  }
}
