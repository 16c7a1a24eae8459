// The game's course: each seat's standing, the agents' values and the key moments. It is the scrubber.

const MARKERS = {
  moment: { label: "event", outline: "m-3 0a3 3 0 1 0 6 0a3 3 0 1 0-6 0" },
  turning: { label: "turning point", outline: "m0-6l5 6l-5 6l-5-6z" },
  disagreement: { label: "disagreement", outline: "m0-6l5 11h-10z" },
};
const marker = (kind, x, y) => shape("path", { class: kind, d: `M${x} ${y}${MARKERS[kind].outline}` });

class Chart {
  constructor(onPick) {
    this.box = byId("chart");
    const pick = ({ clientX }) => onPick(this.nearest(clientX - this.box.getBoundingClientRect().left));
    this.box.onpointerdown = (event) => {
      this.box.setPointerCapture(event.pointerId);
      pick(event);
    };
    this.box.onpointermove = (event) => this.box.hasPointerCapture(event.pointerId) && pick(event);
    new ResizeObserver(() => this.view && this.draw()).observe(this.box);
  }

  load(game, view, disagreements) {
    Object.assign(this, { game, view, at: 0 });
    this.marks = [
      ...view.moments.map(({ frame, line }) => [line == null ? "turning" : "moment", frame]),
      ...disagreements.map(({ frame }) => ["disagreement", frame]),
    ];
    const kinds = Object.keys(MARKERS).filter((kind) => this.marks.some(([each]) => each === kind));
    fill(byId("legend"), kinds.map((kind) => element("span", {}, shape("svg", {}, marker(kind, 6, 7)), MARKERS[kind].label)));
    // The axis is the turn, so that a moment has one place from every point of view.
    const firstOfTurn = new Map(), inTurn = new Map();
    view.frames.forEach(({ turn }, index) => {
      if (!firstOfTurn.has(turn)) firstOfTurn.set(turn, index);
      inTurn.set(turn, index + 1 - firstOfTurn.get(turn));
    });
    this.times = view.frames.map(({ turn }, index) => turn + (index - firstOfTurn.get(turn)) / inTurn.get(turn));
    this.strips = [
      { label: game.measure, isStepped: true, weight: 3, of: (frame, seat) => frame.standing[seat] },
      {
        label: "Value",
        note: "not a win chance",
        weight: 2,
        of: (frame, seat) => (frame.seat === seat && !game.isPlayed ? frame.figures?.value ?? frame.review?.value : null),
      },
    ].map((strip) => ({ ...strip, lines: this.lines(strip.of) })).filter(({ lines }) => lines.length);
    this.box.dataset.strips = this.strips.length;
    this.draw();
  }

  /** For each seat that has any, its points as [frame, number]. */
  lines(numberOf) {
    const pointsOf = (seat) =>
      this.view.frames.map((frame, index) => [index, numberOf(frame, seat)]).filter(([, number]) => number != null);
    return this.game.seats.map((_, seat) => ({ seat, points: pointsOf(seat) })).filter(({ points }) => points.length);
  }

  x(frame) {
    const first = this.times[0], span = Math.max(this.times.at(-1) - first, 1);
    return this.left + ((this.times[frame] - first) / span) * (this.right - this.left);
  }

  nearest(x) {
    const distance = (frame) => Math.abs(this.x(frame) - x);
    return this.times.reduce((best, _, frame) => (distance(frame) < distance(best) ? frame : best), 0);
  }

  draw() {
    const { clientWidth: width, clientHeight: height } = this.box, railY = height - 8;
    // Labels go beside the strips where there is room, and else above them.
    this.isWide = width >= 700;
    [this.left, this.right] = [this.isWide ? 140 : 30, width - 10];
    const share = (railY - 6) / this.strips.reduce((sum, { weight }) => sum + weight, 0);
    this.cursor = shape("path", { class: "cursor", d: `M0 2V${height}` });
    fill(
      this.box,
      shape(
        "svg",
        { width, height, "aria-hidden": "true" },
        this.strips.map((strip, index) => this.strip(strip, index && this.strips[0].weight * share, strip.weight * share)),
        shape("path", { class: "axis", d: `M${this.left} ${railY}H${this.right}` }),
        this.marks.map(([kind, frame]) => marker(kind, this.x(frame), railY)),
        this.cursor,
      ),
    );
    this.point(this.at);
  }

  strip({ label, note, isStepped, lines }, top, height) {
    const numbers = lines.flatMap(({ points }) => points.map(([, number]) => number));
    const unit = isStepped ? 1 : 10;
    const low = Math.floor(numbers.reduce((a, b) => Math.min(a, b), 0) * unit) / unit;
    const high = Math.ceil(numbers.reduce((a, b) => Math.max(a, b), low + 1 / unit) * unit) / unit;
    const y = (number) => top + height - 6 - ((number - low) / (high - low)) * (height - (this.isWide ? 16 : 25));
    const path = ({ seat, points }, index) => {
      // Equal standings are common, so each seat's line is set off a little.
      const offset = isStepped ? (index - (lines.length - 1) / 2) * Math.min(2, 7 / lines.length) : 0;
      const steps = points.map(([frame, number], place) => {
        const across = this.x(frame).toFixed(1), down = (y(number) + offset).toFixed(1);
        return place === 0 ? `M${across} ${down}h0` : isStepped ? `H${across}V${down}` : `L${across} ${down}`;
      });
      const isFaint = this.view.seat !== null && this.view.seat !== seat;
      const classes = `line ${isStepped ? "standing" : "value"} ${isFaint ? "faint" : ""}`;
      return shape("path", { class: classes, stroke: this.game.seats[seat].pawn[0], d: steps.join("") });
    };
    return [
      shape(
        "text",
        this.isWide ? { x: 2, y: top + height / 2 + (note ? -2 : 5) } : { x: this.left, y: top + 12 },
        shape("tspan", { class: "strip-label" }, label),
        note && shape("tspan", this.isWide ? { x: 2, dy: 14 } : { dx: 6 }, note),
      ),
      [low, high].map((number) => [
        shape("path", { class: "rule", d: `M${this.left} ${y(number)}H${this.right}` }),
        shape("text", { class: "tick", x: this.left - 5, y: y(number) + 4 }, `${number}`),
      ]),
      lines.map(path),
    ];
  }

  point(frame) {
    this.at = frame;
    this.cursor.setAttribute("transform", `translate(${this.x(frame)})`);
    this.box.setAttribute("aria-valuemax", this.times.length);
    this.box.setAttribute("aria-valuenow", frame + 1);
    this.box.setAttribute("aria-valuetext", byId("place").textContent);
  }
}

