// The overview, the pages of samples, genes and pathways, and the search that leads to them.

const MOST_FOUND = 200; // listed of each kind
const ROWS_FOUND = 5; // shown at first of each table
const [overview, page] = ["#overview", "#page"].map((id) => document.querySelector(id));
const overviewTitle = document.title;
let overviewViews, heatMaps, directory;
let pageViews = [];

const viewsIn = (root, name) => [...root.querySelectorAll(".view")].map((one) => new View(one, name));

// The names that have a page, by kind.
function namesWithPages() {
  if (directory) return directory;
  const found = { sample: new Set(), gene: new Set(), pathway: new Set() };
  for (const column of Object.values(data.tables).flat().filter(({ link }) => link)) {
    for (const name of namesIn(column)) found[kindOf(name, column.link)].add(name);
  }
  return (directory = new Map(Object.entries(found).map(([kind, names]) => [kind, [...names].sort()])));
}

const meant = (kind, text) => namesMeant(text, namesWithPages().get(kind), kind === "sample");
const same = (kind, text) => namesSame(text, namesWithPages().get(kind), kind === "sample");

// A table's values of `result`, in the rows whose `key` is the text.
function lookUp(table, result, key, text) {
  const [results, column] = [result, key].map((wanted) => data.tables[table]?.find((one) => one.key === wanted));
  const rows = column ? [...column.codes.keys()].filter(holding(column, namesSame(text, namesIn(column)))) : [];
  return rows.map((row) => valueAt(results, row));
}

// The pathways that have this gene as a member, or a part of this name in a heat map.
function pathwaysHolding(text, genes) {
  const members = genes.length === 1 ? lookUp("members", "pathway", "gene", genes[0]) : [];
  const parts = Object.values(data.maps).flatMap((map) => map.rows).filter(([part, own]) => part !== own);
  const names = namesMeant(text, parts.map(([part]) => part));
  const mapped = parts.filter(([part]) => names.includes(part)).map(([, own]) => own);
  return [...new Set([...members, ...mapped])];
}

// A section for each table, under the title that it first has, for its rows that mention a text.
function sectionsOfMentions() {
  const places = [overview, ...[...document.querySelectorAll("template")].map(({ content }) => content)];
  const sections = new Map();
  for (const root of places.flatMap((place) => [...place.querySelectorAll(".view")])) {
    const { table } = root.dataset;
    if (sections.has(table)) continue;
    const view = element("div", { className: "view" });
    Object.assign(view.dataset, { table, id: table, key: ANY_COLUMN, rows: ROWS_FOUND, none: "", omit: "", chart: "" });
    const heading = root.previousElementSibling?.closest("h3") ?? root.closest("section").querySelector("h2");
    sections.set(table, element("section", {}, element("h2", {}, heading.textContent), view));
  }
  return sections.values();
}

// Show the sentence that says whether a gene was measured, and what became of it.
function tellState(text, mustTell) {
  const state = Object.keys(data.genes).find((key) => namesSame(text, data.genes[key]).length);
  if (state || mustTell) page.querySelector(`[data-state=${state ?? data.otherGenes}]`).hidden = false;
  return state;
}

function listFound(text) {
  const found = Object.fromEntries([...namesWithPages().keys()].map((kind) => [kind, meant(kind, text)]));
  found.pathway = [...new Set([...lookUp("pathways", "pathway", "id", text), ...found.pathway])];
  found.holding = pathwaysHolding(text, found.gene);
  for (const list of page.querySelectorAll("[data-found]")) {
    const names = found[list.dataset.found];
    const items = names.slice(0, MOST_FOUND).map((name) => element("li", {}, linkTo(name, list.dataset.found)));
    if (names.length > MOST_FOUND) items.push(element("li", {}, `and ${counted(names.length - MOST_FOUND)} more`));
    list.append(...items);
    list.closest("section").hidden = !names.length;
  }
  page.querySelector(".similar").hidden = same("sample", text).length > 0;
  page.append(...sectionsOfMentions());
  const views = viewsIn(page, text);
  const isEmpty = !page.querySelector("section:not([hidden])");
  // A longer name that holds the text says nothing of a gene that is called just so.
  const mayBeGene = isEmpty || found.gene.length > 0;
  page.querySelector(".nothing").hidden = Boolean(tellState(text, mayBeGene)) || !isEmpty;
  return views;
}

// A name that is not exactly one sample, gene or pathway is searched for.
function openPage(kind, text) {
  const names = namesWithPages().has(kind) ? same(kind, text) : [];
  const [shownKind, name] = names.length === 1 ? [kind, names[0]] : ["find", text];
  page.replaceChildren(document.getElementById(`${shownKind}-page`).content.cloneNode(true));
  for (const place of page.querySelectorAll(".name")) place.textContent = name;
  for (const part of page.querySelectorAll("[data-of]")) if (part.dataset.of !== name) part.remove();
  document.title = `${name} · ${overviewTitle}`;
  if (shownKind === "gene") tellState(name, !name.includes("+"));
  return shownKind === "find" ? listFound(text) : viewsIn(page, name);
}

// The contents begin with the parts of the page that is open.
function listParts() {
  const headings = [...page.querySelectorAll("section:not([hidden]) > h2")];
  const button = (heading) => element("button", { onclick: () => moveTo(heading.parentElement) }, heading.textContent);
  document.querySelector("#parts").replaceChildren(...(headings.length > 1 ? headings.map(button) : []));
}

function moveTo(place) {
  place.tabIndex = -1;
  place.focus({ preventScroll: true });
  place.scrollIntoView();
}

// The browser does nothing for an address that it is at already, wherever the reader has scrolled.
function go(address) {
  if (new URL(address, location).hash !== location.hash) return void (location.hash = address);
  history.replaceState(null, "");
  followAddress();
}

function followAddress() {
  const { kind, name, query } = currentAddress();
  const isPage = name !== undefined;
  [overview.hidden, page.hidden] = [isPage, !isPage];
  page.replaceChildren();
  document.title = overviewTitle;
  pageViews = isPage ? openPage(kind, name) : [];
  if (!isPage) {
    overviewViews ??= viewsIn(overview);
    heatMaps ??= [...overview.querySelectorAll("[data-map]")].map((root) => new HeatMap(root));
  }
  for (const part of isPage ? pageViews : [...overviewViews, ...heatMaps]) part.follow(query);
  listParts();
  const start = isPage ? page : kind && document.getElementById(kind);
  if (start) moveTo(start);
  if (history.state || !start || isPage) scrollTo(0, history.state?.top ?? 0);
}

function find(event) {
  event.preventDefault();
  const text = event.target.elements.text.value.trim();
  const [samples, ...others] = [...namesWithPages().keys()].map((kind) => same(kind, text));
  const isSample = samples.length === 1 && !others.flat().length;
  if (text) go(isSample ? pathOf("sample", samples[0]) : pathOf("find", text));
}

// The contents keep the overview's filters. A click with a key is the browser's, as for a new tab.
function followLink(event) {
  const link = event.target.closest("a[href^='#']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  const keepsFilters = link.closest("nav") && page.hidden;
  go(link.hash + (keepsFilters ? location.hash.replace(/^[^?]*/, "") : ""));
}

function showAll(isPrinted) {
  for (const view of page.hidden ? overviewViews : pageViews) view.show(isPrinted);
  for (const details of document.querySelectorAll("details")) details.open = isPrinted;
}

unpack(document.querySelector("#data").dataset.packed).then((found) => {
  data = found;
  history.scrollRestoration = "manual";
  const keepPlace = () => history.replaceState({ top: scrollY }, "");
  addEventListener("click", ({ target }) => target.closest("a, canvas") && keepPlace(), true);
  addEventListener("click", followLink);
  addEventListener("submit", keepPlace, true);
  addEventListener("beforeunload", keepPlace);
  addEventListener("hashchange", followAddress);
  addEventListener("beforeprint", () => showAll(true));
  addEventListener("afterprint", () => showAll(false));
  document.querySelector("#find").onsubmit = find;
  followAddress();
  document.body.ariaBusy = false;
});
// On a narrow screen the contents unfold from the bar that holds the search.
const contents = document.querySelector("#unfold");
addEventListener("click", ({ target }) => (contents.ariaExpanded = target === contents && contents.ariaExpanded !== "true"));
addEventListener("click", ({ target }) => {
  const button = target.closest("figure button");
  if (button) button.ariaPressed = button.ariaPressed !== "true";
});
