// The panel for one decision: what led to it, its choices, and remarks on them. Or the game's end.

/** A frame's choices. `take` is given when the person at the page is to make one. */
function optionsOf(game, frame, take) {
  return (game.pieces[frame.choices] ?? []).map(([action, text], index) => {
    const [, gist, detail] = text.match(/^(.*?)(?: \((.*)\))?$/);
    return {
      ...{ action, text, gist, detail, index },
      isTaken: index === frame.taken,
      isAdvised: index === frame.review?.choice,
      // The attributes of a button that makes this move.
      plays: take && { "data-action": action, onclick: (event) => take(action, event) },
    };
  });
}

const keyOf = ({ index }) => element("kbd", { "aria-hidden": "true" }, `${index + 1}`);

function choiceElement(game, { seat, figures, review, said, numbers }, option) {
  const { index, plays, isTaken, isAdvised } = option;
  return element(
    "li",
    {},
    element(
      plays ? "button" : "div",
      { class: classes("choice", isTaken && "taken", isAdvised && "advised"), ...plays },
      plays && keyOf(option),
      said?.length && element("span", { class: "number", title: "The number in an answer" }, `${numbers[index]}`),
      element(
        "span",
        { class: "words" },
        option.gist,
        isTaken && element("span", { class: "tag" }, "played"),
        option.detail && element("small", {}, " ", option.detail),
      ),
      figures?.odds && likelihood("own", game.seats[seat].agent, figures.odds[index]),
      review && adviceOn(game.reviewer, review, index),
    ),
  );
}

function chanceRemark({ game, frame: { seat, chance, review } }) {
  if (chance == null && review?.chance == null) return null;
  const now = chance != null && `From what it knew, ${game.seats[seat].name} had a ${percent(chance)} chance of winning.`;
  return (now || game.chanceNotice) && ["aside", now, game.chanceNotice];
}

function playersRemark({ game, frame: { seat, figures, said } }) {
  const { agent, unit, whyNoFigures } = game.seats[seat];
  if (!figures) return whyNoFigures && !said && ["aside", whyNoFigures];
  const odds = figures.odds && `The bars say how likely ${agent} was to pick each choice.`;
  return ["own", odds, valueInWords(figures, agent, unit)];
}

function reviewersRemark({ game, view, at, frame: { review, taken }, options }) {
  if (!review) return null;
  const { name, unit } = game.reviewer, mistake = view.mistakes.find(({ frame }) => frame === at);
  const isSlight = review.costs && taken != null && review.choice !== taken && !mistake && !game.isPlayed;
  return [
    "advice",
    review.choice === taken ? `${name} agrees.` : `${name} would choose: ${options[review.choice].gist}.`,
    review.chance != null && `The chance of winning is then ${chanceInWords(review.chance)}.`,
    mistake && `The move that was played cost ${costInWords(mistake.cost)} of a win.`,
    isSlight && "The move was no clear mistake.",
    review.costs && !mistake && "Each other choice gives up the chance shown.",
    valueInWords(review, name, unit),
  ];
}

function guidance({ frame, options }) {
  const byKeys = options.length > 9 && "To play by keys, type a number and then Enter.";
  return options[0].plays && !frame.review && ["aside", "Tap or point at a piece to have it explained. Only buttons play.", byKeys];
}

/** Each function takes the viewer, and returns a paragraph for under the choices as [class, ...sentences], or nothing. */
const REMARKS = [reviewersRemark, chanceRemark, playersRemark, guidance];

function remarkElement([kind, ...sentences]) {
  return element("p", { class: kind }, sentences.filter(Boolean).join(" "));
}

/** What the player noted, such as a chat model's answers, exactly as it wrote them. */
function saidAt({ frame: { said = [], isReplaced } }) {
  return [
    isReplaced && remarkElement(["aside", "No answer made a choice, so this move was drawn at random."]),
    said.map(([name, text]) => element("p", { class: "own said" }, element("b", {}, `${name}: `), text)),
  ];
}

/** The key moments since the last decision, and what is at stake now. `sought` is the one that was jumped to. */
function newsAt({ game, view, at, frame }, sought) {
  const moments = view.moments.filter((each) => each.frame === at && (!frame.ending || each === sought));
  const told = (moment, index) => {
    const when = moment.turn === moments[index - 1]?.turn ? "" : `Turn ${moment.turn}: `;
    return element("span", { class: moment === sought && "sought" }, sentence(game, `${when}${moment.text} `));
  };
  const stop = at === view.frames.length - 1 && game.whyItStops;
  return [
    moments.map(told),
    [frame.news, stop].map((text) => text && element("span", { class: "stake" }, sentence(game, `${text} `))),
  ];
}

function resultElement({ game, view, frame }, result, seat) {
  const { name } = game.seats[seat], hasWon = frame.ending.winners.includes(seat);
  return element(
    "li",
    { class: classes("result", hasWon && "won") },
    pawn(game, seat, name),
    element("span", { class: "words" }, result || name),
    game.isPlayed && seat === view.seat && element("span", { class: "agent" }, "you"),
    hasWon && element("span", { class: "tag" }, "won"),
  );
}

function showDecision(viewer, sought) {
  const { game, frame, options } = viewer, { ending } = frame, list = byId("choices");
  fill(byId("news"), newsAt(viewer, sought));
  byId("read-all").hidden = !frame.said?.length;
  fill(byId("said"), saidAt(viewer));
  byId("decision").className = classes(ending && "over", options.length > 4 && "many");
  if (ending) {
    fill(byId("decider"), element("span", { class: "agent" }, "The game is over"));
    fill(byId("question"), sentence(game, ending.headline));
    fill(byId("reason"), sentence(game, ending.reason), game.file && element("span", { class: "agent" }, ` Saved in ${game.file}`));
    fill(list, ending.results.map((result, seat) => resultElement(viewer, result, seat)));
    fill(byId("remarks"));
    return;
  }
  const { name, agent } = game.seats[frame.seat];
  const who = options[0].plays ? "Your move" : [name, " ", element("span", { class: "agent" }, agent)];
  fill(byId("decider"), pawn(game, frame.seat), element("span", {}, who));
  fill(byId("question"), sentence(game, frame.question));
  fill(byId("reason"));
  fill(list, options.map((option) => choiceElement(game, frame, option)));
  fill(byId("remarks"), REMARKS.map((remark) => remark(viewer)).filter(Boolean).map(remarkElement), saidAt(viewer));
  byId("remarks").scrollTop = 0;
}

/** The news shows the moment that was jumped to, or else its end. */
function scrollNews() {
  const news = byId("news");
  news.scrollTop = news.scrollHeight;
  reveal(news, news.querySelector(".sought"));
}

byId("read-all").onclick = () => byId("answers").showModal();
byId("close-answers").onclick = () => byId("answers").close();
