// The rulebook, and the note that explains a piece when it is pointed at, tapped or focused.

function showRules({ goal, course, meanings }) {
  const entry = ({ title, text }) => [element("dt", {}, title), element("dd", {}, text)];
  for (const place of document.querySelectorAll(".goal")) place.textContent = goal;
  fill(
    byId("rules"),
    [goal, ...course].map((text) => element("p", {}, text)),
    element("dl", {}, Object.values(meanings).map(entry)),
  );
}

/** The attributes that make a piece explain itself. */
function explained(game, name, more = "") {
  const meaning = game.meanings[name];
  return meaning ? { tabindex: 0, "data-explanation": `${meaning.title}. ${meaning.text}${more}` } : {};
}

let explainedPiece = null;

/** The choice that a piece stands for lights up with it. */
function explain(piece) {
  const note = byId("explanation");
  explainedPiece?.removeAttribute("aria-describedby");
  explainedPiece = piece;
  note.hidden = !piece;
  const number = piece?.closest("[data-choice]")?.dataset.choice;
  document.querySelectorAll(".choice").forEach((each, index) => each.classList.toggle("meant", `${index}` === number));
  if (!piece) return;
  piece.setAttribute("aria-describedby", note.id);
  note.textContent = piece.dataset.explanation;
  const margin = 6, around = piece.getBoundingClientRect();
  note.style.left = "0";
  const { offsetWidth: width, offsetHeight: height } = note;
  const room = document.documentElement.clientWidth - width - margin;
  // Above the piece if it fits, since on a phone the choices are below.
  const above = around.top - margin - height;
  note.style.left = `${Math.max(margin, Math.min(around.left, room))}px`;
  note.style.top = `${above >= 0 ? above : around.bottom + margin}px`;
}

const explainTarget = ({ target }) => explain(target.closest?.("[data-explanation]") ?? null);
// Not `pointerover`, which also fires when the table changes under a pointer at rest.
addEventListener("pointermove", (event) => event.pointerType === "mouse" && explainTarget(event));
for (const type of ["click", "focusin"]) addEventListener(type, explainTarget);
addEventListener("scroll", () => explain(explainedPiece?.matches(":focus-visible") ? explainedPiece : null), true);
addEventListener("keydown", ({ key }) => key === "Escape" && explain(null));
byId("open-rules").onclick = () => byId("rulebook").showModal();
byId("close-rules").onclick = () => byId("rulebook").close();

