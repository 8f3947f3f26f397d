// HeatChart draws a waterfall, an image or a histogram of two axes.

// The stops of a ramp whose lightness rises evenly, close to viridis.
const STOPS = [[68, 1, 84], [65, 68, 135], [42, 120, 142], [34, 168, 132], [122, 209, 81], [253, 231, 37]];
const RAMP = Array.from({ length: 256 }, (_, shade) => {
  const at = (shade / 256) * (STOPS.length - 1);
  const [from, to] = STOPS.slice(Math.floor(at));
  return Uint8ClampedArray.of(...from.map((part, i) => part + (to[i] - part) * (at % 1)), 255);
});

// areaOptions are for a chart that paints its area by itself, and zooms in both directions.
function areaOptions(xRange, yRange, paint, xScale, yScale) {
  return {
    data: [xRange, yRange],
    series: [{}, { paths: () => null, points: { show: false } }],
    scales: { x: scale(xRange, xRange, xScale), y: { range: () => yRange, ...yScale } },
    cursor: { points: { show: false }, drag: { x: true, y: true, uni: 20 } },
    hooks: { draw: [paint] },
  };
}

class HeatChart extends Chart {
  constructor(plot) {
    super(plot.title);
    this.plot = plot;
    this.sorted = Float64Array.from(plot.values.filter((value) => value !== null)).sort();
    this.key = element("span", { className: "key" });
    this.caption.append(this.key);
    if (!plot.x.whole && plot.x.centres[0] > 0) this.addSwitch("log x", "logX", plot.x.geometric);
    this.addSwitch("log colour", "logColour", Boolean(plot.log) && this.sorted[this.sorted.length >> 1] >= 0);
  }

  // shading maps values to the ramp. Its ends leave out a few values, so that one hot pixel does not darken the rest.
  shading() {
    const shown = this.logColour ? this.sorted.filter((value) => value > 0) : this.sorted;
    const spared = Math.floor(shown.length / 2000);
    let [low, high] = [shown[10 * spared], shown.at(-1 - spared)];
    if (low === high) [low, high] = [shown[0], shown.at(-1)];
    const ramp = element("i", { className: "ramp" });
    ramp.style.background = `linear-gradient(to right, ${STOPS.map((stop) => `rgb(${stop})`)})`;
    this.key.replaceChildren(...(shown.length ? [resolved(low, high - low || low), ramp, resolved(high, high - low || high)] : []));
    const stretch = this.logColour ? Math.log : (value) => value;
    const [from, span] = [stretch(low), stretch(high) - stretch(low)];
    return (value) => RAMP[value >= high && value !== 0 ? 255 : value > low ? Math.floor((255 * (stretch(value) - from)) / span) : 0];
  }

  options() {
    const { kind, x, y, values } = this.plot;
    const shade = this.shading();
    const colours = values.map((value) => (value === null ? null : shade(value)));
    const picture = kind === "picture";
    const xRange = this.logX ? logRange(x) : x.range;
    return {
      ...areaOptions(xRange, y.range, (u) => this.paint(u, colours), this.logX && { distr: 3 }, { dir: picture ? -1 : 1 }),
      ...(picture ? this.squareSize() : { height: 280 }),
      axes: [axisOptions(x.label, { whole: x.whole, log: this.logX }), axisOptions(y.label, { vertical: true, whole: y.whole })],
    };
  }

  // squareSize keeps pixels square, unless the picture would be a sliver.
  squareSize() {
    const [across, down] = [this.plot.x, this.plot.y].map(({ range }) => range[1] - range[0]);
    const [margins, tallest, least] = [{ x: 81, y: 52 }, 480, 60];
    const zoom = Math.min((this.width - margins.x) / across, tallest / down);
    return { width: Math.max(zoom * across, least) + margins.x, height: Math.max(zoom * down, least) + margins.y };
  }

  paint(u, colours) {
    const { left, top, width, height } = u.bbox;
    const cells = (axis, key, start, length) => Array.from({ length }, (_, i) => axis.cellAt(u.posToVal(start + i + 0.5, key, true)));
    const [columns, rows] = [cells(this.plot.x, "x", left, width), cells(this.plot.y, "y", top, height)];
    if (!columns.length || !rows.length) return;
    const image = new ImageData(columns.length, rows.length);
    rows.forEach((row, j) => columns.forEach((column, i) => {
      const rgba = row >= 0 && column >= 0 && colours[row * this.plot.x.cells + column];
      if (rgba) image.data.set(rgba, 4 * (j * columns.length + i));
    }));
    u.ctx.putImageData(image, left, top);
  }

  describe(atX, atY) {
    const { x, y, value, values } = this.plot;
    const [column, row] = [x.cellAt(atX), y.cellAt(atY)];
    if (column < 0 || row < 0) return "";
    return `${x.describe(column)} · ${y.describe(row)} · ${value} ${spell(this.plot, values[row * x.cells + column])}`;
  }
}

