"use strict";
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const svg = document.querySelector("#drawing > svg");
const communityOf = element => [...element.classList].find(name => /^c\d/.test(name));

function sortTable(table, heading) {
  const descending = heading.getAttribute("aria-sort") !== "descending";
  const key = row => row.cells[heading.cellIndex];
  const number = cell => (isNaN(cell.dataset.value) ? -Number.MAX_VALUE : Number(cell.dataset.value));
  const compare = (a, b) => ("value" in a.dataset ? number(a) - number(b) : a.textContent.localeCompare(b.textContent));
  const rows = [...table.tBodies[0].rows].sort((a, b) => compare(key(a), key(b)) * (descending ? -1 : 1));
  all("th", table).forEach(other => other.removeAttribute("aria-sort"));
  heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
  table.tBodies[0].append(...rows);
}

for (const heading of all(".list th")) {
  heading.tabIndex = 0;
  heading.onclick = () => sortTable(heading.closest("table"), heading);
  heading.onkeydown = event => event.key === "Enter" && heading.click();
}

let chosen;
function choose(community) {
  chosen = community === chosen ? undefined : community;
  for (const part of all("[class]", svg)) part.classList.toggle("dim", !!chosen && !part.classList.contains(chosen));
  for (const row of all("#communities tbody tr")) row.classList.toggle("chosen", communityOf(row) === chosen);
}

for (const row of all("#communities tbody tr")) {
  row.onclick = () => {
    if (!getSelection().isCollapsed) return;
    choose(communityOf(row));
    if (chosen) svg.scrollIntoView({behavior: "smooth", block: "nearest"});
  };
}

document.querySelector("#filter")?.addEventListener("input", event => {
  const wanted = event.target.value.toLowerCase();
  for (const row of all("#communities tbody tr")) row.hidden = !row.lastChild.textContent.toLowerCase().includes(wanted);
});

const view = svg.viewBox.baseVal;
const whole = {x: 0, y: 0, width: view.width, height: view.height};
for (const button of all("[data-zoom]")) {
  button.onclick = () => {
    const width = view.width / button.dataset.zoom;
    const height = view.height / button.dataset.zoom;
    const centred = {x: view.x + (view.width - width) / 2, y: view.y + (view.height - height) / 2, width, height};
    Object.assign(view, width < whole.width ? centred : whole);
  };
}

let dragged = 0;
svg.onpointerdown = () => { dragged = 0; };
svg.onpointermove = event => {
  if (event.buttons !== 1 || event.pointerType === "touch") return;
  dragged += Math.hypot(event.movementX, event.movementY);
  view.x -= event.movementX * view.width / svg.clientWidth;
  view.y -= event.movementY * view.width / svg.clientWidth;
};
svg.onclick = event => {
  const part = event.target.closest("svg [class]");
  if (dragged < 4) choose(part ? communityOf(part) : undefined);
};

for (const tools of all(".tools")) tools.hidden = false;
