// Two variants side by side.

const MARKED_RATIO = 1.1; // rows that differ by this much stand out
const RESOLUTION = 1.005; // times this close are equal

function differingValues(sides) {
  const values = sides.map((variant) => ({ ...variant.case, ...variant.axes }));
  const names = Object.keys({ ...values[0], ...values[1] }).filter((name) => values[0][name] !== values[1][name]);
  const rows = names.map((label) => ({ label, values: [], texts: values.map((each) => valueText(each[label])) }));
  return { name: "What differs", rows };
}

function pairTable(view, sides) {
  const cell = (tag, text) => element(tag, { class: "number" }, text);
  const line = ({ label, values: [a, b], texts }) => {
    const ratio = a > 0 && b > 0 && ratioText(b / a);
    return element(
      "tr",
      { class: (a > MARKED_RATIO * b || b > MARKED_RATIO * a) && "differs" },
      element("td", {}, label),
      texts.map((text) => cell("td", text ?? "-")),
      cell("td", ratio !== ratioText(1) && ratio),
    );
  };
  const group = ({ name, rows }) => [element("tr", { class: "group" }, element("th", {}, name)), rows.map(line)];
  const headings = ["", ...sides.map((variant) => variant.id.slice(0, 8)), "ratio"].map((text) => cell("th", text));
  return element(
    "table",
    {},
    element("thead", {}, element("tr", {}, headings)),
    element("tbody", {}, [differingValues(sides), ...figureGroups(view, sides)].map(group)),
  );
}

// As rank_tied() judges two standings.
function timesMeet(...sides) {
  const byKernel = sides.every((side) => side.byKernel);
  const [time, ends] = byKernel ? ["kernel_us", "kernel_interval_us"] : ["time_us", "interval_us"];
  const times = sides.map(({ variant }) => variant[time]);
  const [a, b] = sides.map(({ variant }, k) => variant[ends] ?? [times[k], times[k]]);
  return most(times) <= RESOLUTION * least(times) || (a[0] <= b[1] && b[0] <= a[1]);
}

function pairVerdict(view, sides) {
  const [fast, slow] = sides
    .filter((variant) => view.standing.has(variant))
    .map((variant) => ({ variant, ...view.standing.get(variant) }))
    .sort((a, b) => a.rank - b.rank);
  if (!slow || fast.best !== slow.best) return null;
  if (timesMeet(fast, slow)) return element("p", {}, "Their times cannot be told apart.");
  const [longer, shorter] = [slow, fast].map(({ variant }) => variant.id.slice(0, 8));
  const ratio = ratioText(slow.ratio / fast.ratio);
  return element("p", {}, `${longer} takes ${ratio} as long as ${shorter}.`);
}

// What one side has and the other lacks: its accesses, and the lines of its source.
function pairSide(view, variant, other) {
  const [own, others] = [variant, other].map((each) => sourceLines(view, each));
  const common = new Set(others);
  const lines = own && others ? own.filter((k) => !common.has(k)).map((k) => view.sources.lines[k]) : [];
  const id = variant.id.slice(0, 8);
  const fold = (title, content) => element("details", {}, element("summary", {}, title), content);
  return [
    limiterSentence(variant, `For ${id}, the`),
    variant.access_picture && fold(`The accesses of ${id}`, accessPicture(variant.access_picture)),
    lines.length > 0 && fold(`The lines that only ${id} has`, element("pre", {}, lines.join("\n"))),
  ];
}

// The pair behind the first finding that has one, trends last.
// With none, the first variant and the last of its case that ran.
function firstPair(view) {
  const shown = view.run.findings?.filter((finding) => finding.shown && finding.example) ?? [];
  const example = (shown.find((finding) => finding.kind !== "trend") ?? shown[0])?.example;
  const [members] = view.cases.values();
  const last = members.findLast(isTimed) ?? members.at(-1);
  return example?.map(view.byId) ?? [members[0], last === members[0] ? view.variants[1] : last];
}

function pairSection(view, first, second) {
  if (view.variants.length < 2) return null;
  const body = element("div");
  const whole = section("pair", "Side by side", body);
  const arch = view.facts.arch ? ["--arch", view.facts.arch] : [];
  let [sides, held] = [first && second ? [first, second] : firstPair(view), false];
  function draw() {
    const [a, b] = sides;
    const hold = element("input", { type: "checkbox", checked: held && "", onchange: () => (held = !held) });
    replace(
      body,
      element(
        "div",
        { class: "controls" },
        "A variant that you choose goes on the right, beside the best of its case.",
        element("label", {}, hold, " Keep the left one"),
        element("button", { onclick: () => ((sides = [b, a]), draw()) }, "Swap"),
      ),
      element(
        "div",
        { class: "charts" },
        element("div", { class: "scroll" }, pairTable(view, sides)),
        element(
          "div",
          {},
          pairVerdict(view, sides),
          pairSide(view, a, b),
          pairSide(view, b, a),
          suggestion(view, "With the instruction mix:", "explain", sides, arch),
        ),
      ),
    );
  }
  view.setBeside = (variant) => {
    const left = held ? sides[0] : (view.standing.get(variant)?.best ?? sides[0]);
    sides = left !== variant ? [left, variant] : [variant, sides.find((side) => side !== variant)];
    draw();
  };
  view.showPair = (a, b) => {
    sides = [a, b];
    draw();
    whole.scrollIntoView();
  };
  draw();
  return whole;
}
