// Saving and loading decisions files.

function fileName() {
  // Each save has a second of its own, so the browser never renames one.
  settings.update((state) => (state.savedAt = Math.max(Date.now(), state.savedAt + 1000)));
  const local = new Date(settings.value.savedAt - new Date().getTimezoneOffset() * 60_000);
  const time = local.toISOString().slice(0, 19).replace(/[-:]/g, "").replace("T", "-");
  // The underscore lets the file lie in a run folder.
  return `_decisions-${time}.json`;
}

function copyButton(label, text) {
  const onclick = async ({ currentTarget }) => {
    try {
      await navigator.clipboard.writeText(text);
      currentTarget.textContent = "Copied";
    } catch {
      currentTarget.textContent = "The browser refused to copy";
    }
  };
  return make("button", { type: "button", onclick }, label);
}

/** A page is never told whether a download went through, so this never says that it did. */
function save() {
  const download = fileName();
  const loaded = new Set(decisions.pending.map(({ from }) => from).filter(Boolean));
  const text = decisions.file(byId("name").value.trim());
  const href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  make("a", { href, download }).click();
  const plain = (name) => /^[\w .()-]+$/.test(name) && !name.startsWith("-");
  const names = [...loaded].filter(plain).map((name) => (/[ (]/.test(name) ? `"${name}"` : name));
  const command = [data.command, ...names, download].join(" --decisions ");
  tell(
    make(
      "p",
      {},
      "Look for ",
      make("b", {}, download),
      " among your downloads. To apply it, run this in a terminal, then reload the page:",
    ),
    make("code", {}, command),
    make(
      "div",
      { className: "row" },
      copyButton("Copy the command", command),
      make("span", { className: "faint" }, "No download? Make a file of that name from:"),
      copyButton("Copy the decisions", text),
    ),
  );
}

async function load() {
  const input = byId("decisions-file");
  const [file] = input.files;
  if (!file) return;
  try {
    const { taken, replaced, older, missing } = decisions.load(await file.text(), file.name);
    tell(
      `Loaded ${counted(taken, "decision")} from ${file.name}. They stay in that file, so apply it too.`,
      replaced && ` That replaced ${number(replaced)} older, which Undo brings back.`,
      older && ` Left out ${number(older)} that were here already, or have a newer one.`,
      missing && ` Left out ${number(missing)} on lines that have changed or are not on this page.`,
    );
  } catch (error) {
    tell(`Nothing was loaded: ${file.name} ${error.message}.`);
  }
  input.value = "";
  transcript.focus();
}
