// The report's charts. Whatever differs in colour also differs in shape or place.

// Past this many points, a marker for each would stall the browser.
const MAX_MARKERS = 3000;

kinds.changes = ({ cases }, width) => {
  const rows = cases.map((each, row) => ({ ...each, row }));
  const describe = ({ name, estimate, low, high, tolerance }) =>
    [
      plain(shorten(name, 80)),
      percent(estimate) + (low === null ? "" : ` (${percent(low)} to ${percent(high)})`),
      tolerance === null ? "" : `tolerance ${percent(tolerance)}`,
    ].join("<br>");
  const estimates = Object.entries({ fail: "x", unsure: "diamond", pass: "circle" }).map(([verdict, symbol]) => {
    const own = rows.filter((each) => each.verdict === verdict);
    return {
      name: verdict,
      mode: "markers",
      x: own.map((each) => each.estimate),
      y: own.map((each) => each.row),
      marker: { symbol, size: 11, color: colour(verdict) },
      // Plotly would draw null as an interval of no width.
      error_x: {
        array: own.map(({ high, estimate }) => (high === null ? NaN : high - estimate)),
        arrayminus: own.map(({ low, estimate }) => (low === null ? NaN : estimate - low)),
        color: colour(verdict),
      },
      hovertext: own.map(describe),
      hoverinfo: "text",
    };
  });
  const tolerance = {
    name: "tolerance",
    mode: "lines",
    x: rows.flatMap((each) => [each.tolerance, each.tolerance]),
    y: rows.flatMap((each) => [each.row - 0.5, each.row + 0.5]),
    line: { color: colour("text"), width: 1.5, dash: "4px,3px" },
    hoverinfo: "skip",
  };
  return {
    traces: [tolerance, ...estimates],
    layout: {
      xaxis: axis({ title: { text: "change in time" }, tickformat: "+.1~%", zeroline: true, rangemode: "tozero" }),
      yaxis: rowAxis(cases.map((each) => each.name), width),
    },
  };
};

kinds.profile = ({ places, unit }, width) => {
  const bars = (cause, name, marker) => {
    const own = places.map((each, row) => ({ ...each, row })).filter((each) => each.cause === cause);
    return {
      type: "bar",
      orientation: "h",
      name,
      marker,
      width: 0.6,
      x: own.map((each) => each.added),
      y: own.map((each) => each.row),
      hovertext: own.map((each) => `${each.kind} ${plain(shorten(each.name, 80))}<br>${+each.added.toPrecision(3)} ${unit}`),
      hoverinfo: "text",
    };
  };
  const hatched = { pattern: { shape: "/", size: 6 }, line: { color: colour("faint"), width: 1 } };
  return {
    traces: [
      bars(true, "grew beyond noise", { color: colour("fail") }),
      bars(false, "phase of the step", { color: colour("faint"), ...hatched }),
    ],
    layout: {
      barmode: "overlay",
      xaxis: axis({ title: { text: `${unit} added to a step` }, zeroline: true }),
      yaxis: rowAxis(places.map((each) => each.name), width),
    },
  };
};

kinds.samples = ({ sides, unit, disturbed }, width) => {
  const looks = { head: ["circle", "first"], base: ["square-open", "second"], reference: ["triangle-up", "faint"] };
  const launches = Object.values(sides)[0].length;
  const lane = 0.8 / Object.keys(sides).length;
  const crowded = Object.values(sides).flat(2).length > MAX_MARKERS;
  const traces = Object.entries(sides).map(([side, samples], place) => {
    const [symbol, tone] = looks[side];
    // Each side has a lane in its launch, and its samples run along it in the order taken.
    const spread = (launch, index) => launch.map((_, at) => index + 0.6 + lane * (place + (at + 0.5) / launch.length));
    return {
      name: side,
      mode: crowded ? "lines" : "markers",
      x: samples.flatMap((launch, index) => [...spread(launch, index), null]),
      y: samples.flatMap((launch) => [...launch, null]),
      marker: { symbol, size: width < 500 ? 4 : 6, color: colour(tone) },
      line: { color: colour(tone), width: 1, dash: side === "head" ? "solid" : "dot" },
      hovertemplate: `${side}: %{y} ${unit}<extra></extra>`,
      // The reference is often far enough off to flatten what lies between head and base.
      visible: side === "reference" && sides.base ? "legendonly" : true,
    };
  });
  const shapes = disturbed.map(([launch], index) => ({
    type: "rect",
    name: "disturbed launch",
    showlegend: index === 0,
    legendgroup: "disturbed",
    x0: launch - 0.5,
    x1: launch + 0.5,
    yref: "paper",
    y0: 0,
    y1: 1,
    layer: "below",
    fillcolor: colour("unsure"),
    opacity: 0.2,
    line: { width: 0 },
  }));
  const dtick = Math.ceil(launches / (width / 40));
  const dividers = { tick0: 0.5, dtick, showgrid: true, gridcolor: colour("rule") };
  return {
    traces,
    layout: {
      xaxis: axis({ title: { text: "launch" }, range: [0.5, launches + 0.5], tick0: 1, dtick, showgrid: false, minor: dividers }),
      yaxis: axis({ title: { text: `${unit} a step` } }),
      shapes,
    },
  };
};

kinds.health = ({ at, cases, states, signs, signals }) => {
  const looks = { quiet: ["circle", "faint"], disturbed: ["triangle-up", "unsure"], repeated: ["x", "fail"] };
  const about = cases.map((name, index) => [plain(shorten(name, 80)), `at ${at[index]} s`, ...signs[index]].join("<br>"));
  const crowded = at.length * signals.length > MAX_MARKERS;
  const launches = Object.entries(looks).map(([state, [symbol, tone]], row) => {
    const own = (_, index) => states[index] === state;
    return {
      mode: crowded && state === "quiet" ? "lines" : "markers",
      x: at.filter(own),
      y: at.filter(own).map(() => row),
      marker: { symbol, size: state === "quiet" ? 5 : 9, color: colour(tone) },
      line: { color: colour(tone) },
      hovertext: about.filter(own),
      hoverinfo: "text",
    };
  });
  const panels = [{ title: "Launches", tickvals: [0, 1, 2], ticktext: Object.keys(looks), range: [-0.5, 2.5] }];
  const shapes = [];
  const lines = signals.map(({ name, panel, unit, limit, values }) => {
    const second = panels.at(-1).title === panel;
    const rangemode = unit === "" || unit === "%" ? "tozero" : "normal";
    const ticks = values.some(Boolean) || limit ? { nticks: 4 } : { dtick: 1 };
    if (!second) panels.push({ title: panel, ticksuffix: unit, rangemode, ...ticks });
    if (limit !== null) shapes.push(level(panels.length - 1, limit));
    const color = colour(second ? "second" : "first");
    return {
      yaxis: panelAxis(panels.length - 1),
      mode: crowded ? "lines" : "lines+markers",
      x: at,
      y: values,
      line: { color, width: 1.5, dash: second ? "dot" : "solid" },
      marker: { color, size: 3 },
      hovertext: values.map((value, index) => `${name}: ${value}${unit}<br>${about[index]}`),
      hoverinfo: "text",
    };
  });
  const layout = stack(panels, { title: { text: "seconds since measuring began" } });
  return { traces: [...launches, ...lines], layout: { ...layout, shapes, showlegend: false } };
};
