// Plays one recording. It opens at the selected moment; playing moves neither that nor the address.

import { clamp, fill, h } from "./dom.js";
import { Screen } from "./screen.js";

const LONGEST_PAUSE = 2;

export class Player {
  #frame;

  // A frame starts with its seconds on the run's clock. A view that is drawn from events has no columns.
  constructor(name, { caption, columns, frames }) {
    this.chunks = frames.map((data) => ({ time: data[0], data }));
    this.length = this.chunks.at(-1)?.time ?? 0;
    this.glass = h("pre.terminal.scroll", { tabindex: 0, "aria-label": `${name}: ${caption}` });
    this.glass.classList.toggle("grid", Boolean(columns));
    this.glass.style.setProperty("--columns", columns);
    this.button = h("button", { onclick: () => (this.#frame ? this.#pause() : this.#play()) }, "Play");
    const oninput = () => this.jump(this.slider.value * this.length);
    this.slider = h("input", { type: "range", max: 1, step: 0.002, "aria-label": "Place in the recording", oninput });
    this.clock = h("span.muted");
    const toolbar = h("div.toolbar", this.button, this.slider, this.clock);
    this.node = h("div.column.player", toolbar, h("p.caption.muted", `${name}: ${caption}`), this.glass);
  }

  jump(time) {
    this.#pause();
    this.#seek(time);
  }

  #seek(time) {
    time = clamp(time, 0, this.length);
    if (!this.screen || time < this.time) [this.screen, this.next] = [new Screen(), 0];
    const before = this.next;
    for (; this.chunks[this.next]?.time <= time; this.next++) this.screen.show(this.chunks[this.next].data);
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
