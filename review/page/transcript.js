// The list of lines and the current one. Only blocks near the screen are drawn, so the length of
// the text does not slow the keys.

const BLOCK = 30;
const ROW_PIXELS = 40;

class Transcript {
  element = byId("transcript");
  /** The lines that pass the filters, and the place of the current one among them. */
  shown = [];
  place = 0;
  /** The chosen pronoun of the current line, or -1. */
  cursor = -1;
  isEditing = false;
  #blocks = [];
  #rows = new Map();
  #observer = new IntersectionObserver(
    (entries) => {
      for (const { target, isIntersecting } of entries) {
        if (isIntersecting) this.#fill(target.number);
        else this.#empty(target.number);
      }
    },
    { root: this.element, rootMargin: "600px" },
  );

  get line() {
    return this.shown[this.place];
  }

  get row() {
    return this.#rows.get(this.line);
  }

  /** Whether the reviewer can see the current line's words. */
  get isVisible() {
    const [words, frame] = [this.row?.querySelector(".wording"), this.element].map((element) =>
      element?.getBoundingClientRect(),
    );
    return Boolean(words) && words.bottom > frame.top + 12 && words.top < frame.bottom - 12;
  }

  /** The current line stays, if it is among them. */
  show(shown) {
    const place = Math.max(shown.indexOf(this.line), 0);
    Object.assign(this, { shown, place, isEditing: false });
    this.#observer.disconnect();
    this.#rows.clear();
    this.#blocks = Array.from({ length: Math.ceil(shown.length / BLOCK) }, (_, number) => {
      const block = make("div", { number });
      block.style.height = `${Math.min(BLOCK, shown.length - number * BLOCK) * ROW_PIXELS}px`;
      this.#observer.observe(block);
      return block;
    });
    const none = lines.length ? "No line matches these filters." : "There are no lines.";
    byId("lines").replaceChildren(...this.#blocks, shown.length ? "" : make("p", { id: "none" }, none));
    this.select(place);
    this.reveal();
  }

  select(place, cursor) {
    const old = this.line;
    this.place = Math.max(0, Math.min(place, this.shown.length - 1));
    if (!this.line) return;
    this.cursor = cursor ?? this.#firstCursor(this.line);
    const block = Math.floor(this.place / BLOCK);
    this.redraw([old, this.line]);
    for (const near of [block - 1, block, block + 1]) this.#fill(near);
  }

  /** Scrolls as little as shows the current line with a few on either side. */
  reveal() {
    if (!this.row) return;
    const [row, frame] = [this.row, this.element].map((element) => element.getBoundingClientRect());
    const margin = Math.max(0, Math.min((frame.height - row.height) / 2, frame.height / 3));
    if (!this.place && row.bottom - frame.top + this.element.scrollTop < frame.height)
      this.element.scrollTop = 0;
    else if (row.top < frame.top + margin || row.height > frame.height)
      this.element.scrollTop += row.top - frame.top - margin;
    else if (row.bottom > frame.bottom - margin)
      this.element.scrollTop += row.bottom - frame.bottom + margin;
  }

  /** A line that is being retyped is left alone. */
  redraw(changed = [...this.#rows.keys()]) {
    for (const line of new Set(changed)) {
      const old = this.#rows.get(line);
      if (!old || (this.isEditing && old.querySelector("textarea"))) continue;
      if (old.contains(document.activeElement)) this.focus();
      old.replaceWith(this.#draw(line));
    }
  }

  focus() {
    this.element.focus({ preventScroll: true });
  }

  /** The pronouns of a line that retyping has left, as indices. */
  pronounsOf(line) {
    const text = decisions.wording(line);
    return [...line.pronouns.keys()].filter(
      (index) => personOf(line, text, line.pronouns[index]) !== undefined,
    );
  }

  #firstCursor(line) {
    const pronouns = this.pronounsOf(line);
    const starts = line.marks.flatMap(({ starts }) => starts);
    return pronouns.find((n) => starts.includes(line.pronouns[n].start)) ?? pronouns[0] ?? -1;
  }

  #draw(line) {
    const isCurrent = line === this.line;
    if (isCurrent && !this.pronounsOf(line).includes(this.cursor))
      this.cursor = this.#firstCursor(line);
    const row = drawRow(line, isCurrent ? this.cursor : undefined, isCurrent && this.isEditing);
    this.#rows.set(line, row);
    return row;
  }

  #lines(number) {
    return this.shown.slice(number * BLOCK, (number + 1) * BLOCK);
  }

  #fill(number) {
    const block = this.#blocks[number];
    if (!block || block.firstChild) return;
    block.style.height = "";
    this.#lines(number).forEach((line, offset) => {
      const before = this.shown[number * BLOCK + offset - 1];
      if (data.documents.length > 1 && before?.document !== line.document)
        block.append(make("h2", {}, make("bdi", {}, data.documents[line.document])));
      block.append(this.#draw(line));
    });
  }

  #empty(number) {
    const block = this.#blocks[number];
    if (!block?.firstChild || Math.abs(number - Math.floor(this.place / BLOCK)) <= 1) return;
    block.style.height = `${block.offsetHeight}px`;
    block.replaceChildren();
    for (const line of this.#lines(number)) this.#rows.delete(line);
  }
}
