// The three tabs: the log, the key moments and the review.

const RECENT_LINES = 300, MARKED_DISAGREEMENTS = 12;
const tabs = [...document.querySelectorAll("[role=tab]")];
const panelOf = (tab) => byId(tab.getAttribute("aria-controls"));

function openTab(chosen) {
  for (const tab of tabs) {
    tab.setAttribute("aria-selected", tab === chosen);
    tab.tabIndex = tab === chosen ? 0 : -1;
    panelOf(tab).hidden = tab !== chosen;
  }
  scrollHistory();
}

/** The log shows the event that was jumped to, or else its end. */
function scrollHistory() {
  const log = byId("log"), sought = log.querySelector(".sought");
  if (sought) center(log, sought);
  else log.scrollTop = log.scrollHeight;
  for (const panel of [byId("moments"), byId("review")]) {
    const current = panel.querySelector("[aria-current]");
    const top = current?.offsetTop - panel.scrollTop;
    if (top < 0 || top + current?.offsetHeight > panel.clientHeight) center(panel, current);
  }
}

for (const tab of tabs) {
  tab.onclick = () => openTab(tab);
  tab.onkeydown = (event) => {
    const move = { ArrowLeft: -1, ArrowRight: 1 }[event.key], shown = tabs.filter(({ hidden }) => !hidden);
    if (!move) return;
    event.stopPropagation();
    const next = shown.at((shown.indexOf(tab) + move) % shown.length);
    openTab(next);
    next.focus();
  };
}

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
    const classes = [line >= fresh && "new", keyLines.has(line) && "key", line === soughtLine && "sought", /^Turn \d/.test(text) && "turn"];
    return element("li", { class: classes.filter(Boolean).join(" ") }, sentence(game, text));
  };
  fill(
    byId("log"),
    first && element("button", { onclick: showAll }, `Show the ${first} earlier lines`),
    element("ol", {}, view.log.slice(first, told).map((text, offset) => lineElement(text, first + offset))),
  );
}

/** The decisions where the reviewer most prefers another choice. One with no probabilities has no order. */
function disagreementsIn(view) {
  const all = view.frames.flatMap(({ review, taken }, frame) => {
    if (!review || taken == null || review.choice === taken) return [];
    return { frame, gap: review.odds && review.odds[review.choice] - review.odds[taken] };
  });
  const isRanked = all.every(({ gap }) => gap != null);
  const marked = isRanked ? all.toSorted((a, b) => b.gap - a.gap).slice(0, MARKED_DISAGREEMENTS) : all;
  return { count: all.length, isRanked, marked };
}

function jumpList(view, entries, jump, describe) {
  const item = (entry) =>
    element(
      "li",
      {},
      element(
        "button",
        { "data-frame": entry.frame, onclick: () => jump(entry) },
        element("span", { class: "when" }, `Turn ${view.frames[entry.frame].turn}`),
        element("span", {}, describe(entry)),
      ),
    );
  return element("ol", { class: "jumps" }, entries.map(item));
}

function listMoments(game, view, jump) {
  const describe = ({ text, line }) => element(line == null ? "b" : "span", {}, sentence(game, text));
  fill(byId("moments"), view.moments.length ? jumpList(view, view.moments, jump, describe) : element("p", {}, "None so far."));
}

function listDisagreements(game, view, { count, isRanked, marked }, jump) {
  const reviewed = view.frames.filter(({ review, taken }) => review && taken != null).length;
  const order = isRanked ? "The widest gaps in its probabilities come first." : "It gives no probabilities to rank them by.";
  const describe = ({ frame }) => {
    const { seat, choices, taken, review } = view.frames[frame];
    const words = (index) => game.pieces[choices][index][1] + (review.odds ? `, ${percent(review.odds[index])}` : "");
    return [
      sentence(game, `${game.seats[seat].name}: ${words(taken)}`),
      element("span", { class: "instead" }, `Instead: ${words(review.choice)}`),
    ];
  };
  fill(
    byId("review"),
    element("p", {}, `Knowing what the seat knew, ${game.reviewer} would have chosen otherwise at ${count} of ${reviewed} decisions. ${count ? order : ""}`),
    jumpList(view, marked, jump, describe),
  );
}

function markJumps(at) {
  for (const button of document.querySelectorAll(".jumps button")) {
    if (Number(button.dataset.frame) === at) button.setAttribute("aria-current", "step");
    else button.removeAttribute("aria-current");
  }
}

