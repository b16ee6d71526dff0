// Plays the current line from a video on the reviewer's own computer. Each document has its own.

const LEAD_SECONDS = 0.2;

class Player {
  #video = byId("video");
  #files = new Map();
  #document;
  // When to pause, while one line is being played.
  #until = null;

  constructor() {
    const input = byId("video-file");
    input.addEventListener("change", () => {
      if (input.files[0] && transcript.line) this.#open(input.files[0]);
      input.value = "";
    });
    this.#video.addEventListener("error", () => {
      const { name } = this.#files.get(this.#document);
      this.close();
      tell(`This browser can’t play ${name}. MP4 with H.264, or WebM, works in most.`);
    });
    this.#video.addEventListener("play", () => this.#watch());
    this.#video.addEventListener("timeupdate", () => this.#tick());
    this.#video.addEventListener("pause", () => this.#video.paused && (this.#until = null));
    byId("play").addEventListener("click", () => this.play());
    byId("close-video").addEventListener("click", () => this.close());
    byId("open-video").hidden = !lines.some(({ cues }) => cues);
  }

  choose() {
    if (transcript.line?.cues) byId("video-file").click();
  }

  close() {
    this.#files.delete(this.#document);
    this.#load(undefined);
  }

  /** Shows where the current line begins. */
  follow() {
    const { line } = transcript;
    if (!line?.cues) return;
    if (line.document !== this.#document) this.#load(line.document);
    if (byId("player").hidden) return;
    if (byId("follow").checked) return this.#playLine();
    this.#video.pause();
    this.#video.currentTime = Math.max(line.cues[0][1] / 1000, 0);
  }

  play() {
    if (byId("player").hidden) tell(transcript.line?.cues && "Press v to open the video first.");
    else if (this.#video.paused) this.#playLine();
    else this.#video.pause();
  }

  /** Writes what will be delivered over the picture. */
  caption() {
    if (byId("player").hidden) return;
    const now = this.#video.currentTime * 1000 + 1;
    const isOn = ([, start, end]) => start <= now && now < end;
    const said = lines
      .filter((line) => line.document === this.#document && line.cues.some(isOn))
      .flatMap((line) => cuesOf(line, decisions.wording(line)).filter((_, n) => isOn(line.cues[n])));
    byId("caption").textContent = said.join("\n");
  }

  #open(file) {
    this.#files.set(transcript.line.document, file);
    this.#load(transcript.line.document);
    this.follow();
    transcript.focus();
    tell();
  }

  #load(document) {
    const file = this.#files.get(document);
    this.#document = document;
    URL.revokeObjectURL(this.#video.src);
    if (file) this.#video.src = URL.createObjectURL(file);
    else this.#video.removeAttribute("src");
    this.#video.load();
    if (byId("player").hidden === !file) return;
    byId("player").hidden = !file;
    transcript.reveal();
  }

  #playLine() {
    const cues = transcript.line?.cues;
    if (!cues) return;
    this.#video.currentTime = Math.max(cues[0][1] / 1000 - LEAD_SECONDS, 0);
    this.#until = Math.max(...cues.map(([, , end]) => end)) / 1000;
    // It is refused when the next key interrupts it.
    this.#video.play().catch(() => {});
  }

  /** `timeupdate` alone comes too seldom to stop at the end of a cue. */
  #watch() {
    this.#tick();
    if (!this.#video.paused) setTimeout(() => this.#watch(), 50);
  }

  #tick() {
    if (this.#until !== null && this.#video.currentTime >= this.#until - 0.05) this.#video.pause();
    this.caption();
  }
}
