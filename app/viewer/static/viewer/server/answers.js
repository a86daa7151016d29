// The answers behind the page. What the page asks for is sent once; what it no longer asks for is abandoned and
// forgotten, so an old answer has nowhere to appear.

import { pause } from "../timing.js";
import { send } from "./api.js";

export class Answers {
  #entries = new Map();
  #onAnswer;

  constructor(onAnswer) {
    this.#onAnswer = onAnswer;
  }

  /**
   * The result of `build(ask)`. `ask(request)` gives `{ value }`, `{ error }`, or neither while it is under way.
   * A request also has `read(answer)`, and may have a `delay` in milliseconds and a `key` to be known by.
   */
  use(build) {
    const earlier = this.#entries;
    const entries = (this.#entries = new Map());
    const result = build((request) => {
      const key = JSON.stringify([request.path, request.key ?? request.body]);
      if (!entries.has(key)) entries.set(key, earlier.get(key) ?? this.#start(request));
      return entries.get(key);
    });
    for (const [key, entry] of earlier) if (!entries.has(key)) entry.sending.abort();
    return result;
  }

  get pending() {
    return [...this.#entries.values()].some((entry) => !entry.over);
  }

  /** Resolves when nothing is under way, not even what had to wait for another answer. */
  async settled() {
    while (this.pending) await Promise.all([...this.#entries.values()].map((entry) => entry.done));
  }

  /** Let the next `use` send again what failed. */
  forgetFailures() {
    for (const [key, entry] of this.#entries) if (entry.error) this.#entries.delete(key);
  }

  #start(request) {
    const entry = { sending: new AbortController(), over: false };
    entry.done = this.#fill(entry, request, entry.sending.signal);
    return entry;
  }

  async #fill(entry, request, signal) {
    try {
      if (request.delay) await pause(request.delay, signal);
      entry.value = request.read(await send(request, { signal }));
    } catch (error) {
      entry.error = error;
    }
    entry.over = true;
    if (!signal.aborted) this.#onAnswer();
  }
}
