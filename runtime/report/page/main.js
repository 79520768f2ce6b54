// Puts the page together: the heading, the findings, the other sections and the provenance of one run.

const MOST_REASONS = 20;
const { page, results } = JSON.parse(document.getElementById("data").textContent);
const titleOf = (run) => (run.device?.name ? `${run.spec} on ${run.device.name}` : `${run.spec} for ${run.arch}`);

function overview({ run, variants, cases }) {
  const tally = [...groupBy(variants, (variant) => variant.status)].map(
    ([status, all]) => `${count(all.length)} ${status}`,
  );
  const part = run.valid > variants.length ? ` of ${run.estimated ? "about " : ""}${count(run.valid)}` : "";
  const facts = [
    `${count(variants.length)}${part} variant${part || variants.length !== 1 ? "s" : ""}${cases.size > 1 ? ` in ${count(cases.size)} cases` : ""}: ${tally.join(", ")}`,
    cases.size === 1 && [...cases.keys()][0],
    run.device?.peak_gbps > 0 && `${run.arch}, peak ${count(run.device.peak_gbps)} GB/s`,
    run.provenance?.started,
  ];
  const warnings = [
    run.stopped
      ? `Stopped early: ${run.stopped}.`
      : run.complete === false && "Unfinished: these are the results so far.",
    run.missing_shards && `Missing shards: ${dataText(run.missing_shards)}.`,
    run.unfinished_shards && `Unfinished shards: ${dataText(run.unfinished_shards)}.`,
  ];
  return [
    element("h1", {}, titleOf(run)),
    run.about && element("p", {}, run.about),
    note(facts.filter(Boolean).join("  ·  ")),
    warnings.filter(Boolean).map((warning) => element("p", { class: "warn" }, warning)),
  ];
}

function findingsSection({ run }) {
  const findings = run.findings ?? [];
  const styles = { best: "lead", tie: "lead", range: "lead", caution: "warn", flagged: "warn" };
  const items = findings.map((finding) => element("li", { class: styles[finding.kind] }, finding.text));
  const effects = findings.filter((finding) => finding.kind === "effect");
  const longest = most(effects.map((effect) => Math.log(effect.ratio)));
  const bar = (effect) => [
    element("span", { class: "number" }, effect.axis),
    element("div", { class: "bar", style: `--share: ${percent(Math.log(effect.ratio) / longest)}` }),
    element("span", {}, `${effect.ratio.toFixed(2)}×`),
  ];
  return section(
    "findings",
    "Findings",
    items.length ? element("ul", {}, items) : note("No variant of this run has a time, so nothing is ranked."),
    effects.length > 1 && [
      element("h3", {}, "The best value over the worst"),
      element("div", { class: "effects" }, effects.map(bar)),
    ],
  );
}

function failuresSection(view) {
  const kind = (variant) => `${variant.status} ${(variant.reason ?? "").replace(/-?\d[\da-fx.,+-]*/gi, "")}`;
  const groups = [
    ...groupBy(
      view.variants.filter((each) => isFailed(each) || each.status === "skipped"),
      kind,
    ).values(),
  ];
  groups.sort((a, b) => isFailed(b[0]) - isFailed(a[0]) || b.length - a.length);
  const item = ([first, ...rest]) =>
    element(
      "li",
      {},
      element("span", { class: isFailed(first) && "bad" }, `${count(rest.length + 1)} ${first.status}: `),
      (first.reason ?? "").split("\n")[0],
      " ",
      element("button", { class: "id", onclick: () => view.choose(first, true) }, first.id.slice(0, 8)),
    );
  const shown = groups.slice(0, MOST_REASONS);
  const rest =
    groups.length > shown.length && note(`${count(groups.length - shown.length)} more reasons are in the table.`);
  return groups.length > 0 && section("failures", "Failed and skipped", element("ul", {}, shown.map(item)), rest);
}

function provenanceSection({ run }) {
  const facts = Object.entries(run.provenance ?? {}).filter(([name]) => name !== "fingerprint");
  const made = factList([...facts, ["summary", run.summary]]);
  return section(
    "provenance",
    "Provenance",
    element("div", { class: "charts" }, made, factList(Object.entries(run.device ?? {}))),
  );
}

function themeButton() {
  const root = document.documentElement;
  const onclick = () => (root.dataset.theme = root.dataset.theme === "dark" ? "light" : "dark");
  return element("button", { id: "theme", onclick }, "Light / dark");
}

function show(number) {
  const view = viewOf(results.runs[number]);
  view.sources = { lines: page.lines, files: page.files[number] };
  const chosen = view.variants.find((variant) => variant.id === page.chosen) ?? view.variants[0];
  const sections = [
    findingsSection(view),
    chartSection(view),
    heatSection(view),
    tableSection(view),
    variantSection(view, chosen),
    failuresSection(view),
    provenanceSection(view),
  ].filter(Boolean);
  const links = sections.map((each) => element("a", { href: `#${each.id}` }, each.firstChild.textContent));
  const runs = results.runs.length > 1 && menu("run", results.runs.map(titleOf), number, show);
  replace(document.getElementById("top"), element("b", {}, "Heddle"), element("nav", {}, links), runs, themeButton());
  replace(document.getElementById("main"), overview(view), sections);
}

const darkness = matchMedia("(prefers-color-scheme: dark)");
const followSystem = () => (document.documentElement.dataset.theme = darkness.matches ? "dark" : "light");
darkness.addEventListener("change", followSystem);
followSystem();
show(
  Math.max(
    0,
    results.runs.findIndex((run) => run.variants.some((variant) => variant.id === page.chosen)),
  ),
);
