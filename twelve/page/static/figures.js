// The words that explain chances of winning, costs, and an agent's own probabilities and values.

const MINUS = "\u2212";
const percent = (share) => (share < 0.01 ? "<1%" : share > 0.99 ? ">99%" : `${Math.round(100 * share)}%`);
const chanceInWords = (chance) => (chance === 0 || chance === 1 ? `${100 * chance}%` : percent(chance));
const costInWords = (cost) => `${(100 * cost).toFixed(1)}%`;

/** An agent's own value is no chance of winning, so it is always told under the agent's name. */
function valueInWords({ value }, agent, unit) {
  if (value == null) return null;
  const meaning = unit === "points" ? "points of lead, with a bonus for winning" : "of the reward that it trained on";
  return `${agent}'s own value is ${value.toFixed(2).replace("-", MINUS)} ${meaning}.`;
}

/** A figure beside a choice. `kind` gives it the color of the remark that explains it. */
function figure(kind, whose, number, unit, share = null) {
  const bar = share == null ? {} : { "--share": `${100 * share}%` };
  return element("span", { class: `figure ${kind}`, ...bar }, unseen(`${whose}: `), element("b", {}, number), " ", unit);
}

const likelihood = (kind, whose, share) => figure(kind, whose, percent(share), "likely", share);
const costFigure = (whose, cost) => figure("advice", whose, `${cost >= 0.0005 ? MINUS : ""}${costInWords(cost)}`, "to win");

function adviceOn({ name }, { choice, costs }, index) {
  if (index === choice) return figure("advice", name, "best");
  return costs && costFigure(name, costs[index]);
}
