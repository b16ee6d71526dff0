// One proposal, as a word diff among its neighbouring lines.

class Card {
  #texts = [];

  constructor(proposal, decisions, decide) {
    Object.assign(this, { proposal, decisions });
    const { from, to, confidence, outcome, reason, marked, opening } = proposal;
    const button = (decision, label) => {
      const onclick = () => decide(decisions.of(proposal) === decision ? "undecided" : decision);
      const disabled = decision === "accept" && Boolean(marked);
      return make("button", { type: "button", className: decision, disabled, onclick }, label);
    };
    this.buttons = { accept: button("accept", "Accept"), reject: button("reject", "Reject") };
    this.state = make("span", { className: "state" });
    const history = {
      applied: proposal.decision === "reject" ? "Applied, then rejected" : "Applied",
      dropped: proposal.decision === "accept" ? "Dropped, then accepted" : "Dropped",
    }[outcome];
    // Rounded down, so that one just under a threshold does not seem to reach it.
    const rounded = (Math.floor(confidence * 100 + 1e-9) / 100).toFixed(2);
    const place = [make("bdi", {}, proposal.document), " · ", make("bdi", {}, proposal.place)];
    const header = make(
      "header",
      {},
      make("h3", {}, `${from} → ${to}`),
      make("span", {}, "Confidence ", make("b", {}, rounded)),
      make("span", { className: `outcome ${outcome}` }, history),
      reason !== "model" && make("span", {}, inWords(reason)),
      make("span", { className: "place" }, place),
      this.state,
      Object.values(this.buttons),
    );
    const notes = [...proposal.notes];
    if (marked) notes.push("There is no safe wording for this edit, so it can’t be accepted.");
    this.element = make(
      "article",
      { tabIndex: -1, ariaLabel: `${from} to ${to}, ${outcome}, ${proposal.place}` },
      header,
      notes.map((note) => make("p", { className: "note" }, note)),
      opening !== null && this.#row(opening, "opening"),
      proposal.lines.map((line) => this.#row(line, proposal.own.includes(line) ? "own" : "")),
    );
    this.refresh();
  }

  refresh() {
    const decision = this.decisions.of(this.proposal);
    this.element.dataset.decision = decision;
    this.state.textContent =
      { accept: "Use the new wording", reject: "Keep the original" }[decision] ?? "";
    for (const [name, button] of Object.entries(this.buttons))
      button.ariaPressed = name === decision;
    for (const [element, line] of this.#texts) {
      const fresh = make("span", {}, this.#translation(line));
      if (!fresh.isEqualNode(element)) element.replaceChildren(...fresh.childNodes);
    }
  }

  #row(index, kind) {
    const { source, speaker } = data.lines[index];
    const text = make("span");
    this.#texts.push([text, index]);
    return make(
      "div",
      { className: `line ${kind}` },
      make(
        "p",
        {},
        kind === "opening" && make("small", {}, "First line"),
        speaker && make("bdi", { className: "speaker" }, speaker),
        text,
      ),
      make("p", { lang: "ja" }, source),
    );
  }

  /** Its own changes are a diff, and other edits read as they are decided now. */
  #translation(index) {
    const { marked, own } = this.proposal;
    if (marked && own.includes(index)) return [marked[0], make("mark", {}, marked[1]), marked[2]];
    return data.lines[index].text.flatMap((piece) => {
      if (typeof piece === "string") return piece;
      const [before, after, owner] = piece;
      if (data.proposals[owner] !== this.proposal) {
        return this.decisions.applies(data.proposals[owner]) ? after : before;
      }
      return [before && make("del", {}, before), after && make("ins", {}, after)];
    });
  }
}
