// Keeps the place in the game and the point of view, and shows them in every panel.

class Viewer {
  /** `take(action, event)` makes the game's pending decision, on a page that can. */
  constructor({ take = null, onMove = () => {}, keys = {} }) {
    Object.assign(this, { take, onMove });
    this.chart = new Chart((frame) => this.go(frame));
    this.keys = {
      ArrowLeft: () => this.go(this.at - 1),
      ArrowRight: () => this.go(this.at + 1),
      PageUp: () => this.go(this.at - 10),
      PageDown: () => this.go(this.at + 10),
      Home: () => this.go(0),
      End: () => this.go(Infinity),
      n: () => this.skip(this.view.moments, 1),
      p: () => this.skip(this.view.moments, -1),
      d: ({ shiftKey }) => this.nextMistake(shiftKey ? -1 : 1),
      v: () => this.lookAs(this.game.views[(this.game.views.indexOf(this.view) + 1) % this.game.views.length]),
      ...keys,
    };
    addEventListener("keydown", (event) => this.press(event));
    byId("back").onclick = this.keys.ArrowLeft;
    byId("forward").onclick = this.keys.ArrowRight;
    byId("previous-moment").onclick = this.keys.p;
    byId("next-moment").onclick = this.keys.n;
    byId("viewer").onchange = ({ target }) => this.lookAs(this.game.views[target.selectedIndex]);
    openTab(tabs.find((tab) => tab.offsetParent));
  }

  press(event) {
    const act = this.keys[event.key] ?? this.keys[event.key.toLowerCase()];
    const isOwnKey = /^(Page|Home|End)/.test(event.key) && event.target.closest("#log:focus-visible");
    if (!act || !this.game || isOwnKey || document.querySelector("dialog[open]")) return;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    act(event);
  }

  load(game, viewName, step) {
    this.game = game;
    const [first] = game.views, isOneSeats = first.seat !== null && !game.isPlayed;
    byId("title").textContent = isOneSeats ? `${game.title}, as ${first.name} saw it` : game.title;
    document.title = [byId("title").textContent, game.file].filter(Boolean).join(": ");
    byId("subtitle").textContent = game.table;
    const followed = byId("followed"), wasFollowed = followed.value;
    fill(followed, new Option("All seats", ""), game.seats.map(({ name }, seat) => new Option(name, seat)));
    followed.value = wasFollowed;
    byId("viewpoint").hidden = game.views.length < 2;
    byId("review-tab").hidden = !game.reviewer || game.isPlayed;
    const label = ({ name, seat }) => (seat === null ? "Everything" : name);
    fill(byId("viewer"), game.views.map((view) => new Option(label(view), view.name)));
    showRules(game);
    this.lookAs(game.views.find(({ name }) => name === viewName) ?? game.views[0], step);
  }

  /** A seat shows its last decision up to `step`. The step is kept, so going back loses nothing. */
  lookAs(view, step = this.step) {
    const { game } = this, jump = (entry) => this.go(entry.frame, entry);
    this.view = view;
    byId("viewer").value = view.name;
    listMoments(game, view, jump);
    if (game.reviewer) listMistakes(game, view, jump);
    this.chart.load(game, view);
    this.step = Math.max(0, Math.min(step, game.views[0].frames.at(-1).step));
    this.show(Math.max(0, view.frames.findLastIndex((frame) => frame.step <= this.step)));
  }

  go(frame, moment) {
    const at = Math.max(0, Math.min(frame, this.view.frames.length - 1));
    this.step = this.view.frames[at].step;
    this.show(at, moment);
  }

  skip(entries, direction) {
    const ahead = entries.filter(({ frame }) => (frame - this.at) * direction > 0);
    const [nearest] = ahead.toSorted((a, b) => (a.frame - b.frame) * direction);
    if (nearest) this.go(nearest.frame, nearest);
  }

  /** Goes down the review's list, which has the costliest mistake first. */
  nextMistake(direction) {
    const { mistakes } = this.view, index = mistakes.findIndex(({ frame }) => frame === this.at);
    const next = index < 0 ? mistakes.at(direction > 0 ? 0 : -1) : mistakes[index + direction];
    if (next) this.go(next.frame);
  }

  show(at, moment) {
    this.at = at;
    const { game, view } = this, frame = view.frames[at], focused = document.activeElement;
    this.frame = frame;
    const isPending = at === view.frames.length - 1 && !game.isOver;
    this.options = optionsOf(game, frame, isPending ? this.take : null);
    const elsewhere = frame.step === this.step ? "" : `, ${view.name}'s ${frame.step < this.step ? "latest" : "first"}`;
    const decisions = view.frames.length - Number(game.isOver);
    const which = at < decisions ? `decision ${at + 1} of ${decisions}${elsewhere}` : "the end";
    byId("place").textContent = `Turn ${frame.turn}, ${which}`;
    showTable(this);
    showDecision(this, moment);
    showLog(game, view, at, moment?.line);
    markJumps(at);
    this.onMove(this);
    reveal(byId("choices"), byId("choices").querySelector(".taken"));
    scrollHistory();
    scrollNews();
    this.chart.point(at);
    if (!focused.isConnected) byId("question").focus({ preventScroll: true });
    const news = view.log.slice(view.frames[at - 1]?.told ?? 0, frame.told);
    const played = frame.taken != null && `${game.seats[frame.seat].name} chooses: ${this.options[frame.taken].text}`;
    const hint = game.isPlayed && frame.review && byId("remarks").textContent;
    byId("announcer").textContent = hint || [...news, byId("question").textContent, played || ""].join(" ");
  }
}
