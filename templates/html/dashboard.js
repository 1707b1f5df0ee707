// The dashboard's chart, and the buttons that choose its range.

const recorded = JSON.parse(document.getElementById("commits").textContent);
let shownCommits = Infinity;

const ranges = document.getElementById("ranges");
ranges.hidden = false;
for (const button of ranges.children) {
  button.onclick = () => {
    shownCommits = Number(button.value);
    for (const each of ranges.children) each.ariaPressed = String(each === button);
    drawWhenSeen();
  };
}

kinds.history = ({ label, unit, absolute, commits, panels, references, steps, drift }, width) => {
  const names = Object.keys(panels);
  const axisOf = (name) => panelAxis(names.indexOf(name));
  const first = Math.max(0, commits.length - shownCommits);
  const commitAt = (index) => recorded.commits[commits[index]];
  const dateAt = (index) => commitAt(index)[1];
  const shown = (name) => panels[name].flatMap((value, index) => (value === null || index < first ? [] : [index]));
  const suffixes = { measured: ` ${plain(unit)}`, standing: absolute ? ` ${plain(unit)}` : "%", reference: "" };

  const marks = [
    ...steps.map(([index, worse, size]) => ({ index, panel: "standing", name: worse ? "worse" : "better", text: `step: ${size}` })),
    ...references.slice(1).map(([index, text]) => ({ index, panel: "reference", name: "new reference", text })),
  ].filter(({ index }) => index >= first);
  const marksAt = Map.groupBy(marks, (mark) => mark.index);
  const about = (name, index) =>
    [
      `${plain(commitAt(index)[0].slice(0, 7))}, ${dateAt(index).slice(0, 10)}`,
      `${panels[name][index]}${suffixes[name]}`,
      ...(marksAt.get(index) ?? []).map((mark) => plain(shorten(mark.text, 80))),
    ].join("<br>");
  const trace = (name, indexes) => ({
    yaxis: axisOf(name),
    x: indexes.map(dateAt),
    y: indexes.map((index) => panels[name][index]),
    customdata: indexes,
    hovertext: indexes.map((index) => about(name, index)),
    hoverinfo: "text",
  });

  const count = commits.length - first;
  const lines = names.map((name) => ({
    ...trace(name, shown(name)),
    showlegend: false,
    mode: count > width / 6 ? "lines" : "lines+markers",
    marker: { size: 5 },
    line: name === "standing" ? { color: colour("text"), width: 2, shape: "hv" } : { color: colour("first"), width: 1 },
  }));
  const looks = {
    worse: ["standing", "triangle-up", "fail"],
    better: ["standing", "triangle-down", "pass"],
    "new reference": ["reference", "square", "faint"],
  };
  const markers = Object.entries(looks).flatMap(([name, [panel, symbol, tone]]) => {
    const indexes = marks.filter((mark) => mark.name === name).map((mark) => mark.index);
    const marker = { symbol, size: 13, color: colour(tone), line: { color: colour("page"), width: 1 } };
    return indexes.length && panel in panels ? [{ ...trace(panel, indexes), name, mode: "markers", marker }] : [];
  });

  const shade = { type: "rect", layer: "below", y0: 0, y1: 1, fillcolor: colour("unsure"), opacity: 0.15, line: { width: 0 } };
  const shapes =
    drift === null
      ? []
      : [{ ...shade, yref: `${axisOf("standing")} domain`, x0: dateAt(Math.max(drift, first)), x1: dateAt(commits.length - 1) }];

  const titles = { measured: plain(shorten(label, 36)), standing: "The code's change (up is worse)", reference: "Relative speed" };
  // A trifle must not fill the panel.
  const scale = (name) => {
    const newest = panels[name][shown(name).at(-1)] ?? 1;
    if (name !== "standing") return { autorangeoptions: { include: [0.95 * newest, 1.05 * newest] } };
    return { zeroline: true, tickformat: "+~g", ...(!absolute && { autorangeoptions: { include: [newest - 3, newest + 3] } }) };
  };
  const day = 24 * 3600 * 1000;
  const alone = Date.parse(`${dateAt(first).replace(" ", "T")}Z`);
  const layout = stack(
    names.map((name) => ({ title: titles[name], nticks: 5, ticksuffix: suffixes[name], ...scale(name) })),
    {
      type: "date",
      showgrid: false,
      tickangle: 0,
      nticks: Math.max(3, Math.floor(width / 110)),
      ...(dateAt(first) === dateAt(commits.length - 1) && { range: [alone - 2 * day, alone + 2 * day] }),
    },
  );
  // A click offers the link and does not follow it: it may be half of the double click that ends a zoom.
  const onClick = ({ customdata }, chart) => {
    const [sha, date] = commitAt(customdata);
    const name = document.createElement(recorded.url ? "a" : "code");
    name.textContent = sha.slice(0, 12);
    if (recorded.url) name.href = recorded.url + encodeURIComponent(sha);
    chart.parentElement.querySelector("figcaption").replaceChildren("Commit ", name, `, ${date.slice(0, 16)} UTC`);
  };
  return { traces: [...lines, ...markers], layout: { ...layout, shapes }, onClick };
};
