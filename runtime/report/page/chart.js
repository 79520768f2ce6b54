// Line charts: the measure against each numeric case.

const CHART = { width: 760, height: 340, left: 58, right: 26, top: 26, bottom: 44 };
const LEAST_TICK_GAP = 20;
const COLORS = 8;
const MOST_SERIES = 2 * COLORS; // the second round of colours is dashed

function roundTicks(low, high, whole) {
  const rough = (high - low) / 6 || 1;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = Math.max(
    whole ? 1 : 0,
    [1, 2, 5, 10].map((k) => k * power).find((size) => size >= rough),
  );
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step + 1e-9) - first + 1 }, (_, k) =>
    Number(((first + k) * step).toPrecision(12)),
  );
}

// For a few values of which some lie too close to be told apart, such as 32 and 33.
function evenly(values) {
  const step = (CHART.width - CHART.left - CHART.right) / (values.length - 1);
  return (x) => CHART.left + step * Math.min(values.filter((value) => value < x).length, values.length - 1);
}

// Logarithmic where the values grow by factors, as sizes and strides do.
function horizontalScale(values) {
  const [low, high] = [values[0], values.at(-1)];
  const middle = values[Math.floor((values.length - 1) / 2)];
  const logarithmic = low > 0 && high / low >= 8 && middle - low < (high - low) / 3;
  const bend = logarithmic ? Math.log2 : Number;
  const span = CHART.width - CHART.left - CHART.right;
  const place = (x) => CHART.left + (span * (bend(x) - bend(low))) / (bend(high) - bend(low) || 1);
  if (values.length <= 12 && values.some((x, k) => k && place(x) - place(values[k - 1]) < LEAST_TICK_GAP))
    return { place: evenly(values), ticks: values };
  if (!logarithmic)
    return { place, ticks: values.length <= 6 ? values : roundTicks(low, high, values.every(Number.isInteger)) };
  if (values.length <= 9) return { place, ticks: values };
  const step = Math.ceil(Math.log2(high / low) / 9);
  const ticks = [];
  for (let power = Math.ceil(Math.log2(low)); 2 ** power <= high; power += step) ticks.push(2 ** power);
  return { place, ticks };
}

function chartFrame(horizontal, y, [floor, top], names) {
  const [left, right, base] = [CHART.left, CHART.width - CHART.right, y(floor)];
  return [
    ...roundTicks(floor, top).map((tick) => [
      shape("line", { class: "grid", x1: left, x2: right, y1: y(tick), y2: y(tick) }),
      shape("text", { x: left - 8, y: y(tick) + 4, "text-anchor": "end" }, tick >= 1000 ? count(tick) : String(tick)),
    ]),
    ...horizontal.ticks.map((tick) =>
      shape("text", { x: horizontal.place(tick), y: base + 18, "text-anchor": "middle" }, valueText(tick)),
    ),
    shape("text", { x: (left + right) / 2, y: base + 38, "text-anchor": "middle" }, names[0]),
    shape("text", { x: 4, y: 12 }, names[1]),
  ];
}

// `marks` are dashed lines: {y, from, to, label} across, or {x} upright.
function chartMark(mark, x, y) {
  const within = (value, edge) =>
    value > 0 ? Math.min(Math.max(x(value), CHART.left), CHART.width - CHART.right) : edge;
  if (mark.x) return shape("line", { class: "mark", x1: within(mark.x), x2: within(mark.x), y1: CHART.top, y2: y(0) });
  const [from, to] = [within(mark.from, CHART.left), within(mark.to, CHART.width - CHART.right)];
  return [
    shape("line", { class: "mark", x1: from, x2: to, y1: y(mark.y), y2: y(mark.y) }),
    shape("text", { class: "mark-label", x: to - 4, y: y(mark.y) - 7, "text-anchor": "end" }, mark.label),
  ];
}

const colorOf = (number) => `var(--c${number % COLORS})`;

function chartSeries(view, series, number, position, measure) {
  const color = colorOf(number);
  const path = series.variants.map((variant) => position(variant).join(",")).join(" ");
  const dots = series.variants.map((variant) => {
    const [cx, cy] = position(variant);
    const hollow = variant.status === "unchecked";
    const style = `stroke: ${color}; fill: ${hollow ? "var(--card)" : color}`;
    const tip = `${measure.heading} ${measure.text(measure.of(variant))}: ${labelOf(view, variant)}`;
    const r = series.variants.length > 40 ? 2 : 3;
    return shape("circle", { cx, cy, r, style, onclick: () => view.choose(variant, true) }, shape("title", {}, tip));
  });
  return [
    shape("polyline", {
      points: path,
      "stroke-dasharray": number >= COLORS && "6 3",
      style: `stroke: ${color}; stroke-width: 2; fill: none`,
    }),
    ...dots,
  ];
}

// A series for each mix of the `splits`' values, with the best variant at each value of `across`.
function seriesOf(view, across, splits, measure) {
  const placed = view.measured.filter((variant) => isNumber(across.of(variant)) && isNumber(measure.of(variant)));
  const label = (variant) => splits.map((split) => `${split.name}=${valueText(split.of(variant))}`).join(" ");
  const compare = (a, b) => splits.reduce((found, split) => found || order(split.of(a[1][0]), split.of(b[1][0])), 0);
  return [...groupBy(placed, label)].sort(compare).map(([name, members]) => ({
    name,
    variants: [...groupBy(members, across.of).values()]
      .map((group) => bestOf(view, group, measure))
      .sort((a, b) => across.of(a) - across.of(b)),
  }));
}

// Joined studies cross each other: a sweep along one name leaves stubs along the others.
function withoutStubs(series) {
  const longest = most(series.map((each) => each.variants.length));
  return series.filter((each) => each.variants.length > longest / 4);
}

function lineChart(view, across, every, measure, marks) {
  const all = withoutStubs(every);
  const step = Math.max(1, (all.length - 1) / (MOST_SERIES - 1));
  const series = all.slice(0, MOST_SERIES).map((_, k) => all[Math.round(k * step)]);
  const plotted = series.flatMap((each) => each.variants);
  const horizontal = horizontalScale([...new Set(plotted.map(across.of))].sort(order));
  const heights = [0, ...plotted.map(measure.of), ...marks.map((mark) => mark.y ?? 0)];
  const floor = least(heights) * 1.08;
  const top = most(heights) * 1.08 || (floor ? 0 : 1);
  const y = (value) => CHART.top + ((CHART.height - CHART.top - CHART.bottom) * (top - value)) / (top - floor);
  const position = (variant) => [horizontal.place(across.of(variant)), y(measure.of(variant))];
  const stroke = (k) => `border-top: 3px ${k < COLORS ? "solid" : "dotted"} ${colorOf(k)}`;
  const key = (each, k) => element("span", {}, element("i", { style: stroke(k) }), each.name);
  return [
    shape(
      "svg",
      {
        viewBox: `0 0 ${CHART.width} ${CHART.height}`,
        role: "img",
        "aria-label": `${measure.name} against ${across.name}`,
      },
      chartFrame(horizontal, y, [floor, top], [across.name, measure.heading]),
      series.map((each, k) => chartSeries(view, each, k, position, measure)),
      marks.map((mark) => chartMark(mark, horizontal.place, y)),
    ),
    series.length > 1 && element("div", { class: "legend" }, series.map(key)),
    every.length > series.length && note(`${series.length} of ${every.length} lines are drawn.`),
    plotted.some((variant) => variant.status === "unchecked") &&
      element("p", { class: "warn" }, "Hollow points are unchecked."),
  ];
}

function chartFigure(view, across, measure, marks) {
  const others = view.freeCases.filter((name) => name !== across);
  const choices = [
    others,
    ...view.axes.map((axis) => [axis]),
    ...(others.length > 1 ? others.map((name) => [name]) : []),
  ];
  const names = choices.map((splits) => splits.map((split) => split.name).join(", ") || "the best");
  const plot = element("div");
  const draw = (k) =>
    replace(plot, lineChart(view, across, seriesOf(view, across, choices[k], measure), measure, marks));
  const first = !others.length && view.axes.length === 1 ? 1 : 0;
  draw(first);
  return element(
    "figure",
    {},
    choices.length > 1 && element("div", { class: "controls" }, menu("a line for", names, first, draw)),
    plot,
  );
}

// The levels that `heddle probe` inferred from this run, if it gave them in the measure.
function levelMarks(view) {
  const { metric } = view.measure;
  const levels = Array.isArray(view.run.levels) && metric ? view.run.levels.filter((level) => level?.[metric] > 0) : [];
  return levels.flatMap((level, k) => {
    const label = `${level.name}${level.bytes > 0 ? `, ${sizeText(level.bytes)}` : ""}: ${count(level[metric])}`;
    const across = { y: level[metric], from: levels[k - 1]?.bytes, to: level.bytes, label };
    return level.bytes > 0 ? [across, { x: level.bytes }] : [across];
  });
}

function ceilingMarks(view) {
  const mark = ({ gbps, name, dram }) => ({ y: gbps, label: `${dram ? "peak" : name} ${count(gbps)} GB/s` });
  const ceilings = groupBy(view.facts.cases, (each) => each.gbps);
  return view.measure.field === "gbps" ? [...ceilings].filter(([gbps]) => gbps > 0).map(([, [any]]) => mark(any)) : [];
}

function chartSection(view) {
  const numeric = view.freeCases.filter((name) => name.numeric && name.values.length > 1);
  if (!numeric.length || !view.measured.length) return null;
  const sized = numeric.find((name) => name.name === "footprint") ?? numeric[0];
  const marks = (name) => [...ceilingMarks(view), ...(name === sized ? levelMarks(view) : [])];
  const figures = numeric.map((name) => chartFigure(view, name, view.measure, marks(name)));
  const { name, metric } = view.measure;
  return section(
    "charts",
    name === metric ? name : name[0].toUpperCase() + name.slice(1),
    note("Each point is the best variant there. Click one to see it."),
    element("div", { class: "charts" }, figures),
  );
}
