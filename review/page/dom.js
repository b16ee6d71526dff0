// The scripts are joined into one module, in the order that render.py gives.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const lines = data.lines;
lines.forEach((line, index) => {
  line.index = index;
  line.marks ??= [];
  line.pronouns ??= [];
});

/** A new element. Strings among the children become text nodes, so they are never markup. */
function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat(2).filter(Boolean));
  return element;
}

const number = (value) => value.toLocaleString("en");
const counted = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
const inWords = (reason) => data.reasons[reason] ?? reason;

function tell(...words) {
  byId("message").replaceChildren(...words.filter(Boolean));
}
