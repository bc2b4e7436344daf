// Work of which only the latest run counts, and whose failure is shown in its panel.

export function showProblem(panel, message) {
  panel.querySelector(".problem").textContent = message;
}

export function whenAborted(signal, close) {
  if (signal.aborted) close();
  else signal.addEventListener("abort", close);
}

export class Task {
  #controller = null;

  /** `showRunning(running)` is told whenever the task starts or ends. */
  constructor(panel, showRunning = () => {}) {
    this.panel = panel;
    this.showRunning = showRunning;
  }

  get running() {
    return this.#controller !== null;
  }

  /** Runs work that the user asked for, which clears the last problem. */
  run(work) {
    showProblem(this.panel, "");
    return this.runInBackground(work);
  }

  /** Runs `work(signal)`. The signal aborts when the run is stopped, replaced or over. */
  async runInBackground(work) {
    this.stop();
    const controller = (this.#controller = new AbortController());
    this.showRunning(true);
    try {
      await work(controller.signal);
    } catch (error) {
      if (!controller.signal.aborted) showProblem(this.panel, error.message);
    }
    if (this.#controller === controller) this.stop();
  }

  stop() {
    if (!this.running) return;
    this.#controller.abort();
    this.#controller = null;
    this.showRunning(false);
  }
}
