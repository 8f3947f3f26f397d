// Follows the tables that have one row, such as a beam centre, from job to job in the order of their names.

function rowsOf(table) {
  const rows = [];
  for (const job of jobs) {
    const json = sketches.get(`${job.index}-${table}`)?.json;
    const facts = json?.includes('"facts":') && JSON.parse(json).facts;
    if (facts) rows.push({ job: job.job, facts: new Map(facts.map(({ name, value }) => [name, value])) });
  }
  return rows.sort(orders.job);
}

// courses has a plot for each number that varies. A refused fit is left blank.
function courses(table, rows) {
  const x = new Axis({ label: "job", whole: true, cells: rows.length, edges: [1, rows.length, rows.length + 1] });
  x.describe = (cell) => rows[cell].job;
  const valueOf = ({ facts }, name) => (facts.get("accepted") !== "false" && Number.isFinite(+facts.get(name)) ? +facts.get(name) : null);
  return [...rows[0].facts.keys()]
    .map((name) => ({ kind: "trend", title: `${table}: ${name}`, value: name, x, precise: true, values: rows.map((row) => valueOf(row, name)) }))
    .filter(({ values }) => new Set(values.filter((value) => value !== null)).size > 1);
}

const night = (data.tables ?? []).flatMap((name, table) => {
  const rows = rowsOf(table);
  return rows.length > 1 ? courses(name, rows) : [];
});
if (night.length) {
  $("#night").hidden = false;
  $("#night .card").append(new LineChart(night).node);
  fitCharts();
}
