// The overview, the pages of samples, genes and pathways, and the search that leads to them.

const MOST_FOUND = 200; // listed of each kind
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

// A table's values of `result`, in the rows that have any of these names as their `key`.
function lookUp(table, result, key, names) {
  const [results, column] = [result, key].map((wanted) => data.tables[table]?.find((one) => one.key === wanted));
  const rows = column ? [...column.codes.keys()].filter(holding(column, names)) : [];
  return rows.map((row) => valueAt(results, row));
}

function listFound(text) {
  const found = Object.fromEntries([...namesWithPages().keys()].map((kind) => [kind, meant(kind, text)]));
  found.pathway = [...new Set([...lookUp("pathways", "pathway", "id", [text]), ...found.pathway])];
  found.aimed = lookUp("guides", "gene", "guide", [text]);
  found.holding = lookUp("members", "pathway", "gene", found.gene.length === 1 ? found.gene : []);
  for (const list of page.querySelectorAll("[data-found]")) {
    const names = found[list.dataset.found];
    const items = names.slice(0, MOST_FOUND).map((name) => element("li", {}, linkTo(name, list.dataset.found)));
    if (names.length > MOST_FOUND) items.push(element("li", {}, `and ${counted(names.length - MOST_FOUND)} more`));
    list.append(...items);
    list.closest("section").hidden = !names.length;
  }
  page.querySelector(".nothing").hidden = Object.values(found).some((names) => names.length);
}

// A name that is not exactly one sample, gene or pathway is searched for.
function openPage(kind, text) {
  const names = namesWithPages().has(kind) ? same(kind, text) : [];
  const [shownKind, name] = names.length === 1 ? [kind, names[0]] : ["find", text];
  page.replaceChildren(document.getElementById(`${shownKind}-page`).content.cloneNode(true));
  page.querySelector(".name").textContent = name;
  document.title = `${name} · ${overviewTitle}`;
  if (shownKind === "find") listFound(text);
  return viewsIn(page, name);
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
  const start = isPage ? page : kind && document.getElementById(kind);
  if (start) {
    start.tabIndex = -1;
    start.focus({ preventScroll: true });
  }
  if (history.state) scrollTo(0, history.state.top);
  else if (start && !isPage) start.scrollIntoView();
  else scrollTo(0, 0);
}

function find(event) {
  event.preventDefault();
  const text = event.target.elements.text.value.trim();
  const [samples, ...others] = [...namesWithPages().keys()].map((kind) => same(kind, text));
  const isSample = samples.length === 1 && !others.flat().length;
  if (text) location.hash = isSample ? pathOf("sample", samples[0]) : pathOf("find", text);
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
  addEventListener("submit", keepPlace, true);
  addEventListener("beforeunload", keepPlace);
  addEventListener("hashchange", followAddress);
  addEventListener("beforeprint", () => showAll(true));
  addEventListener("afterprint", () => showAll(false));
  document.querySelector("#find").onsubmit = find;
  followAddress();
  document.body.ariaBusy = false;
});
// The contents keep the overview's filters.
for (const link of document.querySelectorAll("nav a")) {
  const path = link.hash;
  link.onclick = () => (link.hash = path + (page.hidden ? location.hash.replace(/^[^?]*/, "") : ""));
}
for (const button of document.querySelectorAll("figure button")) {
  button.onclick = () => (button.ariaPressed = button.ariaPressed !== "true");
}
