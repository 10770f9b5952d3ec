// The embedded tables, and how their values are found, shown and saved.
// Names reach the page only as text nodes.
"use strict";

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

const keyFunction = (areSamples) => (areSamples ? barcodeKey : (name) => name.toUpperCase().trim());

// The names that are the same as the text. A sample's may lack parts at its end, such as -01A.
function namesSame(text, names, areSamples) {
  if (names.includes(text)) return [text];
  const keyOf = keyFunction(areSamples);
  const ends = areSamples ? [...text.matchAll(/[^\p{L}\p{N}]/gu)].map(({ index }) => index) : [];
  const keys = names.map(keyOf);
  for (const end of [text.length, ...ends.reverse()]) {
    const key = keyOf(text.slice(0, end));
    if (key && keys.includes(key)) return names.filter((_, at) => keys[at] === key);
  }
  return [];
}

// The names that a reader means: the same ones if there are any, or else all that hold the text.
function namesMeant(text, names, areSamples) {
  const [same, keyOf] = [namesSame(text, names, areSamples), keyFunction(areSamples)];
  const key = keyOf(text);
  return same.length || !key ? same : names.filter((name) => keyOf(name).includes(key));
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
