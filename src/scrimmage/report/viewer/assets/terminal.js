// Plays one asciicast recording. It opens at the selected moment; playing moves neither that nor the address.

import { jsonLines } from "./data.js";
import { clamp, fill, h } from "./dom.js";
import { Screen } from "./screen.js";

const LONGEST_PAUSE = 2;

export class Player {
  #frame;

  constructor(run, name, text) {
    const [header, ...lines] = jsonLines(text);
    const size = [header?.term?.cols ?? header?.width ?? 120, header?.term?.rows ?? header?.height ?? 40];
    this.size = size.map((cells) => clamp(Number(cells) || 80, 1, 1000));
    let time = 0;
    const timed = lines.filter(Array.isArray).map(([t, kind, data]) => ({ time: (time = header.version === 3 ? time + t : t), kind, data }));
    this.chunks = timed.filter((chunk) => chunk.kind === "o");
    this.length = this.chunks.at(-1)?.time ?? 0;
    this.began = run.events.find((event) => event.type === "process.started" && [event.agent, event.data.name].includes(name))?.t ?? 0;
    this.glass = h("pre.terminal.scroll", { tabindex: 0, "aria-label": `Terminal of ${name}` });
    this.button = h("button", { onclick: () => (this.#frame ? this.#pause() : this.#play()) }, "Play");
    const oninput = () => this.jump(this.slider.value * this.length);
    this.slider = h("input", { type: "range", max: 1, step: 0.002, "aria-label": "Place in the recording", oninput });
    this.clock = h("span.muted");
    this.node = h("div.column", h("div.toolbar", this.button, this.slider, this.clock), this.glass);
  }

  jump(time) {
    this.#pause();
    this.#seek(time);
  }

  #seek(time) {
    time = clamp(time, 0, this.length);
    if (!this.screen || time < this.time) [this.screen, this.next] = [new Screen(...this.size), 0];
    const before = this.next;
    for (; this.chunks[this.next]?.time <= time; this.next++) this.screen.write(this.chunks[this.next].data);
    this.time = time;
    this.slider.value = this.length ? time / this.length : 1;
    this.clock.textContent = `${time.toFixed(2)} / ${this.length.toFixed(2)} s`;
    if (this.next !== before || !before) {
      fill(this.glass, this.screen.draw());
      this.glass.scrollTop = this.glass.scrollHeight;
    }
  }

  #play() {
    if (this.time >= this.length) this.#seek(0);
    this.button.textContent = "Pause";
    let last = performance.now();
    const advance = () => {
      const now = performance.now();
      this.#seek(Math.max(this.time + (now - last) / 1000, (this.chunks[this.next]?.time ?? 0) - LONGEST_PAUSE));
      last = now;
      if (this.time < this.length && this.node.isConnected) this.#frame = requestAnimationFrame(advance);
      else this.#pause();
    };
    this.#frame = requestAnimationFrame(advance);
  }

  #pause() {
    cancelAnimationFrame(this.#frame);
    this.#frame = null;
    this.button.textContent = "Play";
  }
}
