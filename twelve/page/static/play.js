// A game in progress. The server holds it; this page only shows what it is sent.

const POLL_MS = 2000;
let isWaiting = false, requestsSent = 0, shownVersion = null;

const address = (path) => `${path}${location.search}`;

/** Every reply is the whole of what the seat knows, so a tab that fell behind catches up. */
async function exchange(path, body) {
  const number = ++requestsSent;
  const sending = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  let reply;
  try {
    const known = shownVersion ? `&shown=${shownVersion}` : "";
    const response = await fetch(address(path) + known, sending);
    reply = response.status === 204 ? {} : await response.json();
  } catch {
    reply = { error: "The server does not answer. Every move that was made is saved: start twelve play again with --resume, and open the address that it prints." };
  }
  if (number !== requestsSent) return; // a later request knows better
  if (body || reply.error || reply.game || byId("trouble").dataset.isPassing) {
    byId("trouble").textContent = reply.error ?? "";
    byId("trouble").dataset.isPassing = body ? "" : "yes";
  }
  if (reply.game) {
    shownVersion = reply.version;
    viewer.load(reply.game, null, Infinity);
  }
}

/** A request names the decision that it is for, and the server refuses it at any other. */
async function request(path, details) {
  if (isWaiting) return;
  isWaiting = true;
  document.body.setAttribute("aria-busy", "true");
  await exchange(path, { decision: viewer.view.frames.length - 1, ...details });
  document.body.removeAttribute("aria-busy");
  isWaiting = false;
}

function take(action, event) {
  // The second click of a double click, or a held key, may come after the table has changed.
  if (event.detail > 1 || event.repeat) return;
  request("move", { action });
}

const askForHint = () => viewer.options[0]?.take && request("hint");

function showOffers({ game, view, at }) {
  const review = { id: "to-review", class: "button primary", href: `${address("review")}#view=${view.name}` };
  const hint = element("button", { id: "hint", onclick: askForHint }, `Ask ${game.reviewer} for a hint`);
  const back = element("button", { class: "primary", onclick: viewer.keys.End }, "Back to your move");
  if (game.isOver) fill(byId("offers"), element("a", review, `Review the game with ${game.reviewer}`));
  else fill(byId("offers"), at === view.frames.length - 1 ? hint : back);
}

const numberKeys = [..."123456789"].map((key, index) => [key, (event) => viewer.options[index]?.take?.(event)]);
const viewer = new Viewer({ take, onMove: showOffers, keys: { h: askForHint, ...Object.fromEntries(numberKeys) } });
document.body.classList.add("playing");

for (;;) {
  if (!isWaiting && (!document.hidden || !shownVersion)) await exchange("state");
  await new Promise((resolve) => setTimeout(resolve, POLL_MS));
}
