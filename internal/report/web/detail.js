// Shows one job: its account, and the plots of each of its tables.

const jobCharts = [];

const sketchesOf = (job) => (data.tables ?? []).map((_, table) => sketches.get(`${job.index}-${table}`));
const hasPlots = (job) => sketchesOf(job).some(Boolean);
const finished = (job) => job.status === "done" || job.status === "up_to_date";

function account(job) {
  const tallies = (list) => (list ?? []).map(({ name, count }) => `${name.replaceAll("_", " ")}: ${comma(count)}`).join("; ");
  return entries("entries", [
    ["Source", job.source],
    [finished(job) ? "Why it ran" : "Reason", job.reason],
    ["Used", job.expected > 0 && `${comma(job.used)} of ${comma(job.expected)} ${data.unit}`],
    ["Rejected", tallies(job.rejected_reasons)],
    ["Counted", tallies(job.counts)],
  ].filter(([, value]) => value));
}

function tableSection(name, sketch) {
  const plots = (sketch.plots ?? []).map(decodePlot);
  const trends = plots.filter(({ kind }) => kind === "trend");
  const added = plots.filter(({ kind }) => kind !== "trend").map((plot) => (plot.y ? new HeatChart(plot) : new LineChart([plot])));
  if (trends.length) added.push(new LineChart(trends));
  jobCharts.push(...added);
  const heading = element("h4", {}, `${name} `, element("span", { className: "quiet" }, sketch.title ?? plural(sketch.rows, "row")));
  const facts = (sketch.facts ?? []).map(({ name: fact, value }) => element("div", {}, element("dt", {}, fact), element("dd", {}, value)));
  return element("div", {}, heading, element("dl", { className: "figures" }, ...facts), ...added.map(({ node }) => node));
}

function plotsNote(job) {
  if (!finished(job)) return "";
  const command = "jobrunner report FOLDER --job NAME";
  if (!hasPlots(job)) return `This page has no plots of the job. ${command} adds them, if the run that made its tables is still in _runs.`;
  return sketchesOf(job).every((sketch) => sketch && !sketch.coarse) ? "" : `To keep the page small, these plots are coarser or fewer than ${command} gives.`;
}

function showJob(job) {
  const { scrollX, scrollY } = window;
  jobCharts.splice(0).forEach((chart) => chart.remove());
  $("#detail").replaceChildren(
    element("div", { className: "bar" }, element("h3", {}, job.job), statusLabel(job.status)),
    account(job),
    ...sketchesOf(job).flatMap((sketch, table) => (sketch ? tableSection(data.tables[table], JSON.parse(sketch.json)) : [])),
    element("p", { className: "quiet" }, plotsNote(job)),
  );
  fitCharts();
  scrollTo(scrollX, scrollY); // the page was shorter for a moment
}

