// Sorts and filters the leaderboard, and draws the chosen row's learning curves. Texts are only ever set
// through textContent, so none becomes markup.
"use strict";
const board = document.getElementById("board");
const [heading, ...rows] = board.querySelector("table").rows;
const names = [...heading.cells].map((cell) => cell.textContent);
const cells = new Map(rows.map((row) => [row, [...row.cells].map((cell) => cell.textContent)]));
const curves = new Map(JSON.parse(board.dataset.curves).map((points, i) => [rows[i], points]));
const MOST_SHOWN = Number(board.dataset.shown), MOST_CHOICES = 12, SETTINGS_END = names.indexOf("repeats");
const SERIES = [["training", "#009e73"], ["test", "#d55e00"], ["validation", "#0072b2"]];
const filters = [], order = [...rows];

function add(parent, tag, attributes = {}, text = "") {
  const space = tag === "svg" ? "http://www.w3.org/2000/svg" : parent.namespaceURI;
  const element = parent.appendChild(document.createElementNS(space, tag));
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

// All rows of a dataset have the same axes, up to the highest error that any starts from.
function rangesOf(chosen) {
  const column = names.indexOf("dataset"), x = [1, 2], y = [Infinity, 0];
  for (const row of rows.filter((row) => cells.get(row)[column] === cells.get(chosen)[column])) {
    curves.get(row).forEach(([epoch, ...errors], point) => {
      x[1] = Math.max(x[1], epoch);
      y[0] = Math.min(y[0], ...errors.filter((error) => error > 0));
      y[1] = Math.max(y[1], ...(point ? [] : errors));
    });
  }
  return [[x[0] / 2, x[1]], [y[0] / 1.3, Math.max(y[0], y[1]) * 1.3]];
}

function logAxis([least, most], from, to) {
  const decades = Math.log10(most / least), ticks = [];
  const digits = decades > 2.5 ? [1] : decades > 1 ? [1, 2, 5] : [1, 1.5, 2, 3, 4, 5, 7];
  for (let power = Math.floor(Math.log10(least)); 10 ** power <= most; power++)
    if (power % Math.ceil(decades / 8) === 0)
      ticks.push(...digits.map((digit) => Number(`${digit}e${power}`)));
  return {
    ticks: ticks.filter((tick) => tick >= least && tick <= most),
    place: (value) => from + (to - from) * Math.min(Math.log10(Math.max(value, least) / least) / decades, 1),
  };
}

function drawAxes(svg, x, y) {
  for (const tick of [0, ...x.ticks.filter(Number.isInteger)]) {
    add(svg, "path", { class: "grid", d: `M${x.place(tick)} 10V240` });
    add(svg, "text", { x: x.place(tick), y: 255, "text-anchor": "middle" }, tick);
  }
  for (const tick of y.ticks) {
    const label = tick < 1e-3 || tick > 1e4 ? tick.toExponential() : tick;
    add(svg, "path", { class: "grid", d: `M70 ${y.place(tick)}H640` });
    add(svg, "text", { x: 64, y: y.place(tick) + 4, "text-anchor": "end" }, label);
  }
  add(svg, "text", { x: 355, y: 274, "text-anchor": "middle" }, "epoch");
  add(svg, "text", { transform: "translate(12 125) rotate(-90)", "text-anchor": "middle" }, "MSE");
}

function drawCurves(row) {
  const [xRange, yRange] = rangesOf(row), x = logAxis(xRange, 70, 640), y = logAxis(yRange, 240, 10);
  const svg = add(figure, "svg", { width: 800, viewBox: "0 0 800 280", role: "img", "aria-label": "Learning curves" });
  drawAxes(svg, x, y);
  SERIES.forEach(([name, stroke], i) => {
    const points = curves.get(row).filter((point) => point[i + 1] > 0);
    if (!points.length) return;
    const line = points.map((point) => `${x.place(point[0])} ${y.place(point[i + 1])}`).join("L");
    add(svg, "path", { "data-series": name, stroke, "stroke-width": 2, d: `M${line}M655 ${20 + 20 * i}h18` });
    add(svg, "text", { x: 680, y: 24 + 20 * i }, `${name}: ${points.at(-1)[i + 1]}`);
  });
}

function choose(row) {
  for (const other of rows) other.removeAttribute("aria-selected");
  row.setAttribute("aria-selected", true);
  const settings = names.slice(0, SETTINGS_END).map((name, i) => `${name} ${cells.get(row)[i]}`).join(", ");
  const has = curves.get(row).some((point) => point[1] > 0);
  figure.replaceChildren();
  add(figure, "figcaption", {}, `${has ? "Learning curves of" : "There are no curves yet for"} ${settings}`);
  if (has) drawCurves(row);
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
