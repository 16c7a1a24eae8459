// A recorded game, packed in the page. The address keeps the point of view and the place.

const packed = Uint8Array.from(atob(byId("packed-game").textContent), (letter) => letter.charCodeAt(0));
const unpacked = new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"));
const recorded = await new Response(unpacked).json();

let addressTimer;

function writeAddress({ view, step }) {
  if (location.protocol === "about:") return; // in a notebook's frame
  const write = () => history.replaceState(null, "", `#view=${view.name}&step=${step + 1}`);
  // Browsers limit how often the address may change, so a scrub writes its start and its end.
  if (!addressTimer) write();
  clearTimeout(addressTimer);
  addressTimer = setTimeout(() => {
    addressTimer = null;
    write();
  }, 150);
}

function readAddress() {
  const wanted = new URLSearchParams(location.hash.slice(1));
  viewer.load(recorded, wanted.get("view"), (parseInt(wanted.get("step")) || 1) - 1);
}

const viewer = new Viewer({ onMove: writeAddress });
addEventListener("hashchange", readAddress);
readAddress();
if (recorded.reviewer) openTab(byId("review-tab"));
