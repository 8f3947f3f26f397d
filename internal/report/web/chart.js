// Chart is what all plots share: a caption with switches, axes, zoom, and a line that tells the values under the pointer.

const HINT = "Point for values, drag to zoom, double-click to reset";
const charts = new Set();

// fitCharts draws the charts that are new, or whose room has changed.
const fitCharts = () => charts.forEach((chart) => chart.canvas.clientWidth !== chart.width && chart.draw());

addEventListener("resize", fitCharts);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => charts.forEach((chart) => chart.draw()));

class Chart {
  constructor(...title) {
    this.caption = element("figcaption", { className: "bar" }, element("strong", {}, ...title));
    this.canvas = element("div", {});
    this.readout = element("p", { className: "readout quiet" }, HINT);
    this.node = element("figure", {}, this.caption, this.canvas, this.readout);
    charts.add(this);
  }

  // addSwitch offers a check box for one of the chart's properties.
  addSwitch(label, property, checked) {
    this[property] = checked;
    const onchange = ({ target }) => {
      this[property] = target.checked;
      this.draw();
    };
    this.caption.append(element("label", {}, element("input", { type: "checkbox", checked, onchange }), label));
  }

  // draw takes from the subclass uPlot's options and data, and the words for the point x, y.
  draw() {
    this.uplot?.destroy();
    this.width = this.canvas.clientWidth;
    const { data: columns, hooks, ...options } = this.options();
    const setCursor = (u) => {
      const { left, top } = u.cursor;
      this.readout.textContent = (left >= 0 && this.describe(u.posToVal(left, "x"), u.posToVal(top, "y"))) || HINT;
    };
    const shared = { width: this.width, legend: { show: false }, padding: [8, 14, 0, 0], hooks: { ...hooks, setCursor: [setCursor] } };
    this.canvas.style.height = `${options.height}px`; // at once, where uPlot takes its time
    this.uplot = new uPlot({ ...shared, ...options }, columns, this.canvas);
  }

  remove() {
    this.uplot?.destroy();
    charts.delete(this);
  }
}

// scale shows the range given until the reader zooms, which uPlot does by asking for other limits than its data's.
function scale(range, dataRange, options) {
  const whole = (min, max) => min === null || (min === dataRange[0] && max === dataRange[1]);
  return { time: false, range: (_, min, max) => (whole(min, max) ? range : [min, max]), ...options };
}

const WHOLE_STEPS = Array.from({ length: 13 }, (_, power) => [1, 2, 5].map((digit) => digit * 10 ** power)).flat();

function axisOptions(label, { vertical, whole, log, grid } = {}) {
  const font = "12px system-ui, sans-serif";
  const rule = { stroke: colour("rule"), width: 1 };
  const values = (_, ticks, __, ___, step) => ticks.map((tick) => (tick === null ? "" : log ? number(tick) : resolved(tick, step)));
  const size = (_, labels) => (vertical ? 14 + 7 * Math.max(5, ...(labels ?? []).map((text) => text.length)) : 26);
  const labelled = (u, ticks, index, ...rest) => u.axes[index].filter(u, ticks, index, ...rest);
  return {
    label, values, size, font, labelFont: font, labelSize: 18, stroke: colour("quiet"),
    grid: { show: Boolean(grid), filter: labelled, ...rule }, ticks: { size: 4, ...rule },
    ...(!vertical && !log && { space: 80 }), ...(whole && !log && { incrs: WHOLE_STEPS }),
  };
}

// logRange is the part of an axis that a logarithmic scale can show.
const logRange = (axis) => [axis.edges.find((edge) => edge > 0), axis.range[1]];

