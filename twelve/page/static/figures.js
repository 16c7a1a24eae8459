// The words that explain an agent's probabilities, costs and values.

const MINUS = "\u2212";
const percent = (share) => (share < 0.01 ? "<1%" : share > 0.99 ? ">99%" : `${Math.round(100 * share)}%`);
const points = (number) => `${number.toFixed(2)} points`;

/** For each unit that a value can have, its strip in the chart and its sentence. */
const UNITS = {
  points: {
    label: "Expected gain",
    note: "in points, on the rivals",
    told: (value) => `It expects to ${value < 0 ? "lose" : "gain"} ${points(Math.abs(value))} on its rivals from here.`,
  },
  reward: {
    label: "Expected reward",
    note: "not a win chance",
    told: (value) => `It expects ${value.toFixed(2).replace("-", MINUS)} of the reward that it trained on, which is not a win chance.`,
  },
};

/** The player's own value at a decision, or else the reviewer's. */
function valueAt(game, { seat, figures, review }) {
  if (figures?.value != null) return { number: figures.value, unit: game.seats[seat].unit };
  return review?.value != null && { number: review.value, unit: game.reviewer.unit };
}

const valueInWords = ({ value }, unit) => value != null && UNITS[unit].told(value);

/** A figure beside a choice. `kind` gives it the color of the remark that explains it. */
function figure(kind, whose, number, unit, share = null) {
  const bar = share == null ? {} : { "--share": `${100 * share}%` };
  return element("span", { class: `figure ${kind}`, ...bar }, unseen(`${whose}: `), element("b", {}, number), " ", unit);
}

const likelihood = (kind, whose, share) => figure(kind, whose, percent(share), "likely", share);

function adviceOn({ name }, { choice, costs, odds }, index) {
  if (odds && !costs) return likelihood("advice", name, odds[index]);
  if (index === choice) return figure("advice", name, "best");
  return costs && figure("advice", name, `${costs[index] ? MINUS : ""}${costs[index].toFixed(2)}`, "points");
}
