// Decodes what sketch/encode.go writes.

const data = JSON.parse($("#data").textContent);

const sketches = new Map($("#sketches").textContent.split("\n").slice(1).map((line) => {
  const [tag, key, level] = /^(\S+) (\d) /.exec(line);
  return [key, { coarse: level > 0, json: line.slice(tag.length) }];
}));

const bytesOf = (base64) => Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));

function decodeValues(base64, count, base) {
  const { buffer } = bytesOf(base64);
  const whole = buffer.byteLength === 4 * count ? buffer : Uint32Array.from(new Uint16Array(buffer), (half) => half << 16).buffer;
  return Array.from(new Float32Array(whole), (value) => (Number.isFinite(value) ? base + value : null));
}

// Axis is a row of cells. One that counts things is drawn with each whole number in the middle of its place.
class Axis {
  constructor({ label, whole, cells, edges }) {
    const [first, lastButOne, last] = edges;
    const even = (_, i) => (i < cells ? first + ((lastButOne - first) * i) / (cells - 1) : last);
    this.label = label;
    this.whole = whole;
    this.edges = (cells ? Array.from({ length: cells + 1 }, even) : edges).map((edge) => (whole ? edge - 0.5 : edge));
    this.cells = this.edges.length - 1;
    this.centres = this.edges.slice(1).map((edge, i) => (this.edges[i] + edge) / 2);
    this.range = [this.edges[0], this.edges[this.cells]];
    const growth = (i) => Math.log(this.edges[i + 1] / this.edges[i]);
    this.geometric = !cells && this.cells > 3 && this.range[1] > 3 * this.range[0] && Math.abs(growth(0) / growth(this.cells - 2) - 1) < 0.2;
  }

  // cellAt is -1 outside the axis.
  cellAt(value) {
    if (!(value >= this.range[0] && value < this.range[1])) return -1;
    let [low, high] = [0, this.cells];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if (this.edges[middle] <= value) low = middle;
      else high = middle;
    }
    return low;
  }

  describe(cell) {
    const [low, high] = [this.edges[cell], this.edges[cell + 1]];
    if (!this.whole) return `${this.label} ${resolved(this.centres[cell], high - low)}`;
    const [first, last] = [Math.round(low + 0.5), Math.round(high - 0.5)];
    return `${this.label} ${comma(first)}${last > first ? `–${comma(last)}` : ""}`;
  }
}

function decodePlot(plot) {
  const x = new Axis(plot.x);
  const y = plot.y && new Axis(plot.y);
  const decode = (base64) => base64 && decodeValues(base64, x.cells * (y?.cells ?? 1), plot.base ?? 0);
  const values = decode(plot.values);
  const precise = atob(plot.values).length === 4 * values.length;
  return { ...plot, x, y, values, low: decode(plot.low), high: decode(plot.high), precise };
}

// spell gives a value with as many digits as the page holds of it.
function spell(plot, value) {
  if (value === null) return number(NaN);
  const pedestal = Math.log10(Math.abs(value / (value - (plot.base ?? 0))));
  return number(value, (plot.precise ? 6 : 3) + Math.min(Math.floor(pedestal) || 0, 4));
}

