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
const note = (...children) => element("p", { class: "faint" }, ...children);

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

// These round as runtime/report/figures.c does.
// A format gets all the digits of a number, so that only an exact half goes to the even side.
const rounding = (options) => {
  const format = new Intl.NumberFormat("en-US", { roundingMode: "halfEven", ...options });
  return (value) => format.format(Number(value).toPrecision(60));
};
const count = rounding({ maximumFractionDigits: 0 });
const withPlaces = [0, 1, 2, 3].map((places) =>
  rounding({ minimumFractionDigits: places, maximumFractionDigits: places, useGrouping: false }),
);
const fixed = (value, places) => withPlaces[places](value);
const withDigits = [];
const digits = (value, many) =>
  String(Number((withDigits[many] ??= rounding({ maximumSignificantDigits: many, useGrouping: false }))(value)));

function figure(value) {
  const size = Math.abs(value);
  if (size >= 999.95) return count(value);
  return size < 0.1 ? digits(value, 3) : fixed(value, size < 9.9995 ? 3 : size < 99.995 ? 2 : 1);
}

function ratioText(ratio) {
  if (ratio < 0.1 || ratio > 1e6) return `${digits(ratio, 2)}x`;
  return `${fixed(ratio, ratio < 9.995 ? 2 : Number(ratio < 99.95))}x`;
}

const percent = (share) => `${Math.abs(share) < 0.0005 && share ? digits(share * 100, 2) : fixed(share * 100, 1)}%`;
const timeUnit = (us) => (us >= 1e6 ? ["s", 1e6] : us >= 1e3 ? ["ms", 1e3] : ["µs", 1]);
const timeText = (us) => `${figure(us / timeUnit(us)[1])} ${timeUnit(us)[0]}`;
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
  return `${fixed(bytes, Number(!Number.isInteger(bytes)))} ${["B", "KiB", "MiB", "GiB", "TiB"][unit]}`;
}

function metricText(name, value, whole = true) {
  if (!isNumber(value)) return String(value ?? "");
  if (/(^|_)share$/.test(name)) return percent(value);
  return whole && Number.isInteger(value) ? count(value) : figure(value);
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

// What charts can plot: the figure that the tables lead with, then the others that vary.
function measuresOf(facts, timed) {
  const [unit, us] = timeUnit(timed.length && least(timed.map((variant) => variant.time_us)));
  const usual = [
    { field: "tflops", name: "throughput", heading: "TFLOP/s", higher: true },
    { field: "gbps", name: "bandwidth", heading: "GB/s", higher: true },
    { field: "time_us", name: "time", heading: `time ${unit}`, scale: us },
    { field: "kernel_us", name: "kernel time", heading: `kernel ${unit}`, scale: us },
  ];
  const all = [...facts.metrics, ...usual].map((each) => ({
    ...each,
    sign: each.higher ? 1 : -1,
    of: (variant) =>
      each.metric ? variant.metrics?.[each.metric] : variant[each.field] / (each.scale ?? 1) || undefined,
    text: (value) => (each.metric ? metricText(each.metric, value, each.whole) : figure(value)),
  }));
  const lead = all.find((each) => each.metric === facts.measure.metric && each.field === facts.measure.field);
  const varies = (each) => new Set(timed.map(each.of).filter(isNumber)).size > 1;
  return [lead, ...all.filter((each) => each !== lead && varies(each))];
}

// The best of some variants: by rank within a case, and else by the measure. An unchecked one never wins.
function bestOf(view, variants, measure) {
  const lead = (a, b) => {
    const [first, second] = [view.standing.get(a), view.standing.get(b)];
    if (first.best === second.best) return second.rank - first.rank;
    return (a.status === "ok") - (b.status === "ok") || measure.sign * (measure.of(a) - measure.of(b));
  };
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

// Where each variant that contends stands in its case. Where kernel times order it, `byKernel` has for each
// its ratio to the best, and whether it has such a time.
function standingsOf(members, facts) {
  const ties = members.filter((variant) => variant.tied).length;
  return members.flatMap((variant, k) => {
    const [ratio, byKernel] = facts.byKernel[k] ?? [variant.time_us / members[0].time_us, false];
    const [time, ends] = byKernel ? ["kernel_us", "kernel_interval_us"] : ["time_us", "interval_us"];
    const spread = variant[ends] && (variant[ends][1] - variant[ends][0]) / 2 / variant[time];
    return contends(variant) ? [[variant, { rank: k + 1, ties, ratio, spread, byKernel, best: members[0] }]] : [];
  });
}

// All that the sections need to know about one run. Its variants come ranked, case by case.
function viewOf(run, facts, measureNumber) {
  const variants = run.variants;
  // The JSON's figure is rounded, and rounding it again could give another last digit than the tables have.
  for (const variant of variants) if (variant.gbps > 0) variant.gbps = variant.bytes / variant.time_us / 1e3;
  const [cases, standing, ceilings] = [new Map(), new Map(), new Map()];
  let first = 0;
  for (const each of facts.cases) {
    const members = variants.slice(first, (first += each.count));
    cases.set(pairs(members[0].case), members);
    for (const [variant, place] of standingsOf(members, each)) standing.set(variant, place);
    for (const variant of members) ceilings.set(variant, each);
  }
  const measures = measuresOf(facts, [...standing.keys()]);
  const measure = measures[measureNumber];
  const caseNames = dimensionsOf(variants, "case");
  return {
    run,
    facts,
    variants,
    cases,
    standing,
    ceilings,
    contested: variants.length > cases.size,
    measures,
    measure,
    measured: [...standing.keys()].filter((variant) => isNumber(measure.of(variant))),
    caseNames,
    freeCases: freeNames(
      caseNames,
      [...cases.values()].map(([best]) => best),
    ),
    axes: dimensionsOf(variants, "axes"),
    byId: (id) => variants.find((variant) => variant.id === id),
  };
}

// Of the level that serves its case. A variant above it cannot be moving those bytes, and has none.
function shareOf(view, variant) {
  const share = variant.gbps / view.ceilings.get(variant).gbps;
  return isTimed(variant) && share > 0 && share <= 1 ? share : undefined;
}

function flagsOf(view, variant) {
  const skips = variant.filtered && !isFlagged(variant, "fits-cache");
  const idle = [...view.ceilings.get(variant).idleFlags, view.standing.get(variant)?.byKernel && "noisy"];
  const flags = (variant.flags ?? []).filter((flag) => !idle.includes(flag));
  return flags.map((flag) => (flag === "above-peak" && skips ? "skips-loads" : flag)).join(" ") || undefined;
}

// Suggests a command about some variants, to be run where the report was made.
function suggestion(view, lead, name, variants, ...more) {
  if (!view.facts.words) return null;
  const quoted = (word) => (/^[\w+=.,:/@%-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);
  const values = variants.map((variant) => ({ ...variant.case, ...variant.axes }));
  const pins = Object.entries(view.facts.pins).flatMap(([key, spelt]) => {
    const texts = spelt.filter(([value]) => values.some((each) => each[key] === value)).map(([, text]) => text);
    return texts.length ? [`--set ${quoted(`${key}=${texts}`)}`] : [];
  });
  const ids = variants.map((variant) => `--id ${quoted(variant.id.slice(0, 8))}`);
  const words = ["heddle", name, view.facts.words, ...ids, ...pins, ...more.flat().map(quoted)];
  return note(lead, " ", element("code", {}, words.join(" ")));
}

function labelOf(view, variant) {
  const values = [...view.caseNames, ...view.axes].map((name) => `${name.name}=${valueText(name.of(variant))}`);
  return values.join(" ") + (variant.status === "unchecked" ? " (unchecked)" : "");
}
