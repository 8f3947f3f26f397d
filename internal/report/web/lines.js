// LineChart draws a curve, a histogram or, with a choice among them, the trends of a table.

class LineChart extends Chart {
  constructor(plots) {
    const [first] = plots;
    const choice = element("select", { ariaLabel: "Column" }, ...plots.map(({ title }) => element("option", {}, title)));
    super(...(first.kind === "trend" ? [plots.length > 1 ? choice : first.title, ` by ${first.x.label}`] : [first.title]));
    this.plot = first;
    choice.onchange = () => {
      this.plot = plots[choice.selectedIndex];
      this.draw();
    };
    if (!first.x.whole && first.x.centres[0] > 0) this.addSwitch("log x", "logX", first.x.geometric);
    this.addSwitch("log y", "logY", Boolean(first.log) && first.values.filter((value) => value > 0).length > first.values.filter((value) => value < 0).length);
  }

  options() {
    const { kind, x, value, values, low, high } = this.plot;
    const stepped = kind === "steps" && (!this.logX || x.range[0] > 0);
    const xs = stepped ? x.edges : x.centres;
    const shown = (list) => (stepped ? [...list, list.at(-1)] : list).map((v) => (this.logY && v <= 0 ? null : v));
    const stroke = colour("accent");
    const line = { stroke, width: 1.25, points: { show: kind === "trend" && x.cells <= 64, fill: stroke, size: 4 } };
    if (stepped) Object.assign(line, { paths: uPlot.paths.stepped({ align: 1 }), fill: `${stroke}22` });
    const extreme = { stroke: `${stroke}55`, width: 1, points: { show: false } };
    const logs = { distr: 3, log: 10 };
    return {
      height: 220,
      data: [xs, ...[values, high, low].filter(Boolean).map(shown)],
      series: [{}, line, ...(low ? [extreme, extreme] : [])],
      bands: low ? [{ series: [2, 3], fill: `${stroke}22` }] : [],
      scales: {
        x: scale(this.logX ? [xs[0], x.range[1]] : x.range, [xs[0], xs.at(-1)], this.logX && logs),
        y: this.logY ? { ...logs, range: (_, min, max) => logLimits(min, max) } : {},
      },
      axes: [axisOptions(x.label, { whole: x.whole, log: this.logX, grid: true }), axisOptions(value, { vertical: true, log: this.logY, grid: true })],
      cursor: { y: false, points: stepped ? { show: false } : {} },
    };
  }

  describe(at) {
    const { plot } = this;
    const cell = plot.x.cellAt(at);
    if (cell < 0) return "";
    const spread = plot.low?.[cell] != null ? ` (${spell(plot, plot.low[cell])} to ${spell(plot, plot.high[cell])})` : "";
    return `${plot.x.describe(cell)} · ${plot.value} ${spell(plot, plot.values[cell])}${spread}`;
  }
}

const logLimits = (min, max) => (max > 0 ? uPlot.rangeLog(min, max, 10, false) : [1, 10]);

