// A view of a table: its filters, its order, its pages of rows, and its export.

const MOST_IN_MENU = 30; // with more choices, a filter is typed
const MOST_SUGGESTED = 3000;
// Print has a page's rows and a filtered list whole, up to what a browser can lay out. Of the
// overview's other tables it has the first rows.
const [MOST_PRINTED, FIRST_PRINTED] = [5000, 50];
const LONGEST_FILE_NAME = 100; // characters of the filters in a saved file's name
const LONG_TEXT = 24; // characters; longer text wraps
const ANY_COLUMN = "*"; // as a key

class View {
  // On a page, `name` chooses the rows by the column that the view has as its key.
  constructor(root, name) {
    const { table, key, where, omit, rows, chart } = root.dataset;
    const all = data.tables[table];
    const column = (wanted) => all.find((one) => one.key === wanted);
    Object.assign(this, { root, name, id: root.dataset.id, size: Number(rows) });
    const having = (rows, one, value) => (column(one) ? rows.filter(holding(column(one), [value])) : []);
    this.base = key === ANY_COLUMN ? rowsMentioning(all, name) : [...all[0].codes.keys()];
    if (key && key !== ANY_COLUMN) this.base = having(this.base, key, name);
    if (where) this.base = having(this.base, where, "yes");
    const isTelling = (one) => one.key !== where && (one.key !== key || Array.isArray(one.values[0]));
    const offered = all.filter((one) => isTelling(one) && !omit.split(" ").includes(one.key));
    this.columns = offered.filter((one) => !one.hidden);
    this.saved = all.filter((one) => this.columns.includes(one) || one.key === key);
    this.chart = chart.split(" ").map(column);
    this.isRecord = root.classList.contains("record");
    const varies = ({ codes }) => this.base.some((row) => codes[row] !== codes[this.base[0]]);
    const filtered = offered.filter((one) => one.filter && (!key || varies(one)));
    this.filters = filtered.map((one) => [one, this.control(one)]);
    this.build();
  }

  part(selector) {
    return this.root.querySelector(selector);
  }

  build() {
    const { root } = this;
    if (!this.base.length) {
      if (!root.dataset.none) root.closest("section").hidden = true;
      root.replaceChildren(element("p", { className: "note" }, root.dataset.none));
      return;
    }
    root.replaceChildren(document.querySelector("#view").content.cloneNode(true));
    const labels = this.filters.map(([{ heading }, control]) => element("label", {}, element("span", {}, heading), control));
    this.part(".filters").prepend(...labels);
    this.part(".headings").append(...this.columns.map((column) => this.heading(column)));
    this.part(".running td").colSpan = this.columns.length;
    const terms = [...this.columns, ...this.filters.map(([column]) => column)].filter((one) => one.meaning);
    for (const { heading, meaning } of new Set(terms)) {
      this.part(".terms").append(element("b", {}, `${heading}: `), `${meaning} `);
    }
    root.oninput = () => this.change({ page: 1 });
    this.part(".clear").onclick = () => {
      for (const [, control] of this.filters) control.value = "";
      this.change({ page: 1 });
      this.filters[0][1].focus();
    };
    this.part(".previous").onclick = () => this.change({ page: this.page - 1 });
    this.part(".next").onclick = () => this.change({ page: this.page + 1 });
    this.part(".copy").onclick = (event) => this.copy(event.target);
    this.part(".save").onclick = () => this.save();
    new ResizeObserver(() => requestAnimationFrame(() => this.fit())).observe(root.parentElement);
  }

  control(column) {
    const codes = new Set(this.base.map((row) => column.codes[row]));
    const names = [...new Set([...codes].flatMap((code) => partsOf(column.values[code])))].sort();
    const options = () => names.slice(0, MOST_SUGGESTED).map((name) => new Option(name, name));
    if (names.length <= MOST_IN_MENU && column.link !== "sample" && !column.typed) {
      return element("select", { name: column.key }, new Option("all", ""), ...options());
    }
    const input = element("input", { type: "search", name: column.key, autocomplete: "off" });
    const suggest = () => {
      const list = element("datalist", { id: `${this.root.closest("[id]").id}.${this.id}.${column.key}` }, ...options());
      this.root.append(list);
      input.setAttribute("list", list.id);
    };
    input.addEventListener("focus", suggest, { once: true });
    return input;
  }

  // Numbers start with the largest, text with A. A leading minus says descending.
  heading(column) {
    const [first, second] = column.isNumber ? [`-${column.key}`, column.key] : [column.key, `-${column.key}`];
    const onclick = () => this.change({ sort: this.sort === first ? second : first, page: 1 });
    const button = element("button", { onclick, title: column.meaning ?? "" }, column.heading);
    const cell = element("th", { className: column.isNumber ? "number" : "", scope: "col" }, button);
    cell.dataset.heading = column.heading;
    return cell;
  }

  follow(query) {
    if (!this.base.length) return;
    for (const [{ key }, control] of this.filters) {
      const text = query.get(`${this.id}.${key}`) ?? "";
      control.value = text;
      if (control.value !== text) control.append(new Option(text, text, false, true));
    }
    this.sort = query.get(`${this.id}.sort`) ?? "";
    this.page = Math.trunc(Number(query.get(`${this.id}.page`))) || 1;
    this.select();
  }

  change(changes) {
    Object.assign(this, changes).select();
    const chosen = Object.fromEntries(this.filters.map(([{ key }, { value }]) => [key, value]));
    const settings = { ...chosen, sort: this.sort, page: this.page > 1 ? this.page : "" };
    rememberView(this.id, settings, this.root.closest("section").id);
  }

  select() {
    const active = this.filters.filter(([, control]) => control.value);
    const tests = active.map(([column, { value, tagName }]) => {
      const isTyped = tagName === "INPUT";
      return holding(column, isTyped ? namesMeant(value, namesIn(column), column.link === "sample") : [value]);
    });
    this.rows = this.base.filter((row) => tests.every((test) => test(row)));
    const sign = this.sort.startsWith("-") ? -1 : 1;
    const sorted = this.columns.find(({ key }) => key === this.sort.replace(/^-/, ""));
    if (sorted) {
      const { codes } = sorted; // missing values always come last
      this.rows.sort((a, b) => (codes[a] < 0) - (codes[b] < 0) || sign * (codes[a] - codes[b]));
    }
    this.root.querySelectorAll("thead th").forEach((cell, at) => {
      cell.ariaSort = this.columns[at] !== sorted ? null : sign < 0 ? "descending" : "ascending";
    });
    this.part(".order").textContent = this.rows.length > 1 ? this.orderWords(sorted, sign) : "";
    this.part(".clear").hidden = !active.length;
    this.chosen = active.map(([{ heading }, { value }]) => `${heading}: ${value}`);
    const title = [data.name, this.name, this.root.closest("section").querySelector("h2").textContent];
    this.part(".running td").textContent = [...title, ...this.chosen].filter(Boolean).join(" · ");
    if (this.chart.every(Boolean)) this.part(".chart").replaceChildren(...histograms(...this.chart, this.rows));
    this.page = Math.max(Math.min(this.page, Math.ceil(this.rows.length / this.size)), 1);
    this.show();
  }

  orderWords(sorted, sign) {
    if (!sorted) return data.orders[this.root.dataset.table] ?? "";
    const [rising, falling] = sorted.isNumber ? ["the smallest first", "the largest first"] : ["from A to Z", "from Z to A"];
    return `By “${sorted.heading}”, ${sign < 0 ? falling : rising}.`;
  }

  show(isPrinted = false) {
    if (!this.base.length) return;
    const first = isPrinted ? 0 : (this.page - 1) * this.size;
    const printed = this.name !== undefined || this.chosen.length ? MOST_PRINTED : FIRST_PRINTED;
    const rows = this.rows.slice(first, first + (isPrinted ? printed : this.size));
    const last = first + rows.length;
    const lines = rows.map((row) => element("tr", {}, ...this.columns.map((column) => this.cell(column, row))));
    this.part("tbody").replaceChildren(...lines);
    const [from, to, all] = [first + 1, last, this.rows.length].map(counted);
    this.part("output").textContent = rows.length ? `${from}–${to} of ${all}` : "No rows match";
    this.part(".printed").hidden = last === this.rows.length;
    const ends = [[".previous", first === 0], [".next", last === this.rows.length]];
    for (const [button, isEnd] of ends) this.part(button).ariaDisabled = isEnd; // keeps the focus
    this.fit();
  }

  // Where the columns do not fit, each row becomes a card.
  fit() {
    this.root.classList.toggle("cards", this.isRecord);
    if (this.part("table").offsetWidth > this.root.clientWidth + 1) this.root.classList.add("cards");
  }

  cell(column, row) {
    const value = valueAt(column, row);
    const cell = element("td", { className: column.isNumber ? "number" : "" });
    cell.dataset.heading = column.heading;
    if (value === undefined) {
      cell.append(element("i", {}, column.empty ?? "–"));
      return cell;
    }
    const texts = column.isNumber ? [column.texts[column.codes[row]]] : partsOf(value);
    const isLinked = (text) => column.link && text !== this.name;
    const parts = texts.map((text) => (isLinked(text) ? linkTo(text, column.link) : text));
    const content = element("span", {}, ...parts.flatMap((part, at) => (at ? [", ", part] : [part])));
    if (column.style === "word") content.dataset.word = texts[0];
    if (column.style === "share") content.prepend(element("meter", { value, ariaHidden: true }));
    if (texts.join(", ").length > LONG_TEXT && column.link !== "sample") cell.classList.add("long");
    cell.append(content);
    return cell;
  }

  async copy(button) {
    const written = navigator.clipboard.writeText(asTabSeparated(this.saved, this.rows));
    button.textContent = await written.then(() => "Copied", () => "Not allowed: use Save");
    setTimeout(() => (button.textContent = "Copy"), 2000);
  }

  save() {
    const file = new Blob([asTabSeparated(this.saved, this.rows)], { type: "text/tab-separated-values" });
    const safe = (parts) => parts.filter(Boolean).join("_").replace(/[^\p{L}\p{N}+-]+/gu, "_");
    const whole = safe([data.isSimulated && "simulated", data.name, this.name, this.id]);
    const chosen = this.filters.map(([{ key }, { value }]) => value && (["yes", "no"].includes(value) ? `${key}-${value}` : value));
    const download = `${safe([whole, [...safe(chosen)].slice(0, LONGEST_FILE_NAME).join("")])}.tsv`;
    element("a", { href: URL.createObjectURL(file), download }).click();
  }
}
