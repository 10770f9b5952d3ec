// A histogram of one column for each of the commonest values of another, on a shared axis.

const BINS = 40;
const MOST_GROUPS = 8;

function drawn(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

function histograms(measure, by, rows) {
  const groups = new Map();
  let [first, last] = [Infinity, -Infinity];
  for (const row of rows) {
    const [code, name] = [measure.codes[row], partsOf(valueAt(by, row)).join(", ") || "all"];
    if (code < 0) continue;
    (groups.get(name) ?? groups.set(name, []).get(name)).push(code);
    [first, last] = [Math.min(first, code), Math.max(last, code)];
  }
  const ofEnds = (list) => (measure.style === "share" ? [0, 1] : [list[first], list[last]]);
  const [[low, high], [from, to]] = [measure.values, measure.texts].map(ofEnds);
  if (!groups.size || high === low) return [];
  const largest = [...groups].sort((a, b) => b[1].length - a[1].length).slice(0, MOST_GROUPS);
  const lines = largest.flatMap(([name, codes]) => {
    const counts = Array(BINS).fill(0);
    for (const code of codes) counts[Math.min(Math.floor((BINS * (measure.values[code] - low)) / (high - low)), BINS - 1)]++;
    const most = Math.max(...counts);
    const bars = counts.map((height, x) => drawn("rect", { x, y: most - height, width: 0.9, height }));
    const median = measure.texts[codes.sort((a, b) => a - b)[codes.length >> 1]];
    const frame = { viewBox: `0 0 ${BINS} ${most}`, preserveAspectRatio: "none", "aria-hidden": true };
    const size = element("small", {}, `${counted(codes.length)}, median ${median}`);
    return [element("div", {}, name, size), drawn("svg", frame, ...bars)];
  });
  const ends = [from, measure.heading, to];
  const axis = element("div", { className: "axis" }, ...ends.map((text) => element("span", {}, text)));
  const rest = groups.size > MOST_GROUPS ? `The ${MOST_GROUPS} largest of ${groups.size} groups` : "";
  return [...lines, element("small", {}, rest), axis];
}
