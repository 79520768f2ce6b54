// The table of variants: sorted by any column, filtered, and drawn a page at a time.

const PAGE_SIZES = [20, 100, 1000];

// A column for each level that some case is held against.
function shareColumns(view) {
  const headings = new Set(view.facts.cases.map((each) => each.heading));
  const under = (name) => (variant) =>
    view.ceilings.get(variant).heading === name ? shareOf(view, variant) : undefined;
  return [...headings].map((name) => ({ name, of: under(name), text: percent, numeric: true }));
}

function columnsOf(view) {
  const number = (name, of, text) => ({ name, of, text, numeric: true });
  const standing = (variant) => (view.contested ? view.standing.get(variant) : undefined);
  const timed = (field, scale = 1) => (variant) => (isTimed(variant) && variant[field] / scale) || undefined;
  const [unit, us] = timeUnit(least(view.variants.filter(isTimed).map((variant) => variant.time_us)));
  const against = (ratio, variant) =>
    variant.tied ? (standing(variant).ties > 1 ? "tied" : "best") : ratioText(ratio);
  const byKernel = view.facts.cases.some((each) => each.byKernel.length);
  const traced = view.facts.traced.map(({ heading, field, share }) =>
    number(heading, (variant) => variant[field], share ? percent : figure),
  );
  const columns = [
    number("#", (variant) => standing(variant)?.rank, count),
    { name: "id", of: (variant) => variant.id, text: (id) => id.slice(0, 8), style: "id" },
    ...[...view.caseNames, ...view.axes].map((name) => ({ ...name, text: valueText })),
    ...dimensionsOf(view.variants, "metrics").map((name) => {
      const { heading = name.name, whole } = view.facts.metrics.find((each) => each.metric === name.name) ?? {};
      return { ...name, name: heading, text: (value) => metricText(name.name, value, whole) };
    }),
    number(`time ${unit}`, timed("time_us", us), figure),
    ...(byKernel ? [number(`kernel ${unit}`, timed("kernel_us", us), figure)] : []),
    number(
      "±",
      (variant) => view.standing.get(variant)?.spread,
      (spread) => percent(Math.round(spread * 1000) / 1000),
    ),
    number("TFLOP/s", timed("tflops"), figure),
    number("GB/s", timed("gbps"), figure),
    ...shareColumns(view),
    number("vs best", (variant) => standing(variant)?.ratio, against),
    number("regs", (variant) => variant.registers, count),
    number("spill B", (variant) => variant.spill_bytes || undefined, count),
    { name: "limiter", of: (variant) => variant.limiter, text: (_, variant) => view.facts.limiters[variant.id] },
    number("mJ", timed("energy_j", 1e-3), figure),
    ...(view.standing.size ? [] : traced), // a timed run has them for a few variants alone
    { name: "status", of: (variant) => variant.status, text: String },
    { name: "flags", of: (variant) => flagsOf(view, variant), text: String },
  ];
  return columns.filter((column) => view.variants.some((variant) => column.of(variant) !== undefined));
}

function parseNumber(text) {
  const [, digits, unit] = /^(.*?)(ki|mi|gi|%)?$/.exec(text.replaceAll(",", ""));
  return digits === "" ? NaN : Number(digits) * ({ ki: 2 ** 10, mi: 2 ** 20, gi: 2 ** 30, "%": 0.01 }[unit] ?? 1);
}

// A term is `name=a,b`, `name!=a`, `name<n` or `name>=n` on a column, or else a word to look for in the row.
function termTest(term, columns, steady) {
  const [, name, relation, wanted] = /^(.+?)(!=|<=|>=|=|<|>)(.*)$/.exec(term) ?? [];
  const isCalled = (each) => [each.name, each.name.split(" ")[0]].some((n) => n.toLowerCase() === name);
  const column = columns.find(isCalled) ?? steady.find(isCalled);
  if (!column) {
    const words = (variant) => columns.map((each) => cellText(each, variant));
    return (variant) => [variant.id, variant.reason, ...words(variant)].join(" ").toLowerCase().includes(term);
  }
  if (wanted === "") return () => true;
  if (relation === "=" || relation === "!=") {
    const values = new Set(wanted.split(",").flatMap((word) => [word, String(parseNumber(word))]));
    return (variant) => values.has(String(column.of(variant)).toLowerCase()) === (relation === "=");
  }
  const bound = parseNumber(wanted);
  const holds = { "<": (x) => x < bound, "<=": (x) => x <= bound, ">": (x) => x > bound, ">=": (x) => x >= bound };
  return (variant) => holds[relation](column.of(variant));
}

function cellText(column, variant) {
  const value = column.of(variant);
  return value === undefined ? "" : column.text(value, variant);
}

function tableRow(view, columns, variant, longest) {
  const plain = isQualified(variant) ? "unchecked" : { skipped: "faint", unchecked: "unchecked" }[variant.status];
  const tone = isFailed(variant) ? "bad" : plain;
  const wins = view.contested && variant.tied && variant.status === "ok";
  const styles = [tone, wins && "tied", variant === view.chosen && "chosen"];
  const share = (contends(variant) && view.measure.of(variant) / longest) || 0;
  return element(
    "tr",
    { class: styles.filter(Boolean).join(" "), title: variant.reason, ...chooses(view, variant) },
    columns.map((column) =>
      element("td", { class: column.numeric ? "number" : column.style }, cellText(column, variant)),
    ),
    longest > 0 && element("td", {}, element("div", { class: "bar", style: `--share: ${percent(share)}` })),
  );
}

// A case name or an axis with one value has no column, and a filter may still name it.
function steadyNames({ variants: [first] }) {
  const named = (part) => Object.keys(first?.[part] ?? {}).map((name) => ({ name, of: (each) => each[part][name] }));
  return [...named("case"), ...named("axes")];
}

function sortedRows(view, columns, state) {
  const steady = steadyNames(view);
  const tests = state.filter
    .toLowerCase()
    .split(/\s+/)
    .filter(Boolean)
    .map((term) => termTest(term, columns, steady));
  const pool = state.caseNumber ? [...view.cases.values()][state.caseNumber - 1] : view.variants;
  const rows = pool.filter((variant) => tests.every((test) => test(variant)));
  if (!state.column) return rows;
  const has = (variant) => state.column.of(variant) !== undefined; // blanks go last either way
  return rows.sort((a, b) => has(b) - has(a) || state.direction * order(state.column.of(a), state.column.of(b)));
}

function tableSection(view) {
  const columns = columnsOf(view);
  const longest = most(view.measured.map(view.measure.of));
  const state = { filter: "", caseNumber: 0, column: null, direction: 1, page: 0, size: PAGE_SIZES[0], rows: [] };
  const table = element("table");
  const pager = element("div", { class: "controls" });
  const update = (change) => {
    Object.assign(state, { page: 0 }, change);
    state.rows = sortedRows(view, columns, state);
    draw();
  };
  const heading = (column) => {
    const sorted = column === state.column && (state.direction > 0 ? "ascending" : "descending");
    const onclick = () => update({ column, direction: column === state.column ? -state.direction : 1 });
    const attributes = { class: column.numeric && "number", "aria-sort": sorted };
    return element("th", attributes, element("button", { onclick }, column.name));
  };
  const turn = (label, step, disabled) =>
    element("button", { disabled: disabled && "", onclick: () => ((state.page += step), draw()) }, label);
  function draw() {
    const first = state.page * state.size;
    const shown = state.rows.slice(first, first + state.size);
    const end = first + shown.length;
    replace(
      table,
      element("thead", {}, element("tr", {}, columns.map(heading))),
      element(
        "tbody",
        {},
        shown.map((variant) => tableRow(view, columns, variant, longest)),
      ),
    );
    replace(
      pager,
      element(
        "span",
        { id: "shown" },
        end ? `${count(first + 1)} to ${count(end)} of ${count(state.rows.length)}` : "No variant matches",
      ),
      state.rows.length > PAGE_SIZES[0] && [
        turn("Previous", -1, first === 0),
        turn("Next", 1, end === state.rows.length),
        menu("rows", PAGE_SIZES.map(count), PAGE_SIZES.indexOf(state.size), (k) => update({ size: PAGE_SIZES[k] })),
      ],
    );
  }
  view.redrawTable = draw;
  update({});
  const example = view.axes.slice(0, 1).map((axis) => `${axis.name}=${valueText(axis.values[0])} `);
  const filter = element("input", {
    type: "search",
    "aria-label": "Filter",
    placeholder: `Filter: ${example}regs<40 or any word`,
    oninput: (event) => update({ filter: event.target.value }),
  });
  const cases = view.cases.size > 1 && menu("case", ["all", ...view.cases.keys()], 0, (k) => update({ caseNumber: k }));
  const controls = element("div", { class: "controls" }, filter, cases);
  return section("variants", "Variants", controls, element("div", { class: "scroll" }, table), pager);
}
