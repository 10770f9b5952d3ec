// The embedded tables, and how their values are found, shown and saved.
// Names reach the page only as text nodes.
"use strict";

const LEAST_BARCODE = 8; // characters of a name that may be found inside a longer one

// `tables` by name. Each column has its sorted distinct `values`, and per row the place of its
// value in `codes`. A value may be a list of names. `pathways` tells their names from genes'.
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

function shown(value, column) {
  if (typeof value !== "number") return wordOf(value);
  if (column.style === "p" && value < 0.01) return value ? value.toExponential(1) : "≈ 0";
  if ((column.isWhole && column.style !== "share") || Math.abs(value) >= 100) return counted(value);
  return value.toFixed(Math.abs(value) >= 10 ? 1 : 2); // three digits are embedded
}

// A TCGA barcode stands for its patient, whatever its length, case and punctuation.
function barcodeKey(name) {
  const plain = name.toUpperCase().replace(/[^\p{L}\p{N}]/gu, "");
  return plain.match(/TCGA.{6}/)?.[0] ?? plain;
}

// The names that a reader means: the same one if there is such, or else all that hold the text.
function namesMeant(text, names, areSamples) {
  if (names.includes(text)) return [text];
  const keyOf = areSamples ? barcodeKey : (name) => name.toUpperCase().trim();
  const [key, keys] = [keyOf(text), names.map(keyOf)];
  const same = names.filter((_, at) => keys[at] === key);
  if (same.length || !key) return same;
  const isWithin = (other) => areSamples && other.length >= LEAST_BARCODE && key.includes(other);
  return names.filter((_, at) => keys[at].includes(key) || isWithin(keys[at]));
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
