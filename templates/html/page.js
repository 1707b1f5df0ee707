// What the pages share: the look of a chart, and drawing it once it comes near the screen.
"use strict";

// Each page adds its kinds of chart: (data, width) => ({ traces, layout, onClick }).
const kinds = {};
const root = document.documentElement;

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

// Plotly reads tags in a label and %{...} in a template. So a name goes through here, and into no template.
const plain = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

// Names in a suite tend to differ at either end.
function shorten(text, length) {
  const letters = [...text];
  const half = Math.floor(length / 2);
  return letters.length <= length ? text : `${letters.slice(0, half).join("")}…${letters.slice(1 - half).join("")}`;
}

const percent = (share) => `${share < 0 ? "" : "+"}${(share * 100).toFixed(1)}%`;

const axis = (more) => ({
  automargin: true,
  ticklabelstandoff: 5,
  gridcolor: colour("rule"),
  zeroline: false,
  zerolinecolor: colour("faint"),
  ...more,
});

// One row for each name, from the top. Rows go by number, as two names can look alike once shortened.
const rowAxis = (names, width) =>
  axis({
    tickvals: names.map((_, row) => row),
    ticktext: names.map((name) => plain(shorten(name, Math.min(44, Math.floor(width / 19))))),
    range: [names.length - 0.5, -0.5],
    fixedrange: true,
    showgrid: false,
  });

const panelAxis = (index) => (index ? `y${index + 1}` : "y");

// Titled panels, one above the other, over one x axis.
function stack(panels, xaxis) {
  const layout = { xaxis: axis({ anchor: panelAxis(panels.length - 1), ...xaxis }), annotations: [] };
  const share = 1 / panels.length;
  panels.forEach(({ title, ...yaxis }, index) => {
    const top = 1 - (index + 0.3 * Math.min(1, panels.length / 4)) * share;
    const domain = [Math.max(0, 1 - (index + 1) * share), top];
    layout[panelAxis(index).replace("y", "yaxis")] = axis({ domain, fixedrange: true, ...yaxis });
    const place = { xref: "paper", yref: "paper", x: 0, y: top, xanchor: "left", yanchor: "bottom" };
    layout.annotations.push({ ...place, text: `<b>${title}</b>`, showarrow: false });
  });
  return layout;
}

// A dashed line across a panel.
const level = (index, y) => ({
  type: "line",
  xref: "paper",
  yref: panelAxis(index),
  x0: 0,
  x1: 1,
  y0: y,
  y1: y,
  line: { color: colour("faint"), width: 1, dash: "dash" },
});

const BEHAVIOUR = { displayModeBar: false, showTips: false, typesetMath: false };

async function draw(chart) {
  try {
    if (chart.classList.contains("broken")) chart.replaceChildren();
    chart.classList.remove("broken");
    await plot(chart);
  } catch (error) {
    chart.classList.add("broken");
    chart.textContent = chart.ariaLabel = `This chart could not be drawn: ${error.message}`;
  }
}

async function plot(chart) {
  const data = JSON.parse(chart.nextElementSibling.textContent);
  const { traces, layout, onClick } = kinds[chart.dataset.kind](data, chart.clientWidth);
  const look = {
    paper_bgcolor: colour("page"),
    plot_bgcolor: colour("page"),
    font: { family: getComputedStyle(chart).fontFamily, size: 12, color: colour("text") },
    margin: { l: 8, r: 16, t: 16, b: 8 },
    showlegend: true,
    legend: { orientation: "h", x: 0, y: 1.02, yanchor: "bottom" },
    hovermode: "closest",
    hoverlabel: { bgcolor: colour("panel"), bordercolor: colour("faint"), font: { color: colour("text") } },
    // A finger on a chart scrolls the page.
    dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
  };
  await Plotly.newPlot(chart, traces, { ...look, ...layout }, BEHAVIOUR);
  if (onClick) chart.on("plotly_click", ({ points }) => onClick(points[0], chart));
}

const watcher = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) {
      if (!isIntersecting || root.classList.contains("printing")) continue;
      watcher.unobserve(target);
      draw(target);
    }
  },
  { rootMargin: "300px" },
);

const drawWhenSeen = () => document.querySelectorAll(".chart").forEach((chart) => watcher.observe(chart));

// A link to a case opens its fold. Not every browser does that by itself.
function reveal() {
  const fold = document.getElementById(location.hash.slice(1))?.closest("details");
  if (fold) fold.open = true;
  fold?.scrollIntoView();
}

// Paper cannot be scrolled or unfolded. Past this many cases, drawing them all would stall the browser.
const MAX_PRINTED_CARDS = 40;
let openedToPrint = [];
addEventListener("beforeprint", () => {
  root.classList.add("printing");
  const cards = [...document.querySelectorAll("details.card:not([hidden])")];
  openedToPrint = cards.length > MAX_PRINTED_CARDS ? [] : cards.filter((card) => !card.open);
  openedToPrint.forEach((card) => (card.open = true));
  for (const chart of document.querySelectorAll(".chart")) {
    if (!chart.closest("details:not([open]), [hidden]")) draw(chart);
  }
});
addEventListener("afterprint", () => {
  root.classList.remove("printing");
  openedToPrint.forEach((card) => (card.open = false));
  watcher.disconnect();
  drawWhenSeen();
});

let drawnWidth = root.clientWidth;
addEventListener("resize", () => {
  if (root.clientWidth !== drawnWidth) drawWhenSeen();
  drawnWidth = root.clientWidth;
});
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawWhenSeen);
addEventListener("hashchange", reveal);
addEventListener("DOMContentLoaded", () => {
  reveal();
  drawWhenSeen();
});
