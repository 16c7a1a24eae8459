// The tabs: the log, the key moments and the review. On a phone the table is one of them.

const RECENT_LINES = 300;
const tabs = [...document.querySelectorAll("[role=tab]")];

/** The styles decide what each tab shows. The arrow keys are left to step through the game. */
function openTab(chosen) {
  for (const tab of tabs) tab.setAttribute("aria-selected", tab === chosen);
  document.body.dataset.tab = chosen.getAttribute("aria-controls");
  scrollHistory();
}

/** The log shows the event that was jumped to, or else its end. */
function scrollHistory() {
  const log = byId("log");
  log.scrollTop = log.scrollHeight;
  reveal(log, log.querySelector(".sought"));
  for (const panel of [byId("moments"), byId("review")]) reveal(panel, panel.querySelector("[aria-current]"));
}

for (const tab of tabs) tab.onclick = () => openTab(tab);
new ResizeObserver(scrollHistory).observe(byId("log"));

function showLog(game, view, at, soughtLine, showsAll = false) {
  const { told } = view.frames[at], fresh = view.frames[at - 1]?.told ?? 0;
  const first = showsAll ? 0 : Math.max(0, Math.min(fresh, told - RECENT_LINES));
  const keyLines = new Set(view.moments.map(({ line }) => line));
  const showAll = () => {
    showLog(game, view, at, first - 1, true);
    scrollHistory();
    byId("log").focus();
  };
  const lineElement = (text, line) => {
    const kind = classes(line >= fresh && "new", keyLines.has(line) && "key", line === soughtLine && "sought", /^Turn \d/.test(text) && "turn");
    return element("li", { class: kind }, sentence(game, text));
  };
  fill(
    byId("log"),
    first && element("button", { onclick: showAll }, `Show the ${first} earlier lines`),
    element("ol", {}, view.log.slice(first, told).map((text, offset) => lineElement(text, first + offset))),
  );
}

/** A list of buttons that jump to entries. An entry without a turn of its own shows its frame's turn. */
function jumpList(view, entries, jump, describe) {
  const item = (entry) =>
    element(
      "li",
      {},
      element(
        "button",
        { "data-frame": entry.frame, onclick: () => jump(entry) },
        element("span", { class: "when" }, `Turn ${entry.turn ?? view.frames[entry.frame].turn}`),
        describe(entry),
      ),
    );
  return element("ol", { class: "jumps" }, entries.map(item));
}

function listMoments(game, view, jump) {
  const describe = ({ text, line }) => element(line == null ? "b" : "span", {}, sentence(game, text));
  fill(byId("moments"), view.moments.length ? jumpList(view, view.moments, jump, describe) : element("p", {}, "None so far."));
}

function reviewSummary({ reviewer: { name } }, { frames, mistakes }) {
  const reviewed = frames.filter(({ review, taken }) => review && taken != null);
  if (!reviewed.length) return `${name} has reviewed none of these decisions.`;
  if (!reviewed[0].review.costs) return `This game has no estimate of the chance of winning, so ${name}'s choices have no costs.`;
  const total = costInWords(mistakes.reduce((sum, { cost }) => sum + cost, 0));
  const found = `${name} finds ${counted(mistakes.length, "mistake")} in ${counted(reviewed.length, "decision")}.`;
  const cost = mistakes.length === 1 ? `It costs ${total} of a win.` : `They cost ${total} of a win in all. The costliest comes first.`;
  return mistakes.length ? `${found} ${cost}` : found;
}

function listMistakes(game, view, jump) {
  const describe = ({ frame, cost }) => {
    const { seat, taken, review } = view.frames[frame], options = optionsOf(game, view.frames[frame]);
    const who = view.seat === null ? `${game.seats[seat].name}: ` : "";
    const instead = element("span", { class: "instead" }, `Instead: ${options[review.choice].gist}`);
    return [
      element("span", { class: "words" }, sentence(game, who + options[taken].gist), instead),
      costFigure("Cost", cost),
    ];
  };
  fill(byId("review"), element("p", {}, reviewSummary(game, view)), jumpList(view, view.mistakes, jump, describe));
}

function markJumps(at) {
  for (const button of document.querySelectorAll(".jumps button")) {
    if (Number(button.dataset.frame) === at) button.setAttribute("aria-current", "step");
    else button.removeAttribute("aria-current");
  }
}
