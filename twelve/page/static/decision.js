// The panel for one decision: its choices, what the agent made of them, and what a reviewer would do.

/** A frame's choices. `take` is given when the person at the page is to make one. */
function optionsOf(game, frame, take) {
  return (game.pieces[frame.choices] ?? []).map(([action, text], index) => ({
    action,
    text,
    isTaken: index === frame.taken,
    isAdvised: index === frame.review?.choice,
    take: take && ((event) => take(action, event)),
  }));
}

function choiceElement(game, frame, option, index) {
  const share = (kind, opinion) =>
    opinion?.odds &&
    element(
      "span",
      { class: `share ${kind}`, "--share": percent(opinion.odds[index]) },
      kind === "advice" && unseen(`${game.reviewer}: `),
      percent(opinion.odds[index]),
    );
  const content = [
    option.take && index < 9 && element("kbd", { "aria-hidden": "true" }, `${index + 1}`),
    element(
      "span",
      { class: "words" },
      option.text,
      option.isTaken && element("span", { class: "tag" }, "played"),
      option.isAdvised && element("span", { class: "tag advice" }, option.take ? "hint" : "review"),
    ),
    share("own", frame.figures),
    share("advice", frame.review),
  ];
  const classes = `choice ${option.isTaken ? "taken" : ""}`;
  const acts = option.take ? { "data-action": option.action, onclick: option.take } : {};
  return element("li", {}, element(option.take ? "button" : "div", { class: classes, ...acts }, content));
}

function remarks(game, frame, options) {
  const { figures, review } = frame, seat = game.seats[frame.seat];
  const worth = (opinion) => (opinion.value == null ? "" : ` It expects a reward of ${opinion.value.toFixed(2)}.`);
  const own = figures && `${figures.odds ? "The probabilities are the player's own." : ""}${worth(figures)}`;
  const verdict = review && (review.choice === frame.taken ? "agrees" : `would choose: ${options[review.choice].text}`);
  return [
    (own || seat?.whyNoFigures) && element("p", { class: "own" }, own || seat.whyNoFigures),
    review && element("p", { class: "advice" }, `${game.reviewer} ${verdict}.${worth(review)}`),
  ];
}

function showDecision(game, view, frame, options) {
  const seat = game.seats[frame.seat];
  const verb = frame.taken == null ? "is to choose" : "chooses";
  if (!seat) fill(byId("decider"), sentence(game, view.log.at(-1)));
  else if (options[0].take) fill(byId("decider"), pawn(game, frame.seat), "Your move");
  else fill(byId("decider"), pawn(game, frame.seat), `${seat.name} ${verb}`, seat.agent && element("span", { class: "agent" }, seat.agent));
  byId("decider").className = seat ? "" : "outcome";
  fill(byId("news"), frame.news && sentence(game, frame.news));
  fill(byId("choices"), options.map((option, index) => choiceElement(game, frame, option, index)));
  fill(byId("remarks"), remarks(game, frame, options));
}

