// The dashboard's chart. Commits count from 1 along x, so that a busy day is as readable as a quiet month.

const recorded = JSON.parse(document.getElementById("commits").textContent);

const PANELS = {
  base: { title: "Chained change (up is slower)", ticks: { tickformat: "+.1~%", zeroline: true }, show: percent },
  reference: { title: "Relative speed (up is faster)", show: (speed) => speed.toFixed(2) },
  time: { title: "Time a step", ticks: { ticksuffix: " ms" }, show: () => "" },
};

kinds.history = ({ commits, panels, milliseconds, references, steps, drift }, width) => {
  const signals = Object.keys(panels);
  const axisOf = (signal) => panelAxis(Math.max(0, signals.indexOf(signal)));
  const about = (index) => {
    const [sha, date] = recorded.commits[commits[index]];
    return `${plain(sha.slice(0, 7))}, ${date}`;
  };

  const found = [
    ...steps.map((step) => ({ ...step, name: step.change > 0 ? "step slower" : "step faster" })),
    ...(drift ? [{ ...drift, name: "drift begins" }] : []),
  ].map((each) => ({ ...each, text: `${each.name}: ${percent(each.change)}` }));
  const switches = references
    .slice(1)
    .map(([index, version]) => ({ index, signal: "reference", name: "new reference", text: plain(shorten(version, 80)) }));
  const marks = [...found, ...switches].filter(({ signal }) => signal in panels);

  const marksAt = Map.groupBy(marks, (mark) => mark.index);
  const label = (signal, index) =>
    [
      about(index),
      PANELS[signal].show(panels[signal][index]),
      milliseconds[index] === null ? "build unchanged" : `${milliseconds[index]} ms`,
      ...(marksAt.get(index) ?? []).map((mark) => mark.text),
    ]
      .filter(Boolean)
      .join("<br>");

  const switched = new Set(references.slice(1).map(([index]) => index));
  const lines = signals.map((signal) => {
    const values = panels[signal];
    // The line breaks at a new reference: relative speeds on its two sides do not compare.
    const indexes = values.flatMap((value, index) => [
      ...(signal === "reference" && switched.has(index) ? [null] : []),
      ...(value === null ? [] : [index]),
    ]);
    const each = (read) => indexes.map((index) => (index === null ? null : read(index)));
    return {
      yaxis: axisOf(signal),
      showlegend: false,
      mode: commits.length > width / 6 ? "lines" : "lines+markers",
      x: each((index) => index + 1),
      y: each((index) => values[index]),
      line: { color: colour("first"), width: 1.2 },
      marker: { size: 5 },
      hovertext: each((index) => label(signal, index)),
      hoverinfo: "text",
    };
  });

  const looks = {
    "step slower": ["x", "fail"],
    "step faster": ["star", "pass"],
    // Open, as it often begins at a step.
    "drift begins": ["triangle-right-open", "unsure"],
    "new reference": ["square", "faint"],
  };
  const markers = Object.entries(looks).flatMap(([name, [symbol, tone]]) => {
    const named = marks.filter((each) => each.name === name);
    return signals.map((signal) => {
      const own = named.filter((each) => each.signal === signal);
      return {
        name,
        legendgroup: name,
        showlegend: named[0]?.signal === signal,
        yaxis: axisOf(signal),
        mode: "markers",
        x: own.map(({ index }) => index + 1),
        y: own.map(({ index }) => panels[signal][index]),
        marker: { symbol, size: 14, color: colour(tone), line: { color: colour("page"), width: 1 } },
        hovertext: own.map(({ index }) => label(signal, index)),
        hoverinfo: "text",
      };
    });
  });

  const across = (signal) => ({ yref: `${axisOf(signal)} domain`, y0: 0, y1: 1, layer: "below" });
  const shapes = marks.map(({ index, signal, name }) => ({
    ...across(signal),
    type: "line",
    x0: index + 1,
    x1: index + 1,
    line: { color: colour(looks[name][1]), width: 1, dash: "dot" },
  }));
  if (drift) {
    const shade = { fillcolor: colour("unsure"), opacity: 0.15, line: { width: 0 } };
    shapes.push({ ...across(drift.signal), ...shade, type: "rect", x0: drift.index + 1, x1: commits.length });
  }

  const edge = Math.max(0.5, commits.length / 100);
  const layout = stack(
    signals.map((signal) => ({ title: PANELS[signal].title, nticks: 6, ...PANELS[signal].ticks })),
    {
      title: { text: "commits, oldest first" },
      autorangeoptions: { minallowed: 1 - edge, maxallowed: commits.length + edge },
      showgrid: false,
      tickformat: ",d",
      ...(commits.length < 12 && { dtick: 1 }),
    },
  );
  // A click offers the link and does not follow it: it may be half of the double click that ends a zoom.
  const onClick = ({ x }, chart) => {
    const [sha, date] = recorded.commits[commits[x - 1]];
    const name = document.createElement(recorded.url ? "a" : "code");
    name.textContent = sha.slice(0, 12);
    if (recorded.url) name.href = recorded.url + encodeURIComponent(sha);
    chart.parentElement.querySelector("figcaption").replaceChildren("Commit ", name, `, ${date}`);
  };
  return { traces: [...lines, ...markers], layout: { ...layout, shapes }, onClick };
};
