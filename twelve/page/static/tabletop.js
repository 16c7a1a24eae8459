// The table. The zones and tiles come from envs/render/tabletop.py, so nothing here knows a game.

const SPOKEN_MARKS = { held: "in hand", dead: "dead", reachable: "in reach", turn: "has the turn", needed: "needed for a Labor" };

function chipElement(game, [name, label, mark, tone]) {
  return element(
    "span",
    { class: classes("chip", mark, !name && "plain"), "--tone": game.tones[tone], ...explained(game, name) },
    label,
    SPOKEN_MARKS[mark] && unseen(` (${SPOKEN_MARKS[mark]})`),
  );
}

/** A row with cells is drawn as cells under its zone's columns. Only a screen reader gets the plain row. */
function rowElement(game, [label, chips, cells]) {
  return element(
    "div",
    { class: cells.length ? "unseen" : "row" },
    label && element("span", { class: "label" }, label),
    chips.map((chip) => chipElement(game, chip)),
  );
}

function tallyElement(game, columns, rows) {
  const entries = (index) =>
    rows.map(([, , cells, tone]) => cells[index] && element("span", { "--tone": game.tones[tone] }, cells[index]));
  const cell = ([, , mark], index) => element("span", { class: mark }, entries(index));
  return element("div", { class: "tally", "aria-hidden": "true" }, columns.map(cell));
}

/** Clicking a piece explains it and makes no move. With a mouse, the piece also gets a button for the move. */
function tileElement({ game, view, frame, options }, tile, columns = []) {
  const option = options.find(({ action }) => tile.actions?.includes(action));
  const seat = game.seats[tile.seat], rows = (tile.rows ?? []).map((number) => game.pieces[number]);
  const isOwn = tile.pawns?.includes(view.seat ?? frame.seat);
  return element(
    "li",
    {
      class: classes("tile", tile.mark, isOwn && "mine", option && "legal", option?.isTaken && "taken", option?.isAdvised && "advised"),
      "--tone": seat?.pawn[0] ?? game.tones[tile.tone],
      "data-choice": option?.index,
      ...explained(game, tile.name, tile.mark === "needed" ? " The star says that a revealed Labor needs it." : ""),
    },
    element(
      "div",
      { class: "head" },
      seat && pawn(game, tile.seat),
      element("b", {}, tile.title),
      seat?.agent && element("span", { class: "agent" }, seat.agent),
      tile.note && element("span", { class: "note" }, tile.note),
      tile.badge && element("span", { class: "badge" }, tile.badge),
      tile.mark !== "dead" && SPOKEN_MARKS[tile.mark] && unseen(SPOKEN_MARKS[tile.mark]),
    ),
    rows.map((row) => rowElement(game, row)),
    columns.length && tallyElement(game, columns, rows),
    tile.pawns &&
      element("div", { class: "pawns" }, tile.pawns.map((each) => pawn(game, each, game.seats[each].name))),
    option?.plays &&
      element("button", { class: "shortcut", tabindex: -1, "aria-hidden": "true", ...option.plays }, option.gist.split(" ")[0]),
  );
}

function zoneElement(viewer, { shape, title, tiles, inside, columns, legend }) {
  const drawn = (numbers) => numbers.map((number) => tileElement(viewer, viewer.game.pieces[number], columns));
  const names = columns.map(([, label, mark]) => element("span", { class: mark }, label));
  return element(
    "div",
    { class: classes("zone", shape, columns.length && "tallied") },
    element("h2", {}, viewer.game.isPlayed ? title.replace(`Hand of ${viewer.view.name}`, "Your hand") : title, legend && element("span", { class: "note" }, legend)),
    columns.length && element("div", { class: "tally columns", "aria-hidden": "true" }, names),
    element(
      "ul",
      { class: "tiles" },
      drawn(tiles),
      inside.length && element("li", { class: "inside" }, element("ul", {}, drawn(inside))),
      !tiles.length && element("li", { class: "empty" }, "None"),
    ),
  );
}

function showTable(viewer) {
  const zones = viewer.frame.zones.map((number) => viewer.game.pieces[number]);
  const drawn = (...shapes) => zones.filter(({ shape }) => shapes.includes(shape)).map((zone) => zoneElement(viewer, zone));
  explain(null);
  const goals = zones.find(({ shape }) => shape === "list");
  byId("goals-tab").hidden = !goals;
  byId("goals-tab").textContent = goals?.title.split(":")[0];
  byId("board").style.setProperty("--seats", viewer.game.seats.length);
  fill(byId("table"), drawn("ring", "grid", "list", "piles"));
  fill(byId("seats"), drawn("seats"));
  fill(byId("hand"), drawn("cards"));
}
