"use strict";

const data = JSON.parse(document.getElementById("data").textContent);

// lowerBound returns the index of the first element of sorted that is not below value.
function lowerBound(sorted, value) {
  let low = 0, high = sorted.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (sorted[middle] < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

// neighbour returns the nearest of rows after row (direction 1) or before it (-1).
function neighbour(rows, row, direction) {
  return direction > 0 ? rows[lowerBound(rows, row + 1)] : rows[lowerBound(rows, row) - 1];
}

function shortSite(site) {
  return site?.File ? `${site.File.slice(site.File.lastIndexOf("/") + 1)}:${site.Line}` : "";
}

// element never parses its children, so a user's text stays text.
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function nodeName(node) { return node || "test"; }
function byId(id) { return document.getElementById(id); }
function heading(title, detail = "") { return element("h2", "", title, element("span", "", detail)); }

function button(className, text, action) {
  const made = element("button", className, text);
  made.addEventListener("click", action);
  return made;
}

function addTo(lists, key, value) {
  if (!lists.has(key)) lists.set(key, []);
  lists.get(key).push(value);
}

// duration is exact, unless it is given a number of digits.
function duration(nanoseconds, digits) {
  const [size, unit] = [[1e9, "s"], [1e6, "ms"], [1e3, "µs"]].find(([size]) => nanoseconds >= size) ?? [1, nanoseconds ? "ns" : "s"];
  return Number((nanoseconds / size).toPrecision(digits)) + unit;
}
