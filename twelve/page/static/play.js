// A game in progress. The server holds it; this page only shows what it is sent.

const POLL_MS = 2000;
const SETTLING_MS = 500; // the usual limit of a double click
const PATIENCE_MS = 10_000; // until the page says that it has had no answer
const TYPING_MS = 1500; // the longest pause between the digits of one number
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
  let reply, isLate = false;
  const patience = setTimeout(() => {
    isLate = true;
    showTrouble("The server has not answered yet. An agent may be thinking. If you suspended twelve play, resume it in its terminal.");
  }, PATIENCE_MS);
  try {
    const known = shownVersion ? `&shown=${shownVersion}` : "";
    const response = await fetch(address(path) + known, sending), { status } = response;
    reply = { status, ...(status === 204 ? {} : await response.json()) };
  } catch {
    reply = { status: 503 };
  }
  clearTimeout(patience);
  if (number !== requestsSent) return; // the reply to a later request replaces this one
  const wasCutOff = isCutOff;
  isCutOff = [403, 503].includes(reply.status);
  if (isCutOff) showTrouble(whyCutOff(reply));
  else if (body || reply.game || wasCutOff || isLate) showTrouble(reply.error);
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
  byId("to-review").href = `${address("review")}&game=${game.number}#view=${view.name}`;
  if (place === shownPlace) return updateButtons(); // a hint leaves everything where it was
  shownPlace = place;
  if (isLatest) byId("choices").scrollTop = 0;
  settle();
}

const pressing = (buttonOf) => ({ repeat }) => repeat || buttonOf()?.click();
let typed = { digits: "", time: 0 };

/** Among ten choices or more, a digit may begin a longer number. So typing only selects, and Enter plays. */
function typeDigit({ key, repeat }) {
  if (repeat) return;
  const buttons = document.querySelectorAll("button.choice");
  if (buttons.length < 10) return buttons[key - 1]?.click();
  typed = { digits: (Date.now() - typed.time < TYPING_MS ? typed.digits : "") + key, time: Date.now() };
  (buttons[typed.digits - 1] ?? byId("question")).focus();
}

const numberKeys = [..."0123456789"].map((key) => [key, typeDigit]);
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
