// TimelineChart draws a lane for each slot. Within a step, each phase fills the share of the lane's height that it took.

const PHASES = ["setup", "read", "upload", "compute", "download", "write"];

class TimelineChart extends Chart {
  constructor(lanes) {
    super("Slots");
    this.lanes = lanes.map((lane) => {
      const phases = PHASES.filter((name) => lane.phases[name]).map((name) => ({ name, parts: bytesOf(lane.phases[name]) }));
      return { ...lane, phases, steps: Math.max(0, ...phases.map(({ parts }) => parts.length)) };
    });
    const used = PHASES.filter((name) => lanes.some((lane) => lane.phases[name]));
    this.caption.append(element("span", { className: "key" }, ...used.map((name) => element("span", {}, element("i", { className: name }), ` ${name}`))));
  }

  options() {
    const { lanes } = this;
    const end = Math.max(...lanes.map(({ start, step, steps }) => start + step * steps));
    const names = { splits: () => lanes.map((_, i) => i + 0.5), values: () => lanes.map(({ name }) => name), ticks: { show: false } };
    return {
      ...areaOptions([0, end], [0, lanes.length], (u) => this.paint(u), {}, { dir: -1 }),
      height: 52 + lanes.length * Math.max(16, Math.min(40, 240 / lanes.length)),
      axes: [axisOptions("time (s)", { grid: true }), { ...axisOptions(undefined, { vertical: true }), ...names }],
      cursor: { y: false, points: { show: false } },
    };
  }

  paint(u) {
    const { left, width } = u.bbox;
    const colours = Object.fromEntries(PHASES.map((name) => [name, colour(name)]));
    u.ctx.save();
    this.lanes.forEach((lane, i) => {
      const [top, bottom] = [u.valToPos(i + 0.08, "y", true), u.valToPos(i + 0.92, "y", true)];
      for (let x = left; x < left + width; x++) {
        const shares = this.shares(lane, u.posToVal(x, "x", true), u.posToVal(x + 1, "x", true));
        const total = Math.max(1, shares.reduce((sum, { share }) => sum + share, 0));
        let y = bottom;
        for (const { name, share } of shares) {
          const height = ((bottom - top) * share) / total;
          u.ctx.fillStyle = colours[name];
          u.ctx.fillRect(x, (y -= height), 1, height);
        }
      }
    });
    u.ctx.restore();
  }

  // shares is the part of the time between from and to that each of a lane's phases took.
  shares({ start, step, phases }, from, to) {
    const [first, last] = [from, to].map((time) => Math.floor((time - start) / step));
    return phases.map(({ name, parts }) => {
      let sum = 0;
      for (let i = first; i <= last; i++) sum += parts[i] ?? 0;
      return { name, share: sum / 255 / (last - first + 1) };
    });
  }

  describe(time, y) {
    const lane = this.lanes[Math.floor(y)];
    if (!lane) return "";
    const busy = this.shares(lane, time, time).filter(({ share }) => share > 0).map(({ name, share }) => `${name} ${Math.round(100 * share)}%`);
    return `${lane.name} · ${resolved(time, lane.step)} s · ${busy.join(", ") || "idle"}`;
  }
}

if (data.lanes) $("#timeline")?.append(new TimelineChart(data.lanes).node);
else $("#timeline")?.remove();

