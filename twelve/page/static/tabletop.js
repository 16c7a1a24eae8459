// The table. The zones and tiles come from envs/render/tabletop.py, so nothing here knows a game.

const SPOKEN_MARKS = { held: "in hand", dead: "dead", reachable: "in reach", turn: "has the turn" };

function chipElement(game, [name, label, mark, tone]) {
  return element(
    "span",
    { class: `chip ${mark} ${name ? "" : "plain"}`, "--tone": game.tones[tone], ...explained(game, name) },
    label,
    SPOKEN_MARKS[mark] && unseen(` (${SPOKEN_MARKS[mark]})`),
  );
}

/** `options` are the decision's choices, each with `take` if a click may make it. */
function tileElement(game, tile, options) {
  const option = options.find(({ action }) => tile.actions?.includes(action));
  const seat = game.seats[tile.seat];
  const classes = ["tile", tile.mark, option && "legal", option?.isTaken && "taken", option?.isAdvised && "advised"];
  return element(
    "li",
    {
      class: classes.filter(Boolean).join(" "),
      "--tone": seat?.pawn[0] ?? game.tones[tile.tone],
      ...explained(game, tile.name),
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
    tile.rows?.map((number) => game.pieces[number]).map(([label, chips]) =>
      element(
        "div",
        { class: "row" },
        label && element("span", { class: "label" }, label),
        chips.map((chip) => chipElement(game, chip)),
      ),
    ),
    tile.pawns &&
      element("div", { class: "pawns" }, tile.pawns.map((each) => pawn(game, each, game.seats[each].name))),
    option?.take &&
      element("button", { class: "cover", "aria-label": option.text, "data-action": option.action, onclick: option.take }),
  );
}

function zoneElement(game, zone, options) {
  const tiles = (numbers) => numbers.map((number) => tileElement(game, game.pieces[number], options));
  return element(
    "div",
    { class: `zone ${zone.shape}` },
    element("h2", {}, zone.title),
    element(
      "ul",
      { class: "tiles", "data-count": zone.tiles.length },
      tiles(zone.tiles),
      zone.inside.length && element("li", { class: "inside" }, element("ul", {}, tiles(zone.inside))),
      !zone.tiles.length && element("li", { class: "empty" }, "None"),
    ),
  );
}

function showTable(game, frame, options) {
  const zones = frame.zones.map((number) => game.pieces[number]);
  const drawn = (isWanted) => zones.filter(isWanted).map((zone) => zoneElement(game, zone, options));
  const isBoard = ({ shape }) => shape === "ring" || shape === "grid";
  const isSeats = ({ shape }) => shape === "seats";
  explain(null);
  byId("table").className = zones.some(({ shape }) => shape === "ring") ? "has-ring" : "";
  fill(
    byId("table"),
    drawn(isBoard),
    element("div", { class: "beside" }, drawn((zone) => !isBoard(zone) && !isSeats(zone))),
  );
  fill(byId("seats"), drawn(isSeats));
}

