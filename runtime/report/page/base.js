// Building elements and formatting figures. Results reach the page only as text nodes, never as markup.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== undefined && value !== false) node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child || child === 0) node.append(child);
  return node;
}

const element = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const shape = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const replace = (node, ...children) => (node.replaceChildren(), fill(node, {}, children));
const section = (id, title, ...children) => element("section", { id }, element("h2", {}, title), ...children);
const note = (text) => element("p", { class: "faint" }, text);

// A labelled menu; `changed` gets the index of the choice.
function menu(label, choices, selected, changed) {
  const options = choices.map((choice, k) => element("option", { selected: k === selected && "" }, choice));
  const onchange = (event) => changed(event.target.selectedIndex);
  return element("label", {}, label, " ", element("select", { name: label, onchange }, options));
}

// Attributes that make an element choose a variant, by mouse or keyboard.
function chooses(view, variant) {
  const choose = () => view.choose(variant, true);
  return { tabindex: 0, onclick: choose, onkeydown: (event) => event.key === "Enter" && choose() };
}

const wholeFormat = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const count = (value) => wholeFormat.format(value);
const figure = (value) => (Math.abs(value) >= 999.95 ? count(value) : value.toPrecision(4));
const percent = (share) => `${(share * 100).toFixed(1)}%`;
const isNumber = (value) => typeof value === "number";
const least = (values) => values.reduce((a, b) => Math.min(a, b), Infinity);
const most = (values) => values.reduce((a, b) => Math.max(a, b), -Infinity);

// A case's or an axis's value, as --set takes it.
function valueText(value) {
  if (!Number.isInteger(value) || value < 4096 || (value % 1000 === 0 && value % 2 ** 20)) return String(value ?? "");
  let unit = 0;
  for (; value % 1024 === 0 && unit < 3; unit++) value /= 1024;
  return value + ["", "Ki", "Mi", "Gi"][unit];
}

function sizeText(bytes) {
  let unit = 0;
  for (; bytes >= 1024 && unit < 4; unit++) bytes /= 1024;
  return `${Number(bytes.toFixed(1))} ${["B", "KiB", "MiB", "GiB", "TiB"][unit]}`;
}

function metricText(name, value) {
  if (!isNumber(value)) return String(value ?? "");
  if (/(^|_)share$/.test(name)) return percent(value);
  return Number.isInteger(value) ? count(value) : figure(value);
}

const pairs = (values) =>
  Object.entries(values)
    .map(([name, value]) => `${name}=${valueText(value)}`)
    .join(" ");

function order(a, b) {
  if (isNumber(a) && isNumber(b)) return a - b;
  return String(a) < String(b) ? -1 : Number(String(a) > String(b));
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

// The names that vary in one part of the variants (case, axes or metrics), each with its sorted values.
function dimensionsOf(variants, part) {
  const seen = new Map();
  for (const variant of variants) {
    for (const [name, value] of Object.entries(variant[part] ?? {})) {
      if (typeof value === "object") continue;
      if (!seen.has(name)) seen.set(name, new Set());
      seen.get(name).add(value);
    }
  }
  const lacking = (name) => part !== "metrics" && variants.some((variant) => !(name in variant[part]));
  return [...seen]
    .filter(([name, values]) => values.size > 1 || lacking(name))
    .map(([name, values]) => ({
      name,
      part,
      values: [...values].sort(order),
      numeric: [...values].every(isNumber),
      of: (variant) => variant[part]?.[name],
    }));
}

// What charts plot: bandwidth, or for a run that moves no bytes, its latency or its time.
function measureOf(timed) {
  if (timed.some((variant) => variant.gbps)) return { name: "GB/s", of: (variant) => variant.gbps, sign: 1 };
  const name = ["ns", "cycles"].find((metric) => timed.some((variant) => isNumber(variant.metrics?.[metric])));
  if (name) return { name, of: (variant) => variant.metrics?.[name], sign: -1, latency: true };
  return { name: "time, µs", of: (variant) => variant.time_us, sign: -1 };
}

// The best of some variants; an unchecked one never wins over a checked one.
function bestOf(variants, measure) {
  const lead = (a, b) => (a.status === "ok") - (b.status === "ok") || measure.sign * (measure.of(a) - measure.of(b));
  return variants.reduce((best, variant) => (lead(variant, best) > 0 ? variant : best));
}

const isTimed = (variant) => variant.time_us > 0 && ["ok", "unchecked"].includes(variant.status);
const isFlagged = (variant, flag) => variant.flags?.includes(flag) ?? false;
const isQualified = (variant) => isFlagged(variant, "different-answer") || isFlagged(variant, "weak-check");
const contends = (variant) => isTimed(variant) && !isFlagged(variant, "different-answer");
const isFailed = (variant) => ["wrong", "crashed", "timeout", "compile-error"].includes(variant.status);

// Leaves out a case name whose value follows from another's, such as a size that is chosen for each stride.
function freeNames(names, variants) {
  const follows = (name, leader) =>
    (leader.values.length > name.values.length || name.values[0] > leader.values[0]) &&
    [...groupBy(variants, leader.of).values()].every((same) =>
      same.every((each) => name.of(each) === name.of(same[0])),
    );
  return names.filter((name) => !names.some((leader) => follows(name, leader)));
}

// All that the sections need to know about one run. Its variants come ranked, case by case.
function viewOf(run) {
  const variants = run.variants;
  const cases = groupBy(variants, (variant) => pairs(variant.case));
  const standing = new Map();
  for (const members of cases.values()) {
    const ties = members.filter((variant) => variant.tied).length;
    members.forEach((variant, k) => {
      if (contends(variant)) standing.set(variant, { rank: k + 1, ties, ratio: variant.time_us / members[0].time_us });
    });
  }
  const measure = measureOf([...standing.keys()]);
  const peak = run.device?.peak_gbps;
  const caseNames = dimensionsOf(variants, "case");
  return {
    run,
    variants,
    cases,
    standing,
    contested: variants.length > cases.size,
    measure,
    measured: [...standing.keys()].filter((variant) => isNumber(measure.of(variant))),
    caseNames,
    freeCases: freeNames(
      caseNames,
      [...cases.values()].map(([first]) => first),
    ),
    axes: dimensionsOf(variants, "axes"),
    peakShare: (variant) => (peak > 0 && variant.gbps && !variant.link ? variant.gbps / peak : undefined),
  };
}

function labelOf(view, variant) {
  const values = [...view.caseNames, ...view.axes].map((name) => `${name.name}=${valueText(name.of(variant))}`);
  return values.join(" ") + (variant.status === "unchecked" ? " (unchecked)" : "");
}
