// The embedded tables, and how their values are found, shown and saved.
// Names reach the page only as text nodes.
"use strict";

// `tables` by name. Each column has its sorted distinct `values`, and per row the place of its
// value in `codes`. A value may be a list of names; numbers come with the `texts` that show them.
// `pathways` tells their names from genes', and `genes` lists the measured ones by their state.
let data;

async function unpack(packed) {
  const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const found = await new Response(stream).json();
  return { ...found, pathways: new Set(found.pathways) };
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const counted = (number) => number.toLocaleString("en");
const valueAt = (column, row) => column.values[column.codes[row]];
const wordOf = (value) => (value === true ? "yes" : value === false ? "no" : String(value));
const partsOf = (value) => (value === undefined ? [] : [value].flat().map(wordOf));

const plain = (name) => name.toUpperCase().replace(/[^\p{L}\p{N}]/gu, "");
const spelled = (name) => name.toUpperCase().trim().replace(/[-_. ]/g, "-");
const barcodeOf = (name) => plain(name).match(/TCGA.{6,}/)?.[0];
const PATIENT_LENGTH = "TCGAA1A0SB".length;

// Case and the kind of separator do not count. TCGA barcodes agree as far as both go, and a sample
// that is named for its patient alone is the primary tumour.
function sameSample(text) {
  const [typed, spelling] = [barcodeOf(text), spelled(text)];
  return (name) => {
    const own = typed && barcodeOf(name);
    if (!own) return spelled(name) === spelling;
    const whole = own.length > PATIENT_LENGTH ? own : `${own}01`;
    return whole.startsWith(typed) || typed.startsWith(whole);
  };
}

// A name that holds the text, one that the text goes on from, or any barcode of the same patient.
function similarSample(text) {
  const [letters, spelling] = [plain(text), spelled(text)];
  const patients = [...spelling.split("-"), barcodeOf(text)?.slice(6, PATIENT_LENGTH)].filter(Boolean);
  return (name) =>
    (letters && plain(name).includes(letters)) ||
    spelling.startsWith(`${spelled(name)}-`) ||
    patients.includes(barcodeOf(name)?.slice(6, PATIENT_LENGTH));
}

function namesSame(text, names, areSamples) {
  if (names.includes(text)) return [text];
  const wanted = text.toUpperCase().trim();
  return names.filter(areSamples ? sameSample(text) : (name) => name.toUpperCase().trim() === wanted);
}

// The names that a reader means: the same ones if there are any, or else all that resemble the text.
function namesMeant(text, names, areSamples) {
  const [same, wanted] = [namesSame(text, names, areSamples), text.toUpperCase().trim()];
  if (same.length || !wanted) return same;
  return names.filter(areSamples ? similarSample(text) : (name) => name.toUpperCase().includes(wanted));
}

function namesIn(column) {
  return (column.names ??= [...new Set(column.values.flatMap(partsOf))]);
}

// A test of whether a row has any of these names in this column.
function holding(column, names) {
  const wanted = new Set(names);
  const found = column.values.map((value) => partsOf(value).some((part) => wanted.has(part)));
  return (row) => found[column.codes[row]];
}

// The rows with a text that no link leads from, such as a guide or a clinical group.
function rowsMentioning(columns, text) {
  const rows = [...columns[0].codes.keys()];
  const searched = columns.filter((one) => !one.link && !one.hidden && !one.isNumber);
  if (namesSame(text, searched.map(({ heading }) => heading)).length) return rows;
  const names = namesMeant(text, searched.flatMap(namesIn));
  const tests = searched.map((column) => holding(column, names));
  return names.length ? rows.filter((row) => tests.some((test) => test(row))) : [];
}

// Text that a spreadsheet would run as a formula gets a leading apostrophe.
function savedCell(value) {
  if (typeof value === "number") return String(value);
  const text = partsOf(value).join("; ").replace(/^(?=\s*[=+\-@])/, "'");
  return /["\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

function asTabSeparated(columns, rows) {
  const cells = columns.map(({ values }) => values.map(savedCell));
  const lines = rows.map((row) => columns.map(({ codes }, at) => cells[at][codes[row]] ?? ""));
  const header = columns.map(({ heading }) => savedCell(heading));
  return [header, ...lines].map((line) => `${line.join("\t")}\n`).join("");
}
