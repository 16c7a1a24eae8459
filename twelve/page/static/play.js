// A game in progress. The server holds it; this page only shows what it is sent.

const POLL_MS = 2000;
const SETTLING_MS = 500; // the usual limit of a double click
let isWaiting = false, isCutOff = false, settling = null, requestsSent = 0, shownVersion = null, shownPlace = null;

const address = (path) => `${path}${location.search}`;

/** All that changes the game goes through these buttons, keys included. */
function updateButtons() {
  for (const button of document.querySelectorAll("[data-action], #again")) button.disabled = isCutOff || settling !== null;
  byId("hint").disabled = byId("to-review").inert = isCutOff;
}

/** A press that comes this soon after the page has changed was meant for what was there before. */
function settle() {
  clearTimeout(settling);
  settling = setTimeout(() => {
    settling = null;
    updateButtons();
  }, SETTLING_MS);
  updateButtons();
}

function showTrouble(...parts) {
  const trouble = byId("trouble"), before = trouble.textContent;
  if (element("p", {}, parts).textContent === before) return; // redrawing would drop a selection of the command
  fill(trouble, parts);
  settle();
}

function whyCutOff({ status, error }) {
  const { game } = viewer;
  if (status === 403) return game ? "The server has been started again. Open the new address that it printed." : error;
  const cause = error ?? "The server has stopped, or cannot be reached.";
  if (!game) return cause;
  const aim = game.isOver ? "To review it or play again" : "To go on";
  return [`${cause} The game is saved in ${game.file}. ${aim}, run `, element("code", {}, game.resumeCommand)];
}

/** Every reply is the whole of what the seat knows, so a tab that fell behind catches up. */
async function exchange(path, body) {
  const number = ++requestsSent;
  const sending = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  let reply;
  try {
    const known = shownVersion ? `&shown=${shownVersion}` : "";
    const response = await fetch(address(path) + known, sending), { status } = response;
    reply = { status, ...(status === 204 ? {} : await response.json()) };
  } catch {
    reply = { status: 503 };
  }
  if (number !== requestsSent) return; // the reply to a later request replaces this one
  const wasCutOff = isCutOff;
  isCutOff = [403, 503].includes(reply.status);
  if (isCutOff) showTrouble(whyCutOff(reply));
  else if (body || reply.game || wasCutOff) showTrouble(reply.error);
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
  await exchange(path, { decision: viewer.game.decision, ...details });
  document.body.removeAttribute("aria-busy");
  isWaiting = false;
}

function take(action, event) {
  if (event.detail <= 1) request("move", { action }); // ignores a double click that is slower than SETTLING_MS
}

function showOffers({ game, view, at }) {
  const isLatest = at === view.frames.length - 1, place = `${game.decision} ${at}`;
  byId("hint").hidden = !isLatest || game.isOver;
  byId("return").hidden = isLatest;
  byId("to-review").hidden = byId("again").hidden = !isLatest || !game.isOver;
  byId("to-review").href = `${address("review")}#view=${view.name}`;
  if (place === shownPlace) return updateButtons(); // a hint leaves everything where it was
  shownPlace = place;
  if (isLatest) byId("choices").scrollTop = 0;
  settle();
}

const pressing = (buttonOf) => ({ repeat }) => repeat || buttonOf()?.click();
const numberKeys = [..."123456789"].map((key, index) => [key, pressing(() => document.querySelectorAll("button.choice")[index])]);
const keys = { h: pressing(() => document.querySelector("#hint:not([hidden])")), ...Object.fromEntries(numberKeys) };
document.body.classList.add("playing");
const viewer = new Viewer({ take, onMove: showOffers, keys });
byId("hint").onclick = () => viewer.frame.review || request("hint");
byId("again").onclick = () => request("again");
byId("return").onclick = viewer.keys.End;
byId("rulebook").onclose = settle;

for (;;) {
  if (!isWaiting && (!document.hidden || !shownVersion)) await exchange("state");
  await new Promise((resolve) => setTimeout(resolve, POLL_MS));
}
