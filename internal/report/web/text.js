// The page's scripts are joined into one module, in the order that page.go gives.

const $ = (selector) => document.querySelector(selector);

// element makes a node. Children that are strings stay text, whatever they hold.
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
const comma = (count) => count.toLocaleString("en-US");
const plural = (count, noun) => `${comma(count)} ${noun}${count === 1 ? "" : "s"}`;
const statusLabel = (status) => element("span", { className: `status ${status}` }, status.replaceAll("_", " "));

function number(value, digits = 4) {
  if (!Number.isFinite(value)) return "not measured";
  const size = Math.abs(value);
  const rounded = Number(value.toPrecision(digits));
  return size >= 10 ** Math.max(digits, 5) || (size > 0 && size < 1e-3) ? rounded.toExponential().replace("+", "") : String(rounded);
}

// resolved spells a value with the digits that tell it from one a step away.
function resolved(value, step) {
  const digits = Math.ceil(Math.log10(Math.abs(value / step) || 1)) + 2;
  return number(value, Math.min(Math.max(digits || 0, 3), 15));
}

const entries = (className, pairs) =>
  element("dl", { className }, ...pairs.flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, value)]));

