// The chart of each seat's standing, its chance of winning and the key moments. Dragging it moves through the game.

const MARKERS = {
  moment: { label: "key moment", outline: "m-3 0a3 3 0 1 0 6 0a3 3 0 1 0-6 0" },
  turning: { label: "turning point", outline: "m0-6l5 6l-5 6l-5-6z" },
  mistake: { label: "mistake", outline: "m0-6l5 11h-10z" },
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
    byId("followed").onchange = () => {
      const { at } = this;
      this.load(this.game, this.view);
      this.point(at);
    };
    new ResizeObserver(() => this.view && this.draw()).observe(this.box);
  }

  load(game, view) {
    Object.assign(this, { game, view, at: 0 });
    const { value } = byId("followed");
    this.isFollowed = (seat) => value === "" || seat === Number(value);
    // The axis is the turn, so that a moment has one place from every point of view.
    const firstOfTurn = new Map(), inTurn = new Map();
    view.frames.forEach(({ turn }, index) => {
      if (!firstOfTurn.has(turn)) firstOfTurn.set(turn, index);
      inTurn.set(turn, index + 1 - firstOfTurn.get(turn));
    });
    this.times = view.frames.map(({ turn }, index) => turn + (index - firstOfTurn.get(turn)) / inTurn.get(turn));
    // An event stays within its own turn, however much later the next decision comes.
    const timeOf = ({ turn, frame }) => Math.min(this.times[frame], turn + 0.99);
    [this.start, this.end] = [view.standings[0].turn, this.times.at(-1)];

    this.marks = [
      ...view.moments.map((moment) => [moment.line == null ? "turning" : "moment", timeOf(moment)]),
      ...view.mistakes.filter(({ frame }) => this.isFollowed(view.frames[frame].seat)).map(({ frame }) => ["mistake", this.times[frame]]),
    ];
    const kinds = Object.keys(MARKERS).filter((kind) => this.marks.some(([each]) => each === kind));
    fill(byId("legend"), kinds.map((kind) => element("span", {}, shape("svg", {}, marker(kind, 6, 7)), MARKERS[kind].label)));

    const standingsOf = (seat) => [
      ...view.standings.map((each, index) => [index ? timeOf(each) : this.start, each.bySeat[seat]]),
      [this.end, view.standings.at(-1).bySeat[seat]],
    ];
    const chancesOf = (seat) =>
      view.frames.flatMap((frame, index) => (frame.seat === seat && frame.chance != null ? [[this.times[index], 100 * frame.chance]] : []));
    this.strips = [
      { label: game.measure, isStepped: true, lines: this.lines(standingsOf) },
      { label: "Chance of winning", note: game.chanceNotice ? "in %, may be far off" : "in %, as each seat knew", most: 100, lines: this.lines(chancesOf) },
    ].filter(({ lines }) => lines.length);
    this.box.style.setProperty("--strips", this.strips.length);
    this.draw();
  }

  /** For each seat that has any, its points as [time, number]. A null is a gap in the line. */
  lines(pointsOf) {
    const all = this.game.seats.map((_, seat) => ({ seat, points: pointsOf(seat) }));
    return all.filter(({ seat, points }) => this.isFollowed(seat) && points.some(([, number]) => number != null));
  }

  x(time) {
    return this.left + ((time - this.start) / Math.max(this.end - this.start, 1)) * (this.right - this.left);
  }

  nearest(x) {
    const distance = (frame) => Math.abs(this.x(this.times[frame]) - x);
    return this.times.reduce((best, _, frame) => (distance(frame) < distance(best) ? frame : best), 0);
  }

  draw() {
    const { clientWidth: width, clientHeight: height } = this.box, railY = height - 20;
    // Labels go beside the strips where there is room, and else above them.
    this.isWide = width >= 700;
    [this.left, this.right] = [this.isWide ? 170 : 34, width - 10];
    const share = (railY - 4) / this.strips.length, shown = share > 20 ? this.strips : [];
    this.cursor = shape("path", { class: "cursor", d: `M0 2V${railY + 6}` });
    fill(
      this.box,
      shape(
        "svg",
        { width, height, "aria-hidden": "true" },
        shown.map((strip, index) => this.strip(strip, index * share, share)),
        shape("path", { class: "axis", d: `M${this.left} ${railY}H${this.right}` }),
        this.turnLabels(height - 2),
        this.marks.map(([kind, time]) => marker(kind, this.x(time), railY)),
        this.cursor,
      ),
    );
    this.point(this.at);
  }

  turnLabels(y) {
    const leastGap = (Math.max(this.end - this.start, 1) * 90) / Math.max(this.right - this.left, 90);
    const size = 10 ** Math.floor(Math.log10(Math.max(leastGap, 1)));
    const gap = size * [1, 2, 5, 10].find((factor) => factor * size >= leastGap), labels = [];
    for (let turn = Math.ceil(this.start / gap) * gap; turn <= this.end && this.x(turn) < this.right - 24; turn += gap) {
      labels.push(shape("text", { class: "turn-label", x: this.x(turn), y }, `Turn ${turn}`));
    }
    return labels;
  }

  strip({ label, note, isStepped, most = 1, lines }, top, height) {
    const numbers = lines.flatMap(({ points }) => points.map(([, number]) => number ?? 0));
    const low = 0, high = numbers.reduce((a, b) => Math.max(a, b), most);
    const y = (number) => top + height - 6 - ((number - low) / (high - low)) * (height - (this.isWide ? 14 : 23));
    const path = ({ seat, points }, index) => {
      // Equal standings are common, so each seat's line is set off a little.
      const offset = isStepped ? (index - (lines.length - 1) / 2) * Math.min(2, 6 / lines.length) : 0;
      const steps = points.map(([time, number], place) => {
        const across = this.x(time).toFixed(1), down = (y(number) + offset).toFixed(1);
        if (points[place - 1]?.[1] == null) return number == null ? "" : `M${across} ${down}h0`;
        return number == null ? `H${across}` : isStepped ? `H${across}V${down}` : `L${across} ${down}`;
      });
      const isFaint = lines.length > 1 && this.view.seat !== null && this.view.seat !== seat;
      const kind = classes("line", isStepped ? "standing" : "value", isFaint && "faint");
      return shape("path", { class: kind, stroke: this.game.seats[seat].pawn[0], d: steps.join("") });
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
    this.cursor.setAttribute("transform", `translate(${this.x(this.times[frame])})`);
    this.box.setAttribute("aria-valuemax", this.times.length);
    this.box.setAttribute("aria-valuenow", frame + 1);
    this.box.setAttribute("aria-valuetext", byId("place").textContent);
  }
}

