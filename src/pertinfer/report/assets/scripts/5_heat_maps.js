// A heat map of samples under tracks of their groups and lesions. Each line is a canvas, one
// pixel to a sample.

const GROUP_COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#332288", "#999933", "#882255", "#44aa99"];
const LESION_COLOURS = {
  mutated: "#1c2733", labelled: "#1c2733", amplified: "#d55e00", deleted: "#0072b2", hypermethylated: "#009e73",
  "no known lesion": "#f4f7fa", "not sequenced": "#c9d1d9", "not assayed": "#c9d1d9",
};

function trackColour({ isLesion, values }, code) {
  if (code < 0) return "white";
  if (isLesion) return LESION_COLOURS[values[code]] ?? "#cc79a7";
  return GROUP_COLOURS[code] ?? `hsl(${36 * code} 55% 75%)`;
}

function stepColour(step) {
  const strength = Math.abs(step) / data.steps;
  const full = step > 0 ? [178, 24, 43] : [33, 102, 172];
  return `rgb(${full.map((part) => 255 + strength * (part - 255)).join(" ")})`;
}

function legend(title, entries) {
  const keys = entries.map(([text, colour]) => {
    const swatch = element("i", {});
    swatch.style.background = colour;
    return element("span", {}, swatch, text);
  });
  return element("div", {}, element("b", {}, `${title}:`), ...keys);
}

class HeatMap {
  constructor(root) {
    Object.assign(this, { root, id: `map.${root.dataset.map}` }, data.maps[root.dataset.map]);
    this.menu = root.querySelector("select");
    this.menu.append(...data.tracks.map(({ name }, at) => new Option(name, at)));
    this.menu.closest("label").hidden = !data.tracks.length;
    this.menu.oninput = () => {
      this.draw();
      rememberView(this.id, { order: this.menu.value }, root.closest("section").id);
    };
    const keysOf = (track) => track.values.map((value, code) => [value, trackColour(track, code)]);
    const lesions = [...new Map(data.tracks.filter(({ isLesion }) => isLesion).flatMap(keysOf))];
    const least = this.values.some((row) => row.some((step) => step < 0)) ? -1 : 0;
    const scale = [-1, -0.5, 0, 0.5, 1].filter((share) => share >= least);
    root.querySelector(".legend").append(
      legend(root.dataset.unit, scale.map((share) => [(share * this.limit).toFixed(1), stepColour(share * data.steps)])),
      ...data.tracks.filter(({ isLesion }) => !isLesion).map((track) => legend(track.name, keysOf(track))),
      lesions.length ? legend("Lesions", lesions) : "",
    );
  }

  follow(query) {
    const order = query.get(`${this.id}.order`) ?? "";
    if (order === this.drawnOrder) return;
    this.menu.value = data.tracks[order] ? order : "";
    this.draw();
  }

  draw() {
    const columns = [...this.order.keys()];
    const by = data.tracks[(this.drawnOrder = this.menu.value)]?.codes;
    if (by) columns.sort((a, b) => by[this.order[a]] - by[this.order[b]]);
    const tracks = data.tracks.flatMap((track) => {
      const label = track.isLesion ? linkTo(track.name, "feature") : element("span", {}, track.name);
      return [label, this.line(columns, (column) => trackColour(track, track.codes[this.order[column]]))];
    });
    const rows = this.rows.flatMap(([name, target], at) => {
      const label = Object.assign(linkTo(target, "feature"), { textContent: name, title: target });
      return [label, this.line(columns, (column) => stepColour(this.values[at][column]))];
    });
    this.root.querySelector(".lines").replaceChildren(...tracks, element("b", {}, this.root.dataset.unit), ...rows);
  }

  line(columns, colourOf) {
    const canvas = element("canvas", { width: columns.length, height: 1 });
    const pen = canvas.getContext("2d");
    columns.forEach((column, x) => {
      pen.fillStyle = colourOf(column);
      pen.fillRect(x, 0, 1, 1);
    });
    const sampleAt = ({ offsetX }) => {
      const place = Math.min(Math.floor((columns.length * Math.max(offsetX, 0)) / canvas.clientWidth), columns.length - 1);
      return valueAt(data.tables.samples[0], this.order[columns[place]]);
    };
    canvas.onmousemove = (event) => (canvas.title = sampleAt(event));
    canvas.onclick = (event) => (location.hash = pathOf("sample", sampleAt(event)));
    return canvas;
  }
}
