// Shows and hides what writers/explorer.py prepared. Users' texts only ever become text nodes.
"use strict";
const PAGE = 25; // lines
const EXCERPT = 200; // characters

const byId = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];
const data = JSON.parse(byId("data").textContent);
const text = (position) => data.texts[position];
const lines = data.lines.map(
  ([address, outcome, flaky, gain, names, listed, quotes, remarks, cells], at) =>
    ({ at, address, outcome, flaky, gain, names, listed, quotes, remarks, cells }),
);
const patterns = data.patterns.map((members) => new Set(members));
const [rowMenus, facetMenus, outcomeButtons, patternBoxes] = ["row", "facet", "outcome", "pattern"]
  .map((name) => all(`[name=${name}]`));
const ADDRESS = ["task", "item", "metric"];
const state = { matches: [], page: 0, open: null, sortBy: null, order: 1 };

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

const grouping = () => byId("grouping").selectedIndex;
const conversationsOf = (line) => byId(`talk-${line.at}`)?.content;
const normalise = (words) => words.toLowerCase().replace(/\s+/g, " ");

function searchable(line) {
  const quoted = line.quotes.flat().map(([, body]) => body);
  const texts = [...line.names.slice(1), ...quoted, ...line.remarks, ...line.cells].map(text);
  const turns = conversationsOf(line)?.querySelectorAll(".es-text, code") ?? [];
  return normalise([...texts, ...[...turns].map((turn) => turn.textContent)].join("\0"));
}

const hasOutcome = (line, outcome) =>
  outcome === "all" || (outcome === "flaky" ? line.flaky : line.outcome === outcome);

function filter() {
  const query = normalise(byId("search").value).trim();
  const chosen = [
    [rowMenus[grouping()].value, data.groupings[grouping()]],
    ...facetMenus.map((menu, n) => [menu.value, data.facets[n]]),
  ].filter(([value]) => value !== "");
  const inScope = lines.filter(
    (line) =>
      chosen.every(([value, labels]) => labels[line.at] === Number(value)) &&
      (!query || (line.words ??= searchable(line)).includes(query)),
  );
  for (const button of outcomeButtons) {
    const count = inScope.filter((line) => hasOutcome(line, button.value)).length;
    button.nextElementSibling.textContent = count.toLocaleString("en");
  }
  const outcome = outcomeButtons.find((button) => button.checked).value;
  const matches = inScope.filter((line) => hasOutcome(line, outcome));
  patternBoxes.forEach((box, n) => {
    box.parentElement.hidden = !box.checked && !matches.some((line) => patterns[n].has(line.at));
  });
  const ticked = patterns.filter((_, n) => patternBoxes[n].checked);
  const kept = matches.filter((line) => !ticked.length || ticked.some((set) => set.has(line.at)));
  Object.assign(state, { matches: sorted(kept), page: 0 });

  for (const part of all("[data-grouping]")) {
    part.hidden = Number(part.dataset.grouping) !== grouping();
  }
  for (const band of all(".picture button")) {
    band.setAttribute("aria-pressed", band.value === rowMenus[grouping()].value);
  }
  draw();
}

function sorted(matches) {
  if (state.sortBy === null) return matches;
  const { compare } = new Intl.Collator("en", { numeric: true });
  const key = (line) => text([line.names[2], ...line.listed][state.sortBy]).slice(0, EXCERPT);
  const isScore = state.sortBy === 4;
  return matches.sort((a, b) => state.order * (isScore ? a.gain - b.gain : compare(key(a), key(b))));
}

function draw() {
  const count = state.matches.length;
  const first = state.page * PAGE;
  const shown = state.matches.slice(first, first + PAGE);
  const [from, to, of] = [first + 1, first + shown.length, count].map((n) => n.toLocaleString("en"));
  byId("status").textContent = count
    ? `${from} to ${to} of ${of}. Click one to read it.`
    : "No item matches. Choose another outcome, or clear the filters.";
  byId("previous").disabled = first === 0;
  byId("next").disabled = first + PAGE >= count;
  byId("list").replaceChildren(
    ...shown.flatMap((line) => (line === state.open ? [entry(line), card(line)] : [entry(line)])),
  );
}

function entry(line) {
  const [label, row, item] = line.names.map(text);
  const [question, before, after, from, to] = line.listed.map((at) => text(at).slice(0, EXCERPT));
  const button = element(
    "button",
    "line",
    element("span", "", element("b", "", item), row),
    ...[question, before, after].map((start) => element("span", "", element("bdi", "", start))),
    element("span", line.outcome, element("b", "", label), `${from} → ${to}`),
  );
  button.id = `line-${line.at}`;
  button.setAttribute("aria-expanded", line === state.open);
  button.onclick = () => open(line === state.open ? null : line);
  return button;
}

function quote([label, body]) {
  const box = Object.assign(element("div", "es-text", text(body)), { tabIndex: 0, dir: "auto" });
  return element("div", "", element("div", "es-label", text(label)), box);
}

function card(line) {
  const made = byId("card").content.firstElementChild.cloneNode(true);
  const [label, row, item] = line.names.map(text);
  const [shared, ...sides] = line.quotes;
  const header = made.querySelector("header");
  header.append(element("b", `es-tag es-${line.outcome}`, label), `${row} · item ${item}`);
  header.after(...line.remarks.map((at) => element("p", "es-remark", text(at))), ...shared.map(quote));
  made.querySelectorAll("section").forEach((section, side) => {
    section.firstElementChild.append(element("b", "", text(line.listed[3 + side])));
    section.append(...sides[side].map(quote));
  });
  const cells = line.cells.map((at, n) => text(at) && `${data.columns[n]}: ${text(at)}`);
  made.append(conversationsOf(line)?.cloneNode(true) ?? "");
  made.append(element("div", "es-label", cells.filter(Boolean).join(" · ")));
  return made;
}

function open(line) {
  const focused = line ?? state.open;
  const address = new URLSearchParams(line?.address.map((value, n) => [ADDRESS[n], value]));
  history.replaceState(null, "", `#${address}`);
  state.open = line;
  draw();
  byId(`line-${focused.at}`).focus();
  if (line) byId(`line-${line.at}`).scrollIntoView();
}

function reset(outcome) {
  byId("filters").reset();
  outcomeButtons.find((button) => button.value === outcome).checked = true;
  filter();
}

function followAddress() {
  const named = new URLSearchParams(location.hash.slice(1));
  if (!named.has("item")) return;
  const line = lines.find(({ address }) =>
    ADDRESS.every((key, n) => !named.has(key) || named.get(key) === address[n]),
  );
  if (!line) {
    byId("status").textContent = `This file does not hold item “${named.get("item")}”.`;
    return byId("status").scrollIntoView();
  }
  if (!state.matches.includes(line)) reset(line.outcome);
  state.page = Math.floor(state.matches.indexOf(line) / PAGE);
  open(line);
}

for (const band of all(".picture button")) {
  band.onclick = () => {
    rowMenus[grouping()].value = band.value;
    for (const box of patternBoxes) box.checked = false;
    filter();
    byId("examples").focus();
    byId("examples").scrollIntoView();
  };
}
for (const header of all("#head button")) {
  header.onclick = () => {
    state.order = state.sortBy === Number(header.value) ? -state.order : 1;
    state.sortBy = Number(header.value);
    for (const other of all("#head button")) other.dataset.order = other === header ? state.order : 0;
    filter();
  };
}
for (const [id, step] of [["previous", -1], ["next", 1]]) {
  byId(id).onclick = () => {
    state.page += step;
    draw();
  };
}
byId("filters").oninput = byId("grouping").onchange = filter;
byId("filters").onsubmit = (event) => event.preventDefault();
byId("clear").onclick = () => reset("all");
window.onhashchange = followAddress;
reset(lines.some((line) => line.outcome === "broken") ? "broken" : "all");
followAddress();
