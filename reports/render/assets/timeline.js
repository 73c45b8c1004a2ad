
const PROBLEM = /^\d+\t\d+\t(partial|unreadable|\w+\t(wrong|stuck))\t/;

// Children that are strings become text, never markup.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const withCommas = (digits) => Number(digits).toLocaleString("en-US");
const wordsFor = (result) => document.querySelector(`.legend i.${result}`).parentElement.textContent;

function parseStretch(line) {
  const [first, last, seen, retry, firstOperation, lastOperation, findings, ...counts] = line.split("\t");
  const rows = { killed: new Map(), retried: new Map() };
  for (let i = 0; i < counts.length; i += 3) rows[counts[i]].set(counts[i + 1], counts[i + 2]);
  const points = first === last ? withCommas(first) : `${withCommas(first)} to ${withCommas(last)}`;
  return { points, seen, retry, firstOperation, lastOperation, findings: findings.split(" ").filter(Boolean), rows };
}

function describeStretch(stretch) {
  const facts = element("dl", { className: "facts" });
  const add = (name, ...content) => facts.append(element("dt", {}, name), element("dd", {}, ...content));
  add("Points", stretch.points);
  if (stretch.firstOperation) add("Killed before", element("code", {}, stretch.firstOperation));
  if (stretch.lastOperation && stretch.lastOperation !== stretch.firstOperation) {
    add("Up to", element("code", {}, stretch.lastOperation));
  }
  add("Reader saw", element("i", { className: stretch.seen }), wordsFor(stretch.seen));
  add("Retry", element("i", { className: stretch.retry }), wordsFor(stretch.retry));
  // A finding's own row counts are those of its example, which may lie in another stretch.
  const links = stretch.findings.flatMap((number) => {
    const finding = document.getElementById(`finding-${number}`);
    return finding ? [element("a", { href: `#${finding.id}` }, finding.dataset.headline)] : [];
  });
  if (links.length > 0) add("Findings", ...links);
  return facts;
}

// Row counts after the kill and after a retry that went wrong, between those before the run and those it should leave.
function describeRows(stretch, before, expected) {
  if (stretch.seen === "untested" || stretch.seen === "unreadable") return "";
  const { killed, retried } = stretch.rows;
  const columns = [["before", before?.rows.killed], ["killed", killed], ["retried", retried.size > 0 && retried],
    ["expected", expected?.rows.killed]].filter(([, rows]) => rows);
  const relations = [...new Set(columns.flatMap(([, rows]) => [...rows.keys()]))].sort();
  if (relations.length === 0) return "";
  const cell = (rows, relation) => {
    const count = withCommas(rows.get(relation) ?? 0);
    return element("td", {}, rows === killed || rows === retried ? element("b", {}, count) : count);
  };
  const row = (relation) => element("tr", {}, element("th", { scope: "row" }, relation),
    ...columns.map(([, rows]) => cell(rows, relation)));
  const header = element("tr", {}, element("th", {}, "rows"), ...columns.map(([title]) => element("th", {}, title)));
  const table = element("table", {}, element("thead", {}, header), element("tbody", {}, ...relations.map(row)));
  return element("div", { className: "scroll", tabIndex: 0 }, table);
}

// Lines are parsed only when selected, which keeps a page with 100,000 stretches quick.
class Timeline {
  constructor(card) {
    this.card = card;
    this.track = card.querySelector(".track");
    this.selection = card.querySelector(".selection");
    this.lines = card.querySelector(".stretches").textContent.split("\n").slice(0, -1);
    [this.before, this.expected] = [this.lines.find((line) => line.split("\t", 3)[2] === "before"),
      this.lines[card.dataset.expected]].map((line) => line && parseStretch(line));
    this.firstProblem = this.problemWithin(0, this.lines.length);
    this.index = -1;

    this.track.addEventListener("keydown", (event) => {
      if (!event.altKey && !event.ctrlKey && !event.metaKey && this.press(event.key)) event.preventDefault();
    });
    this.track.addEventListener("click", ({ target }) => {
      const segment = target.closest(".segment");
      if (segment) this.select(this.problemWithin(+segment.dataset.from, +segment.dataset.to) ?? +segment.dataset.from);
    });
    for (const button of card.querySelectorAll("button[data-key]")) {
      button.addEventListener("click", () => this.press(button.dataset.key));
    }
  }

  problemWithin(from, to) {
    for (let index = from; index < to; index++) {
      if (PROBLEM.test(this.lines[index])) return index;
    }
    return undefined;
  }

  // After its own last problem comes the first of the next timeline that has one. Returns whether there is any.
  goToNextProblem() {
    const later = this.problemWithin(this.index + 1, this.lines.length);
    const place = timelines.indexOf(this) + 1;
    const next = later !== undefined ? this : [...timelines.slice(place), ...timelines].find(hasProblem);
    if (!next) return false;
    next.select(later ?? next.firstProblem);
    next.card.scrollIntoView({ block: "nearest" });
    if (next !== this) next.track.focus();
    return true;
  }

  // Returns whether the key means anything here.
  press(key) {
    if (key === "n") return this.goToNextProblem();
    const page = Math.ceil(this.lines.length / 10);
    const steps = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1, PageDown: -page, PageUp: page, Home: -Infinity, End: Infinity };
    const index = this.index + steps[key];
    if (Number.isNaN(index)) return false;
    this.select(Math.min(Math.max(index, 0), this.lines.length - 1));
    return true;
  }

  isInView() {
    const { top, bottom } = this.track.getBoundingClientRect();
    return top >= 0 && bottom <= innerHeight;
  }

  select(index) {
    Timeline.lastUsed = this;
    this.index = index;
    for (const segment of this.track.children) {
      segment.classList.toggle("selected", +segment.dataset.from <= index && index < +segment.dataset.to);
    }
    const stretch = parseStretch(this.lines[index]);
    this.track.setAttribute("aria-valuenow", index + 1);
    this.track.setAttribute("aria-valuetext",
      `Points ${stretch.points}. Reader saw: ${wordsFor(stretch.seen)}. Retry: ${wordsFor(stretch.retry)}.`);
    this.selection.replaceChildren(describeStretch(stretch), describeRows(stretch, this.before, this.expected));
  }
}

const timelines = [...document.querySelectorAll(".timeline")].map((card) => new Timeline(card));

const hasProblem = (timeline) => timeline.firstProblem !== undefined;

// Left, right and n need no focus. The arrows move only a timeline that is in view, and never scroll the page.
document.addEventListener("keydown", (event) => {
  const isPlain = !event.altKey && !event.ctrlKey && !event.metaKey && !event.shiftKey && !event.defaultPrevented;
  if (!isPlain || !["ArrowLeft", "ArrowRight", "n"].includes(event.key) || event.target.closest?.(".scroll")) return;
  const candidates = [Timeline.lastUsed, ...timelines].filter(Boolean);
  const inView = candidates.find((candidate) => candidate.isInView());
  if ((event.key === "n" ? inView ?? candidates[0] : inView)?.press(event.key)) event.preventDefault();
});

// The page opens on its first problem, if it has one.
const troubled = timelines.find(hasProblem);
troubled?.select(troubled.firstProblem);
for (const button of document.querySelectorAll('[data-key="n"]')) button.hidden = !troubled;
