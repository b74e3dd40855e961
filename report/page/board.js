// Sorts and filters the leaderboard, and shows the chosen row's learning curves. Texts are only ever set
// through textContent, so none becomes markup.
"use strict";
const board = document.getElementById("board");
const [heading, ...rows] = board.querySelector("table").rows;
const names = [...heading.cells].map((cell) => cell.textContent);
const cells = new Map(rows.map((row) => [row, [...row.cells].map((cell) => cell.textContent)]));
// Each template has a dataset's axes, and the curves of its rows in the table's order.
const curves = new Map([...board.querySelectorAll("template")]
  .flatMap(({ content, dataset }) => JSON.parse(dataset.curves).map((lines) => ({ axes: content.firstChild, lines })))
  .map((curve, i) => [rows[i], curve]));
const MOST_SHOWN = Number(board.dataset.shown), MOST_CHOICES = 12, SETTINGS_END = names.indexOf("repeats");
const filters = [], order = [...rows];

function add(parent, tag, attributes = {}, text = "") {
  const element = parent.appendChild(document.createElementNS(parent.namespaceURI, tag));
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return element;
}

function showRows() {
  const matching = order.filter((row) => filters.every((admits) => admits(cells.get(row))));
  const shown = matching.slice(0, MOST_SHOWN);
  for (const row of shown) row.hidden = false;
  heading.parentNode.replaceChildren(heading, ...shown);
  tellCount(shown.length, matching.length);
}

function tellCount(shown, matching) {
  const all = matching < rows.length ? ` that match, of ${rows.length}` : "";
  count.textContent = `Showing ${shown} of ${matching} rows${all}`;
}

// Numbers go by value and come first, whichever the direction. Other texts go as a person would sort them.
function sortBy(column) {
  const cell = heading.cells[column], sign = cell.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  const compareTexts = new Intl.Collator("en", { numeric: true }).compare;
  const numberOf = (text) => Number(text.split(" ")[0]);
  for (const other of heading.cells) other.removeAttribute("aria-sort");
  cell.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  order.sort((a, b) => {
    const texts = [a, b].map((row) => cells.get(row)[column]), [x, y] = texts.map(numberOf);
    return isNaN(x) - isNaN(y) || sign * (isNaN(x) ? compareTexts(...texts) : x - y);
  });
  showRows();
}

function addFilters(bar) {
  const search = add(bar, "input", { type: "search", placeholder: "Filter by words", "aria-label": "Filter" });
  filters.push((texts) => {
    const line = texts.join(" ").toLowerCase();
    return search.value.toLowerCase().split(" ").every((word) => line.includes(word));
  });
  for (let column = 1; column < SETTINGS_END; column++) {
    const values = new Set(rows.map((row) => cells.get(row)[column]));
    if (values.size < 2 || values.size > MOST_CHOICES) continue;
    const select = add(add(bar, "label", {}, `${names[column]} `), "select", { name: names[column] });
    add(select, "option", { value: "" }, "all");
    for (const value of values) add(select, "option", { value }, value);
    filters.push((texts) => !select.value || texts[column] === select.value);
  }
  bar.addEventListener("input", showRows);
}

function drawCurves({ axes, lines }) {
  const svg = figure.appendChild(axes.cloneNode(true)), legend = add(figure, "div", { class: "legend" });
  for (const [name, path, last] of lines) {
    add(svg, "path", { class: `curve ${name}`, d: path });
    add(legend, "div", { class: name }, `${name}: ${last}`);
  }
}

function choose(row) {
  for (const other of rows) other.removeAttribute("aria-selected");
  row.setAttribute("aria-selected", true);
  const settings = names.slice(0, SETTINGS_END).map((name, i) => `${name} ${cells.get(row)[i]}`).join(", ");
  const has = curves.get(row).lines.length > 0;
  figure.replaceChildren();
  add(figure, "figcaption", {}, `${has ? "Learning curves of" : "There are no curves yet for"} ${settings}`);
  if (has) drawCurves(curves.get(row));
}

function onChoice(element, act) {
  element.tabIndex = 0;
  element.addEventListener("click", act);
  element.addEventListener("keydown", (event) => event.key === "Enter" && act());
}

const bar = board.insertBefore(add(board, "div", { class: "filters" }), board.firstChild);
addFilters(bar);
const count = add(bar, "span", { class: "faint", role: "status" });
const figure = add(board, "figure", { id: "row-curves" });
[...heading.cells].forEach((cell, column) => onChoice(cell, () => sortBy(column)));
for (const row of rows) onChoice(row, () => choose(row));
board.classList.add("live");
tellCount(rows.filter((row) => !row.hidden).length, rows.length);
choose(rows[0]);
