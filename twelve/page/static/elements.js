// Building elements. Strings always become text nodes, so no name can turn into markup.

const byId = (id) => document.getElementById(id);
const classes = (...names) => names.filter(Boolean).join(" ");
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

function filledIn(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) node.style.setProperty(name, value ?? "");
    else if (value != null && value !== false) node.setAttribute(name, value);
  }
  return fill(node, ...children);
}

/** Replace a node's children. Lists are flattened, and what is false or empty is left out. */
function fill(node, ...children) {
  node.replaceChildren();
  for (const child of children.flat(Infinity)) if (child) node.append(child);
  return node;
}

const element = (tag, attributes = {}, ...children) =>
  filledIn(document.createElement(tag), attributes, children);

const shape = (tag, attributes = {}, ...children) =>
  filledIn(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const unseen = (text) => element("span", { class: "unseen" }, text);

function pawn(game, seat, label = null) {
  const [color, ink] = game.seats[seat].pawn;
  const access = label ? { role: "img", "aria-label": label } : { "aria-hidden": "true" };
  return element("span", { class: "pawn", "--seat": color, "--on-seat": ink, ...access }, `${seat}`);
}

/** One of the game's own sentences, with each seat's name underlined in its color. The styles mark a person's own. */
function sentence(game, text) {
  return text.split(/(player_\d)/).map((part) => {
    const seat = game.seats.find(({ name }) => name === part);
    const isYou = game.isPlayed && part === game.views[0].name;
    return seat ? element("span", { class: classes("who", isYou && "you"), "--seat": seat.pawn[0] }, part) : part;
  });
}

/** Scroll a panel, and never the page, if `item` is not in sight. */
function reveal(panel, item) {
  const top = item?.offsetTop - panel.scrollTop;
  if (!item || (top >= 0 && top + item.offsetHeight <= panel.clientHeight)) return;
  panel.scrollTop = item.offsetTop - Math.max(0, (panel.clientHeight - item.offsetHeight) / 2);
}

