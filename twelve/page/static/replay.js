// Shows a recorded game that is packed into the page. The URL's fragment keeps the view and the decision.

const packed = Uint8Array.from(atob(byId("packed-game").textContent), (letter) => letter.charCodeAt(0));
const unpacked = new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"));
const recorded = await new Response(unpacked).json();

let addressTimer;

/** The URL names a decision by the log's length, the seat, and which of that seat's decisions there it is.
 * A count of all decisions would not do: a page with one seat's view must not know how many the others made. */
const decisionsAt = ({ frames }, line, seat) => frames.filter((frame) => frame.told === line && frame.seat === seat);

function placeOf(view, frame) {
  if (frame.ending) return `line=${frame.told}`;
  const nth = decisionsAt(view, frame.told, frame.seat).indexOf(frame) + 1;
  return `line=${frame.told}&seat=${frame.seat}${nth > 1 ? `&nth=${nth}` : ""}`;
}

/** Finds the decision that a URL names, or else the last one before it. `step=N` is this page's own Nth. */
function stepAt(wanted) {
  const [line, seat, nth, step] = ["line", "seat", "nth", "step"].map((name) => parseInt(wanted.get(name)));
  const [finest] = recorded.views;
  if (!(line >= 0)) return { step: (step || 1) - 1, isFound: !(step > finest.frames.length) };
  const isEnd = ({ told, ending }) => ending && told === line;
  const frame = decisionsAt(finest, line, seat)[(nth || 1) - 1] ?? finest.frames.find(isEnd);
  return { step: (frame ?? finest.frames.findLast(({ told }) => told <= line))?.step ?? 0, isFound: Boolean(frame) };
}

function writeAddress({ view, frame }) {
  fill(byId("trouble"));
  if (location.protocol === "about:") return; // in a notebook's frame
  const write = () => history.replaceState(null, "", `#view=${view.name}&${placeOf(view, frame)}`);
  // Browsers limit how often the address may change, so a scrub writes its start and its end.
  if (!addressTimer) write();
  clearTimeout(addressTimer);
  addressTimer = setTimeout(() => {
    addressTimer = null;
    write();
  }, 150);
}

function readAddress(address) {
  const wanted = new URLSearchParams(new URL(address).hash.slice(1));
  const { step, isFound } = stepAt(wanted);
  viewer.load(recorded, wanted.get("view"), step);
  if (!isFound) fill(byId("trouble"), "The link names a decision that this page does not hold. This is the nearest one that it does.");
}

const viewer = new Viewer({ onMove: writeAddress });
addEventListener("hashchange", ({ newURL }) => readAddress(newURL)); // a late write may have replaced it
readAddress(location.href);
if (recorded.reviewer) openTab(byId("review-tab"));
