// The rulebook, and the note that explains a piece when it is pointed at, tapped or focused.

function showRules({ goal, course, meanings }) {
  const entry = ({ title, text }) => [element("dt", {}, title), element("dd", {}, text)];
  byId("goal").textContent = goal;
  fill(
    byId("rules"),
    [goal, ...course].map((text) => element("p", {}, text)),
    element("dl", {}, Object.values(meanings).map(entry)),
  );
}

/** The attributes that make a piece explain itself. */
function explained(game, name) {
  const meaning = game.meanings[name];
  return meaning ? { tabindex: 0, "data-explanation": `${meaning.title}. ${meaning.text}` } : {};
}

let explainedPiece = null;

function explain(piece) {
  const note = byId("explanation");
  explainedPiece?.removeAttribute("aria-describedby");
  explainedPiece = piece;
  note.hidden = !piece;
  if (!piece) return;
  piece.setAttribute("aria-describedby", note.id);
  note.textContent = piece.dataset.explanation;
  const margin = 6, around = piece.getBoundingClientRect();
  note.style.left = "0";
  const { offsetWidth: width, offsetHeight: height } = note;
  const room = document.documentElement.clientWidth - width - margin;
  const fitsBelow = around.bottom + margin + height < innerHeight;
  note.style.left = `${Math.max(margin, Math.min(around.left, room))}px`;
  note.style.top = `${fitsBelow ? around.bottom + margin : around.top - margin - height}px`;
}

const explainTarget = ({ target }) => explain(target.closest?.("[data-explanation]") ?? null);
// Not `pointerover`, which also fires when the table changes under a pointer at rest.
for (const type of ["pointermove", "click", "focusin"]) addEventListener(type, explainTarget);
addEventListener("scroll", () => explain(explainedPiece), true);
addEventListener("keydown", ({ key }) => key === "Escape" && explain(null));
byId("open-rules").onclick = () => byId("rulebook").showModal();
byId("close-rules").onclick = () => byId("rulebook").close();

